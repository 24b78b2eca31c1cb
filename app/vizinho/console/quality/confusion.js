// Which classes are taken for which. A table, so that a screen reader can follow it.

import { h, muted, table } from "../shared/dom.js";
import { number, setting } from "../shared/format.js";

export function confusionTable({ labels, matrix }, voting) {
  const names = labels.map(String);
  const order = [...names.keys()].sort((a, b) =>
    names[a].localeCompare(names[b], "en", { numeric: true }),
  );
  function line(actual) {
    const counts = matrix[actual];
    const total = counts.reduce((sum, one) => sum + one, 0);
    const cell = (predicted) => {
      const rows = counts[predicted];
      const colour = predicted === actual ? "--good" : "--bad";
      const background = `color-mix(in srgb, var(${colour}) ${55 * Math.sqrt(rows / total || 0)}%, transparent)`;
      return h("td", { class: rows ? null : "muted", style: { background } }, number(rows));
    };
    return [h("th", { scope: "row" }, names[actual]), ...order.map(cell)];
  }
  return h(
    "div",
    { class: labels.length > 8 ? "stack confusion wide" : "stack confusion" },
    muted(`Each line is a true class, split by what was predicted for it at ${setting(voting)}.`),
    table("Counts", ["True ↓ Predicted →", ...order.map((i) => names[i])], order.map(line)),
  );
}
