// Stored values in a table.

import { h } from "../shared/dom.js";
import { cell } from "../shared/format.js";

const LONGEST_UNWRAPPED = 40;
// A browser takes seconds to lay out some hundreds of columns.
export const MOST_COLUMNS = 60;

export function valueCell(value) {
  const text = cell(value);
  const isProse = typeof value === "string" && text.length > LONGEST_UNWRAPPED;
  return h("td", { class: isProse ? "prose" : null }, text);
}

export const columnsLeftOut = (names) =>
  names.length > MOST_COLUMNS && `Showing the first ${MOST_COLUMNS} of ${names.length} columns.`;
