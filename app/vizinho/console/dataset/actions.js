// What several pages do with a stored dataset.

import { call, datasetPath, ifMatch } from "../shared/api.js";
import { confirmThat } from "../shared/dialogs.js";
import { alertFor, button, fill } from "../shared/dom.js";
import { targetsOf } from "./schema.js";

export const linkTo = (name, tab = "predict") => `#/${datasetPath(name)}/${tab}`;

/** `stem`, numbered if one of the `datasets` has that name. */
export function unusedName(stem, datasets) {
  const taken = new Set(datasets.map(({ name }) => name));
  let name = stem;
  for (let copy = 2; taken.has(name); copy++) name = `${stem}-${copy}`;
  return name;
}

/** A button whose failure is shown in `problem`. */
export function actionButton(label, problem, work, attributes = {}) {
  async function onclick() {
    fill(problem);
    try {
      await work();
    } catch (error) {
      fill(problem, alertFor(error));
    }
  }
  return button(label, onclick, attributes);
}

export function deleteButton(name, problem, done) {
  return actionButton("Delete", problem, async () => {
    const loss = "Its rows and tuning go with it. This cannot be undone.";
    if (!(await confirmThat(`Delete ${name}?`, loss, "Delete"))) return;
    await call("DELETE", datasetPath(name));
    done();
  });
}

const layout = (dataset) =>
  JSON.stringify([
    targetsOf(dataset),
    [dataset.options, dataset.group, dataset.time],
    dataset.columns.map(({ name, kind }) => [name, kind]),
  ]);

export const haveSameColumns = (one, other) => layout(one) === layout(other);

/** Sends a change, provided that the columns are still as shown. Rows may have changed. */
export async function changeDataset(shown, request, attempts = 5) {
  const path = datasetPath(shown.name);
  const latest = await call("GET", path);
  if (!haveSameColumns(latest, shown)) {
    throw new Error("The columns were changed from elsewhere. Reload the page to see them.");
  }
  try {
    return await call("PATCH", path, { ...request, headers: ifMatch(latest.version) });
  } catch (error) {
    if (error.status !== 412 || attempts === 1) throw error;
    return changeDataset(shown, request, attempts - 1);
  }
}
