// The guesses about a dataset's columns, and their correction.

import { sampleOf } from "../rows/fetching.js";
import { confirmThat } from "../shared/dialogs.js";
import {
  actions,
  alertFor,
  button,
  card,
  disclosure,
  field,
  fill,
  h,
  muted,
  notes,
  select,
  table,
} from "../shared/dom.js";
import { progressBar } from "../shared/files.js";
import { cell, count, percent, shorten } from "../shared/format.js";
import { inPageWords } from "../shared/words.js";
import { startUpload, uploadOf } from "../upload/preview.js";
import { remediesIn, remedyButtons } from "../upload/remedies.js";
import { changeDataset, linkTo } from "./actions.js";
import { correction, isTask, roleChoices, rolesOf } from "./corrections.js";
import { formColumns, MOST_DESCRIBED, namesOf } from "./schema.js";

// A correction cannot split the file again, or change how numbers that stay numbers were read.
const NEED_THE_FILE = ["header", "decimal"];

function remarks({ reason, missing, values, size } = {}, rows) {
  const found = [
    reason && inPageWords(reason),
    values &&
      `${count(values.length, "value")}${values.length === MOST_DESCRIBED ? " or more" : ""}`,
    size && count(size, "number"),
    missing > 0 && `${percent(missing / rows)} missing`,
  ];
  return found.filter(Boolean).join(", ");
}

function examples(name, rows) {
  const values = rows
    .slice(0, 100)
    .flatMap((row) => (row[name] == null ? [] : shorten(cell(row[name]), 30)));
  return [...new Set(values)].slice(0, 4).join(" · ");
}

/** The choice of a group and a time. `changes` gives those that differ from the dataset's. */
function splitControls(dataset, rows, onchange) {
  const columns = formColumns(dataset, rows);
  function menu(option, kinds) {
    const fitting = columns.filter(
      ({ name, kind }) => kinds.includes(kind) || name === dataset[option],
    );
    return select([["", "None"], ...fitting.map(({ name }) => [name, name])], dataset[option], {
      onchange,
    });
  }
  const menus = {
    group: menu("group", ["number", "date", "category", "text"]),
    time: menu("time", ["number", "date"]),
  };
  const element = disclosure(
    "Do rows belong together, or come in order? Keep the scores honest",
    Boolean(dataset.group || dataset.time),
    h(
      "div",
      { class: "field-pair" },
      field(
        "Group",
        menus.group,
        "Such as a patient or a customer. Rows that share one never judge each other, and it does not count towards “similar”.",
      ),
      field("Time", menus.time, "A row is judged only by earlier ones, as a new row will be."),
    ),
  );
  const chosen = () => Object.entries(menus).map(([option, { value }]) => [option, value || null]);
  return {
    element,
    changes: () =>
      Object.fromEntries(chosen().filter(([option, name]) => name !== (dataset[option] ?? null))),
  };
}

export async function columnsTab(context) {
  const { dataset, signal } = context;
  const { name, columns, options } = dataset;
  const rows = await sampleOf(dataset, signal);
  const roles = rolesOf(dataset);
  const upload = uploadOf(name);
  const status = h("div", {});
  const split = splitControls(dataset, rows, offerApply);
  const start = dataset.target ? "start predicting" : "find similar rows";
  const proceed = h("a", { class: "button primary", href: linkTo(name) }, `Looks right, ${start}`);
  const apply = button("Apply changes", () => correct({}), { class: "primary", hidden: true });
  const changes = () => ({ ...correction(dataset, roles), ...split.changes() });
  const readAgain = (change) => startUpload(upload.file, { ...upload.options, ...change }, name);

  function offerApply() {
    proceed.hidden = Object.keys(changes()).length > 0;
    apply.hidden = !proceed.hidden;
  }

  async function correct(remedy) {
    const loss = "Every row stays, and is read again with your changes. Any tuning is dropped.";
    if (await confirmThat(`Replace the columns of ${name}?`, loss, "Replace")) await send(remedy);
  }

  async function send(remedy) {
    const { element, onProgress } = progressBar("Reading the columns again…");
    fill(status, element);
    apply.disabled = true;
    try {
      context.changed(
        await changeDataset(dataset, { json: { ...changes(), ...remedy }, onProgress }),
      );
    } catch (error) {
      // The menus below settle the roles; only a way of reading cells is left to offer.
      const ways = remediesIn(error.message, [], options).filter(({ option }) => option !== "task");
      fill(
        status,
        alertFor(
          error,
          remedyButtons(ways, (change) => send({ ...remedy, ...change })),
        ),
      );
      apply.disabled = false;
    }
  }

  function line([column, role]) {
    function onchange(event) {
      roles.set(column, event.target.value);
      offerApply();
    }
    const about = remarks(
      columns.find((one) => one.name === column),
      dataset.rows,
    );
    return [
      h("th", { scope: "row", class: isTask(role) ? "target" : null }, column),
      select(roleChoices(column, role, options), role, {
        "aria-label": `Kind of ${column}`,
        onchange,
      }),
      examples(column, rows),
      h("td", { class: "muted" }, about),
    ];
  }

  function buttonsFor(note) {
    // One task would be taken for all the targets.
    const found = remediesIn(note, namesOf(columns), options).filter(
      ({ option }) => option !== "task" || !dataset.targets,
    );
    const needsFile = ({ option }) => NEED_THE_FILE.includes(option);
    return [
      remedyButtons(
        found.filter((remedy) => !needsFile(remedy)),
        correct,
      ),
      upload && remedyButtons(found.filter(needsFile), readAgain),
    ];
  }

  const tooLate = upload?.wasCancelled ? ["It was too late to cancel: the table was stored."] : [];
  return card(
    "How your table was read",
    { class: "columns" },
    muted(
      "Each column's kind decides what “similar” means for it. Change any that was guessed wrongly.",
    ),
    actions(proceed, apply, upload && button(`Read ${upload.file.name} again`, () => readAgain())),
    status,
    notes([...tooLate, ...dataset.notes], buttonsFor),
    split.element,
    table("Columns", ["Column", "Kind", "Examples", "Remarks"], [...roles].map(line)),
  );
}
