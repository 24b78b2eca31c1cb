// Turns the options that a refusal or a note suggests into buttons.

import { h } from "../shared/dom.js";

const CHOICES = [
  ["task", "classification", "They are classes"],
  ["task", "regression", "They are amounts"],
  ["date_format", "%d/%m/%Y", "Day first (31/12)"],
  ["date_format", "%m/%d/%Y", "Month first (12/31)"],
  ["decimal", ".", "The point marks decimals (1.5)"],
  ["decimal", ",", "The comma marks decimals (1,5)"],
  ["header", "true", "The first row names the columns"],
  ["header", "false", "The first row is data"],
  ["strays", "missing", "Treat those cells as missing"],
];
const FOR_A_COLUMN = [
  ["categorical", (name) => `Read ${name} as categories`],
  ["text", (name) => `Use ${name} as text`],
  ["ignore", (name) => `Ignore ${name}`],
];

/** One button for each remedy in `message`. `apply` gets `options` with that remedy. */
export function remedies(message, columns, options, apply) {
  const suggests = (option, value) => message.includes(`${option}=${value}`);
  const adding = (option, value) => ({ [option]: [...(options[option] ?? []), value] });
  const found = CHOICES.filter(([option, value]) => suggests(option, value)).map(
    ([option, value, label]) => [label, { [option]: value }],
  );
  // "ignore=area" is also the start of "ignore=area_m2".
  const longestFirst = columns.toSorted((a, b) => b.length - a.length);
  for (const [option, label] of FOR_A_COLUMN) {
    const name = longestFirst.find((column) => suggests(option, column));
    if (name) found.push([label(name), adding(option, name)]);
  }
  return found.map(([label, change]) =>
    h("button", { type: "button", onclick: () => apply({ ...options, ...change }) }, label),
  );
}
