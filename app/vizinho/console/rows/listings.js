// Which rows the Rows tab lists. Each way resolves to a page: its `entries` of `{ id, row }`, a
// `caption`, the `version` that the ids belong to, and the offset of the `next` page if there is one.

import { partFor } from "../dataset/schema.js";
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
        : `No ${offset ? "more " : ""}rows.`,
    next: end < page.total ? end : null,
  };
}

/**
 * The rows that have `text` in any cell, whatever its case or accents. No filter of the API matches
 * part of a cell, so every row is fetched. Once `stopped`, it gives those found so far.
 */
export async function search(dataset, text, offset, { signal, stopped, onProgress }) {
  const wanted = folded(text);
  const lines = (row) =>
    Object.values(row)
      .filter((value) => value !== null)
      .map(cell)
      .join("\n");
  const entries = [];
  let [version, next, total] = [null, offset, dataset.rows];
  const found = () => `${count(entries.length, offset ? "more row" : "row")} with “${text}”`;
  const soFar = () => `${found()}, having searched ${number(next)} of ${count(total, "row")}`;
  try {
    for await (const page of pagesOf(dataset, offset, AbortSignal.any([signal, stopped]))) {
      [version, total] = [version ?? page.version, page.total];
      for (const entry of entriesOf(page)) {
        if (folded(lines(entry.row)).includes(wanted)) {
          if (entries.length === PAGE_ROWS)
            return { version, entries, next, caption: `${found()}, and more` };
          entries.push(entry);
        }
        next++;
      }
      onProgress(`${soFar()}…`);
    }
  } catch (error) {
    if (!stopped.aborted) throw error;
    return { version, entries, next, caption: `Stopped: ${soFar()}. Next searches the rest.` };
  }
  return { version, entries, caption: found() };
}

/** The rows whose neighbours most disagree about `target`. Each has what they `suggested`. */
export async function doubts({ name }, target, signal) {
  const { version } = await call("GET", datasetPath(name), { signal });
  const json = { limit: MOST_DOUBTS };
  const audit = await call("POST", datasetPath(name, "/audit"), { json, signal });
  const { rows: suspects, notes } = partFor(target, audit);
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
