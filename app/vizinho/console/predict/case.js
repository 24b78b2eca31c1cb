// The case to predict for: its form, which the plot can move.

import { featuresOf } from "../dataset/schema.js";
import { rowForm } from "../rows/form.js";
import { button, card, fill, h, notes } from "../shared/dom.js";

/** Where the form starts: the first row, with its measurements and dates off the crowded middle. */
function opening(features, rows) {
  const isMeasured = ({ name, kind }) =>
    ["number", "date"].includes(kind) && new Set(rows.map((row) => row[name])).size > 20;
  const high = ({ name }) => {
    const values = rows
      .map((row) => row[name])
      .filter((value) => value !== null)
      .sort((a, b) => (a > b) - (a < b));
    return [name, values[Math.floor(0.85 * values.length)]];
  };
  return { ...rows[0], ...Object.fromEntries(features.filter(isMeasured).map(high)) };
}

/** `changed` is called after each change. The case is kept in `context`, to outlive the tab. */
export function caseCard(context, columns, rows, changed) {
  const offer = h("div", {});
  const form = rowForm(context, columns, () => keep(true));

  function keep(isTyped) {
    context.case = { values: form.values(), isTyped };
    fill(offer);
    changed();
  }

  function become(row, isTyped) {
    form.set(row);
    keep(isTyped);
  }

  function pick(row) {
    if (!context.case?.isTyped) return become(row, false);
    const replace = () => button("Use that row instead", () => become(row, false));
    fill(offer, notes(["You picked a row in the plot. What you typed stays."], replace));
  }

  form.set({ ...opening(featuresOf(context.dataset), rows), ...context.case?.values });
  const shuffle = () => become(rows[Math.floor(Math.random() * rows.length)], false);
  return {
    ...form,
    element: card(
      "Your case",
      { class: "query" },
      form.element,
      offer,
      button("Fill from a random row", shuffle),
    ),
    move: (row) => become(row, context.case?.isTyped),
    pick,
  };
}
