// Turns the options that a refusal or a note suggests into buttons, and lets each be taken back.

import { button, h } from "../shared/dom.js";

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
const FOR_A_COLUMN = {
  categorical: (name) => `Read ${name} as categories`,
  text: (name) => `Use ${name} as text`,
  ignore: (name) => `Ignore ${name}`,
};

/** The remedies in `message`, each with its `option`, a `label` and the `change` to `options`. */
export function remediesIn(message, columns, options) {
  const suggests = (option, value) => message.includes(`${option}=${value}`);
  const found = CHOICES.filter(([option, value]) => suggests(option, value));
  const adding = (option, value) => [...(options[option] ?? []), value];
  // "ignore=area" is also the start of "ignore=area_m2".
  const longestFirst = columns.toSorted((a, b) => b.length - a.length);
  for (const [option, label] of Object.entries(FOR_A_COLUMN)) {
    const name = longestFirst.find((column) => suggests(option, column));
    if (name) found.push([option, adding(option, name), label(name)]);
  }
  const time = longestFirst.find((column) => suggests("time", column));
  if (time) found.push(["time", time, `Judge by earlier ${time} only`]);
  const [, marker] = message.match(/pass missing=(\S*\d)/) ?? [];
  if (marker) found.push(["missing", adding("missing", marker), `Treat ${marker} as missing`]);
  return found.map(([option, value, label]) => ({ option, label, change: { [option]: value } }));
}

export const remedyButtons = (remedies, apply) =>
  remedies.map(({ label, change }) => button(label, () => apply(change)));

/** The remedies that `options` has. `apply` gets the change that takes one back. */
export function choicesMade(options, apply) {
  const made = CHOICES.filter(([option, value]) => options[option] === value).map(
    ([option, , label]) => [label, { [option]: null }],
  );
  for (const [option, label] of Object.entries(FOR_A_COLUMN)) {
    for (const name of options[option] ?? [])
      made.push([label(name), { [option]: options[option].filter((one) => one !== name) }]);
  }
  const chip = ([label, change]) =>
    button(label, () => apply(change), { class: "chip", "aria-label": `Take back: ${label}` });
  return made.length > 0 && h("div", { class: "actions" }, made.map(chip));
}
