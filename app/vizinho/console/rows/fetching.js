// Reading a dataset's stored rows.

import { call, datasetPath } from "../shared/api.js";

const SAMPLE_ROWS = 1500;
const LONGEST_PAGE = 10_000;
// Wide rows, such as embeddings, would make that many rows tens of megabytes.
const MOST_CELLS = 200_000;

export const fetchRows = (name, query, signal) =>
  call("GET", datasetPath(name, "/rows"), { query, signal });

function rowsAtOnce({ columns }, most) {
  const width = columns.reduce((sum, { size = 1 }) => sum + size, 0);
  return Math.min(most, Math.ceil(MOST_CELLS / width));
}

export async function sampleOf(dataset, signal) {
  return (await fetchRows(dataset.name, { sample: rowsAtOnce(dataset, SAMPLE_ROWS) }, signal)).rows;
}

/** Every page of rows from `offset` on, each with its own `offset`. */
export async function* pagesOf(dataset, offset, signal) {
  const limit = rowsAtOnce(dataset, LONGEST_PAGE);
  for (let total = Infinity; offset < total; offset += limit) {
    const page = await fetchRows(dataset.name, { offset, limit }, signal);
    total = page.total;
    yield { ...page, offset };
  }
}
