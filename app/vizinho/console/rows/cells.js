// Stored values in a table.

import { h } from "../shared/dom.js";
import { cell } from "../shared/format.js";

const LONGEST_UNWRAPPED = 100;
// A browser takes seconds to lay out some hundreds of columns.
export const MOST_COLUMNS = 60;

/** Free text, and any other that is long, wraps so that all of it can be read. */
export function valueCell(value, isText) {
  const isProse = isText || (typeof value === "string" && value.length > LONGEST_UNWRAPPED);
  return h("td", { class: isProse ? "prose" : null }, cell(value));
}

/** A function from a stored row to its cells in these columns. */
export function cellsOf({ columns }, names) {
  const texts = new Set(columns.filter(({ kind }) => kind === "text").map(({ name }) => name));
  return (row) => names.map((name) => valueCell(row[name], texts.has(name)));
}

export const columnsLeftOut = (names) =>
  names.length > MOST_COLUMNS && `Showing the first ${MOST_COLUMNS} of ${names.length} columns.`;
