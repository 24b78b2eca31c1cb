// What several pages do with a stored dataset.

import { call, datasetPath } from "../shared/api.js";
import { confirmThat } from "../shared/dialogs.js";
import { alertFor, fill, h } from "../shared/dom.js";

const SAMPLE_ROWS = 1500;
// Wide rows, such as embeddings, would make a sample of that many rows tens of megabytes.
const SAMPLE_CELLS = 200_000;

export const linkTo = (name, tab = "predict") => `#/${datasetPath(name)}/${tab}`;
export const featuresOf = (dataset) => dataset.columns.filter(({ kind }) => kind !== "ignored");

export async function sampleOf({ name, columns }, signal) {
  const width = columns.reduce((sum, { size = 1 }) => sum + size, 0);
  const sample = Math.min(SAMPLE_ROWS, Math.ceil(SAMPLE_CELLS / width));
  return (await call("GET", datasetPath(name, "/rows"), { query: { sample }, signal })).rows;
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
  return h("button", { onclick, ...attributes }, label);
}

export function deleteButton(name, problem, done) {
  return actionButton("Delete", problem, async () => {
    const loss = "Its rows and tuning go with it. This cannot be undone.";
    if (!(await confirmThat(`Delete ${name}?`, loss, "Delete"))) return;
    await call("DELETE", datasetPath(name));
    done();
  });
}
