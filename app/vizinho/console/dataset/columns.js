// The guesses about a dataset's columns, and their correction.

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
  waiting,
} from "../shared/dom.js";
import { cell, count, percent, shorten } from "../shared/format.js";
import { remedies } from "../upload/remedies.js";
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
const NO_TASK = [["none", "None"]];

function kindChoices({ name, kind }, options) {
  const wasTold = options[OPTION_FOR[kind]]?.includes(name);
  const others = kind === "vector" ? ["ignored"] : Object.keys(OPTION_FOR);
  const kinds = new Set([kind, ...(kind === "ignored" || wasTold ? ["detect"] : []), ...others]);
  return [...kinds].map((one) => [one, KINDS[one]]);
}

/** The dataset's options, with each column whose kind was changed moved to the right one. */
function corrected({ options, columns }, kinds) {
  const changed = columns
    .filter(({ name, kind }) => kinds.get(name) !== kind)
    .map(({ name }) => name);
  const next = {};
  for (const [kind, option] of Object.entries(OPTION_FOR)) {
    const kept = options[option].filter((name) => !changed.includes(name));
    next[option] = [...kept, ...changed.filter((name) => kinds.get(name) === kind)];
  }
  // Only naming it among the features brings back a column that was ignored by a guess.
  const isBroughtBack = ({ name, kind }) => kind === "ignored" && kinds.get(name) === "detect";
  if (options.features.length || columns.some(isBroughtBack)) {
    next.features = [...kinds.keys()].filter((name) => kinds.get(name) !== "ignored");
  }
  return next;
}

const layout = ({ target, task, targets, options, columns }) =>
  JSON.stringify([target, task, targets, options, columns.map(({ name, kind }) => [name, kind])]);

/** Sends a correction, provided that the columns are still as shown. Rows may have changed. */
async function sendCorrection(shown, json, signal, attempts = 5) {
  const path = datasetPath(shown.name);
  const latest = await call("GET", path, { signal });
  if (layout(latest) !== layout(shown)) {
    throw new Error("The columns were changed from elsewhere. Reload the page to see them.");
  }
  try {
    return await call("PATCH", path, { json, ifMatch: latest.version, signal });
  } catch (error) {
    if (error.status !== 412 || attempts === 1) throw error;
    return sendCorrection(shown, json, signal, attempts - 1);
  }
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
  const kinds = new Map(columns.map((column) => [column.name, column.kind]));
  const status = h("div", {});
  const task = select(target ? TASKS : NO_TASK, dataset.task, { onchange: offerApply });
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
    const loss = "Every row stays, and is read again with your changes. Any tuning is dropped.";
    if (await confirmThat(`Replace the columns of ${name}?`, loss, "Replace")) await send(remedy);
  }

  async function send(remedy) {
    fill(status, waiting("Reading the columns again…"));
    apply.disabled = true;
    try {
      const json = { task: task.value, ...corrected(dataset, kinds), ...remedy };
      // One task would be taken for all the targets, and the choice here is about the first.
      const others = Object.values(dataset.targets ?? {}).slice(1);
      if (others.length) json.task = [json.task, ...others.map((one) => one.task)];
      context.changed(await sendCorrection(dataset, json, signal));
    } catch (error) {
      // The selects below settle the task and the kinds; only a way of reading cells is left to offer.
      const chosen = { missing: dataset.options.missing, ...remedy };
      fill(status, alertFor(error, remedies(error.message, [], chosen, send)));
      apply.disabled = false;
    }
  }

  function line(column) {
    function onchange(event) {
      kinds.set(column.name, event.target.value);
      offerApply();
    }
    const kind = select(kindChoices(column, dataset.options), column.kind, {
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

  // A correction cannot split the file again, or change how numbers that stay numbers were read.
  const withRemedies = (note) => [
    note,
    !dataset.targets && note.includes("task=") && remedies(note, [], {}, correct),
  ];
  return h(
    "div",
    { class: "stack" },
    card(
      "How your table was read",
      {},
      muted(
        "Each column's kind decides what “similar” means for it. Change any that was guessed wrongly.",
      ),
      target ? actions(field(`${target} is`, task), proceed, apply) : actions(apply),
      status,
      notes(dataset.notes.map(withRemedies)),
      table("Columns", ["Column", "Kind", "Examples", "Remarks"], columns.map(line)),
    ),
  );
}
