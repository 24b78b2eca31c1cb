// Deleting and correcting listed rows. Each write names the `version` that they were listed at,
// because after another upload the same ids would name other rows.

import { columnFrom } from "../dataset/schema.js";
import { call, datasetPath, ifMatch, unless } from "../shared/api.js";
import { ask, confirmThat } from "../shared/dialogs.js";
import { muted } from "../shared/dom.js";
import { cell, count } from "../shared/format.js";
import { sampleOf } from "./fetching.js";
import { rowForm } from "./form.js";

const OWN_ID = /^[\s_]*id[\s_]*$/i;

async function write(method, { name }, version, request, otherwise) {
  const conditional = { ...request, headers: ifMatch(version) };
  const written = await unless([412], call(method, datasetPath(name, "/rows"), conditional));
  if (!written) throw new Error(`The dataset was changed from elsewhere, so ${otherwise}.`);
  return written;
}

const remove = (dataset, version, id, otherwise) =>
  write("DELETE", dataset, version, { query: { id, by: "row" } }, otherwise);

/** Resolves to what was done, in words, or to null if the user declined. */
export async function deleteRows({ dataset }, version, ids) {
  const rows = count(ids.length, "row");
  if (!(await confirmThat(`Delete ${rows}?`, "This cannot be undone.", "Delete"))) return null;
  await remove(dataset, version, ids, "nothing was deleted");
  return `Deleted ${rows}.`;
}

/** Asks for the right value of a row's `target`, and stores it. Resolves as `deleteRows` does. */
export async function correctLabel(context, version, target, { id, row, suggested }) {
  const { dataset, signal } = context;
  const form = rowForm(context, [columnFrom(target, await sampleOf(dataset, signal))]);
  form.set({ [target]: suggested });
  const now = muted(`It is ${cell(row[target])} now. Its neighbours suggest this:`);
  if (!(await ask(`Correct row ${id}`, [now, form.element], "Save"))) return null;
  const corrected = { ...row, ...form.values() };

  // `id` names the row to replace, unless the table has such a column of its own. Then the write
  // adds a row, and the old one is deleted second, so that a failure between them loses nothing.
  const isNamed = dataset.id || Object.keys(row).some((name) => OWN_ID.test(name));
  const json = [isNamed ? corrected : { ...corrected, id }];
  const written = await write("POST", dataset, version, { json }, "nothing was corrected");
  if (written.replaced) return `Corrected row ${id}.`;
  if (!written.added) throw new Error(`A row needs its ${target}. Nothing was changed.`);
  const both = `row ${id} is still there beside its correction. Delete it`;
  await remove(dataset, written.version, id, both);
  return `Corrected row ${id}, which is now row ${written.first_id}.`;
}
