// Which rows the Rows tab lists. Each way resolves to a page: its `entries` of `{ id, row }`, a
// `caption`, the `version` that the ids belong to, and the offset of the `next` page if there is one.

import { call, datasetPath } from "../shared/api.js";
import { cell, count, number } from "../shared/format.js";
import { fetchRows, pagesOf } from "./fetching.js";

const PAGE_ROWS = 20;
// Their ids travel in the address, whose length is limited.
const MOST_DOUBTS = 50;

const entriesOf = ({ ids, rows }) => ids.map((id, i) => ({ id, row: rows[i] }));
const folded = (text) => text.normalize("NFD").replace(/\p{M}/gu, "").toLowerCase();

export async function browse(dataset, offset, signal) {
  const page = await fetchRows(dataset.name, { offset, limit: PAGE_ROWS }, signal);
  const end = offset + page.ids.length;
  return {
    version: page.version,
    entries: entriesOf(page),
    caption:
      end > offset
        ? `${number(offset + 1)} to ${number(end)} of ${count(page.total, "row")}`
        : "No rows.",
    next: end < page.total && end,
  };
}

/** The rows that have `text` in any cell, whatever its case or accents. */
export async function search(dataset, text, offset, signal, onProgress) {
  const wanted = folded(text);
  const holds = (value) => value !== null && folded(cell(value)).includes(wanted);
  const found = { entries: [] };
  for await (const page of pagesOf(dataset, offset, signal)) {
    found.version ??= page.version;
    for (const [i, entry] of entriesOf(page).entries()) {
      if (!Object.values(entry.row).some(holds)) continue;
      if (found.entries.length === PAGE_ROWS)
        return {
          ...found,
          caption: `${PAGE_ROWS} rows with “${text}”, and more`,
          next: page.offset + i,
        };
      found.entries.push(entry);
    }
    onProgress(`Searched ${number(page.offset + page.ids.length)} of ${count(page.total, "row")}…`);
  }
  return {
    ...found,
    caption: `${count(found.entries.length, offset ? "more row" : "row")} with “${text}”`,
  };
}

/** The rows whose neighbours most disagree about `target`. Each has what they `suggested`. */
export async function doubts({ name }, target, signal) {
  const { version } = await call("GET", datasetPath(name), { signal });
  const json = { limit: MOST_DOUBTS };
  const audit = await call("POST", datasetPath(name, "/audit"), { json, signal });
  const { rows: suspects, notes } = audit.targets?.[target] ?? audit;
  if (!suspects.length)
    return { entries: [], notes, caption: "No row's neighbours disagree with it." };
  const { rows } = await fetchRows(name, { id: suspects.map(({ id }) => id), by: "row" }, signal);
  return {
    version,
    notes,
    entries: suspects.map((suspect, i) => ({ ...suspect, row: rows[i] })),
    caption: "The most doubtful first. A row may be unusual and still be right.",
  };
}
