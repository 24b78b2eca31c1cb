// The guesses about a dataset's columns, and their correction by a new upload.

import { call, datasetPath } from "../shared/api.js";
import { confirmThat } from "../shared/dialogs.js";
import {
  actions,
  alertFor,
  card,
  field,
  fill,
  h,
  muted,
  notes,
  select,
  table,
} from "../shared/dom.js";
import { transfer } from "../shared/files.js";
import { cell, count, percent, shorten } from "../shared/format.js";
import { remedies } from "../upload/remedies.js";
import { store, uploadOf } from "../upload/store.js";
import { linkTo, sampleOf } from "./actions.js";

const KINDS = {
  number: "Number",
  date: "Date",
  vector: "Vector",
  category: "Category",
  text: "Free text",
  ignored: "Ignored",
  detect: "Detect from the cells",
};
const OPTION_FOR = { category: "categorical", text: "text", ignored: "ignore" };
const TASKS = [
  ["classification", "A class (classification)"],
  ["regression", "A number (regression)"],
];

function kindChoices({ name, kind }, upload) {
  const wasTold = upload?.options[OPTION_FOR[kind]]?.includes(name);
  const others = kind === "vector" ? ["ignored"] : Object.keys(OPTION_FOR);
  const kinds = new Set([kind, ...(kind === "ignored" || wasTold ? ["detect"] : []), ...others]);
  return [...kinds].map((one) => [one, KINDS[one]]);
}

/** The upload's options, with each column whose kind was changed moved to the right one. */
function corrected(options, columns, kinds) {
  const changed = columns
    .filter(({ name, kind }) => kinds.get(name) !== kind)
    .map(({ name }) => name);
  const next = { ...options };
  for (const [kind, option] of Object.entries(OPTION_FOR)) {
    const kept = (options[option] ?? []).filter((name) => !changed.includes(name));
    next[option] = [...kept, ...changed.filter((name) => kinds.get(name) === kind)];
  }
  // Only naming it among the features brings back a column that was ignored by a guess.
  if (options.features || changed.some((name) => kinds.get(name) === "detect")) {
    next.features = [...kinds.keys()].filter((name) => kinds.get(name) !== "ignored");
  }
  return next;
}

function remarks({ reason, missing, values, size }, rows) {
  const found = [
    reason,
    values && count(values.length, "value"),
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

export async function columnsTab(context) {
  const { dataset, signal } = context;
  const { name, columns, target } = dataset;
  const rows = await sampleOf(dataset, signal);
  const upload = uploadOf(dataset);
  const kinds = new Map(columns.map((column) => [column.name, column.kind]));
  const status = h("div", {});
  const task = select(TASKS, dataset.task, { onchange: offerApply });
  const proceed = h(
    "a",
    { class: "button primary", href: linkTo(name) },
    "Looks right, start predicting",
  );
  const apply = h(
    "button",
    { class: "primary", hidden: true, onclick: () => correct({}) },
    "Apply changes",
  );

  function offerApply() {
    proceed.hidden =
      task.value !== dataset.task || columns.some((one) => kinds.get(one.name) !== one.kind);
    apply.hidden = !proceed.hidden;
  }

  async function correct(remedy) {
    const loss =
      "Its rows are read again with your changes, and numbered afresh. Any tuning is dropped.";
    if (await confirmThat(`Replace ${name}?`, loss, "Replace")) await uploadAgain(remedy);
  }

  async function uploadAgain(remedy) {
    const { element, onUpload } = transfer("Reading the columns again…");
    fill(status, element);
    apply.disabled = true;
    try {
      // Rows may have been appended from elsewhere, and the old file would lose them.
      const source = uploadOf(await call("GET", datasetPath(name), { signal }));
      const exporting = { query: { format: "parquet" }, blob: true, signal };
      const file = source?.file ?? (await call("GET", datasetPath(name, "/rows"), exporting));
      const options = corrected({ ...source?.options, target, task: task.value }, columns, kinds);
      context.changed(
        await store(name, file, { ...options, ...remedy }, { replace: true, signal, onUpload }),
      );
    } catch (error) {
      // The selects below settle the task and the kinds; only a way of reading cells is left to offer.
      fill(
        status,
        alertFor(
          error,
          remedies(error.message, [], { missing: upload?.options.missing, ...remedy }, uploadAgain),
        ),
      );
      apply.disabled = false;
    }
  }

  function line(column) {
    function onchange(event) {
      kinds.set(column.name, event.target.value);
      offerApply();
    }
    const kind = select(kindChoices(column, upload), column.kind, {
      "aria-label": `Kind of ${column.name}`,
      onchange,
    });
    const quiet = (text) => h("td", { class: "muted" }, text);
    return [
      h("th", { scope: "row" }, column.name),
      kind,
      examples(column.name, rows),
      quiet(remarks(column, dataset.rows)),
    ];
  }

  const withRemedies = (note) => [note, upload && remedies(note, [], {}, correct)];
  return h(
    "div",
    { class: "stack" },
    card(
      "How your table was read",
      {},
      muted(
        "Each column's kind decides what “similar” means for it. Change any that was guessed wrongly.",
      ),
      actions(field(`${target} is`, task), proceed, apply),
      status,
      notes(dataset.notes.map(withRemedies)),
      table("Columns", ["Column", "Kind", "Examples", "Remarks"], columns.map(line)),
    ),
  );
}
