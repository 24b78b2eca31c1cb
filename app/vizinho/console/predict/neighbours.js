// The nearest rows, with their stored columns.

import { otherNames, targetsOf } from "../dataset/schema.js";
import { cellsOf, columnsLeftOut, MOST_COLUMNS } from "../rows/cells.js";
import { bar, swatch } from "../shared/colours.js";
import { actions, button, fill, h, muted, table } from "../shared/dom.js";
import { cell, outcome, percent } from "../shared/format.js";

// A tuned K can be hundreds, and the table is made again at every keystroke.
const FIRST_ROWS = 50;

/** `colours` are the first target's, if there is one. */
export function neighbourTable(dataset, neighbours, colours) {
  if (!neighbours.length) return muted("No row passes the rules.");
  const [first, ...targets] = targetsOf(dataset);
  const names = [...targets.map(({ name }) => name), ...otherNames(dataset)];
  const shown = names.slice(0, MOST_COLUMNS);
  const values = cellsOf(dataset, shown);
  const heaviest = Math.max(...neighbours.map(({ weight }) => weight));
  const vote = ({ target, weight }) => [
    h("td", { class: "vote" }, swatch(colours.css(target)), outcome(first, target)),
    h("td", { class: "weight" }, weight ? [bar(weight / heaviest), percent(weight)] : "none"),
  ];
  const line = (neighbour) => [
    h("td", { class: "muted" }, String(neighbour.id)),
    ...(first ? vote(neighbour) : []),
    cell(Number(neighbour.distance.toPrecision(3))),
    ...values(neighbour.row),
  ];
  const distance = dataset.settings.metric === "haversine" ? "Distance (km)" : "Distance";
  const head = [dataset.id ?? "Row", ...(first ? [first.name, "Weight"] : []), distance, ...shown];

  const element = h("div", { class: "stack" });
  const list = (most) =>
    fill(
      element,
      table("Neighbours", head, neighbours.slice(0, most).map(line)),
      neighbours.length > most &&
        actions(button(`Show all ${neighbours.length}`, () => list(Infinity))),
      h("small", {}, columnsLeftOut(names)),
    );
  return list(FIRST_ROWS);
}
