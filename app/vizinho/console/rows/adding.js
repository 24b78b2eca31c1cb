// Adds rows to a dataset: one that is typed, or a file of them.

import { columnFrom, formColumns, namesOf, targetsOf } from "../dataset/schema.js";
import { call, datasetPath, unless } from "../shared/api.js";
import { confirmThat } from "../shared/dialogs.js";
import { alertFor, card, done, fill, h, muted, notes, segments } from "../shared/dom.js";
import { count } from "../shared/format.js";
import { fileTask } from "../upload/file-task.js";
import { fetchRows, sampleOf } from "./fetching.js";
import { rowForm } from "./form.js";

function report({ added, replaced, notes: remarks }) {
  const replacing = replaced ? `, and replaced ${count(replaced, "row")} with the same id` : "";
  return [done(`Added ${count(added, "row")}${replacing}.`), notes(remarks)];
}

async function mayStore({ name, id }, row) {
  if (!id || row[id] === null) return true;
  if (!(await unless([404, 422], fetchRows(name, { id: row[id] })))) return true;
  const loss = `A stored row has this ${id} already. Its values would be lost.`;
  return confirmThat(`Replace ${row[id]}?`, loss, "Replace");
}

function typedRow(context, rows, append) {
  const { dataset } = context;
  const others = (names) => names.filter(Boolean).map((name) => columnFrom(name, rows));
  const columns = [
    ...others([dataset.id, ...namesOf(targetsOf(dataset))]),
    ...formColumns(dataset, rows).map((column) => ({ ...column, isOpen: true })),
    ...others([dataset.row_weight]),
  ];
  const form = rowForm(context, columns);
  const submit = h("button", { class: "primary" }, "Add this row");
  const status = h("div", { class: "stack" });

  async function onsubmit(event) {
    event.preventDefault();
    const row = form.values();
    submit.disabled = true;
    fill(status);
    try {
      if (!(await mayStore(dataset, row))) return;
      const written = await append({ json: [row] });
      fill(status, report(written));
      if (written.added + written.replaced) form.set({});
    } catch (error) {
      fill(status, alertFor(error));
    } finally {
      submit.disabled = false;
    }
  }
  return h("form", { class: "stack", onsubmit }, form.element, submit, status);
}

/** `changed` gets the dataset after each write. */
export async function addingCard(context, changed) {
  const path = datasetPath(context.dataset.name);
  async function append(request) {
    const written = await call("POST", `${path}/rows`, request);
    // The notes of a write are about that write alone.
    changed({ ...written, notes: context.dataset.notes });
    return written;
  }

  const typed = typedRow(context, await sampleOf(context.dataset, context.signal), append);
  const task = { title: "Drop more rows here", work: "Adding the rows…", writes: true };
  const fromFile = h(
    "div",
    { class: "stack", hidden: true },
    muted("It needs the dataset's columns. A row whose id is already stored replaces that row."),
    fileTask(task, context.signal, async (request) => report(await append(request))),
  );
  const ways = [
    [typed, "Type one"],
    [fromFile, "From a file"],
  ];
  const choose = (chosen) => ways.forEach(([way]) => (way.hidden = way !== chosen));
  return card(
    "Add rows",
    { class: "adding" },
    segments("How", ways, typed, choose),
    typed,
    fromFile,
  );
}
