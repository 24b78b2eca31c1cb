// A file's first rows, in which the columns to predict are picked.

import { h, table } from "../shared/dom.js";
import { cell, shorten } from "../shared/format.js";

const LONGEST_CELL = 120;

/** `how` is `one`, `several` or `none`. `choose` gets the targets, now and after each pick. */
export function targetPicker({ columns, rows }, how, earlier, choose) {
  const type = how === "one" ? "radio" : "checkbox";
  const kept = earlier
    .filter((name) => columns.includes(name))
    .slice(0, how === "one" ? 1 : Infinity);
  const first = how === "none" ? [] : kept.length ? kept : columns.slice(-1);
  const inputs = columns.map((name) =>
    h("input", {
      type,
      name: "target",
      checked: first.includes(name),
      hidden: how === "none",
      disabled: how === "none",
      onchange: picked,
    }),
  );

  function picked() {
    for (const row of element.querySelectorAll("tr")) {
      [...row.cells].forEach((one, i) => one.classList.toggle("target", inputs[i].checked));
    }
    choose(columns.filter((_, i) => inputs[i].checked));
  }

  const head = columns.map((name, i) => h("label", {}, inputs[i], name));
  const cells = (row) =>
    row.map((value, i) =>
      h("td", { onclick: () => inputs[i].click() }, shorten(cell(value), LONGEST_CELL)),
    );
  const element = table("First rows", head, rows.map(cells));
  picked();
  return element;
}
