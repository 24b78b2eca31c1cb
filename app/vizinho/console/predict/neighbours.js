// The rows that voted.

import { featuresOf } from "../dataset/actions.js";
import { call, datasetPath } from "../shared/api.js";
import { bar, swatch } from "../shared/colours.js";
import { h, table } from "../shared/dom.js";
import { cell, outcome, percent } from "../shared/format.js";

// Ids travel in the address, whose length is limited.
const IDS_PER_REQUEST = 50;

/** The neighbours of a prediction, each with its stored `row`. */
export async function withRows(name, neighbours, signal) {
  const pages = [];
  for (let start = 0; start < neighbours.length; start += IDS_PER_REQUEST) {
    const id = neighbours.slice(start, start + IDS_PER_REQUEST).map((one) => one.id);
    pages.push(call("GET", datasetPath(name, "/rows"), { query: { id, by: "row" }, signal }));
  }
  const rows = (await Promise.all(pages)).flatMap((page) => page.rows);
  return neighbours.map((neighbour, i) => ({ ...neighbour, row: rows[i] }));
}

export function neighbourTable(dataset, neighbours, colours) {
  const names = featuresOf(dataset).map(({ name }) => name);
  const heaviest = Math.max(...neighbours.map(({ weight }) => weight));
  const line = ({ id, distance, weight, target, row }) => [
    h("td", { class: "muted" }, String(id)),
    h("td", { class: "vote" }, swatch(colours.css(target)), outcome(dataset, target)),
    h("td", { class: "weight" }, bar(weight / heaviest), percent(weight)),
    cell(Number(distance.toPrecision(3))),
    ...names.map((name) => cell(row[name])),
  ];
  const distance = dataset.settings.metric === "haversine" ? "Distance (km)" : "Distance";
  return table(
    "Neighbours",
    [dataset.id ?? "Row", dataset.target, "Weight", distance, ...names],
    neighbours.map(line),
  );
}
