// The rules for which rows may be neighbours: comparisons with the case, and a greatest distance.

import { featuresOf } from "../dataset/schema.js";
import { numberOrText } from "../rows/form.js";
import { actions, button, disclosure, field, h, select } from "../shared/dom.js";

const ALIKE = [
  ["eq", "the same as in my case"],
  ["ne", "not the same as in my case"],
];
const RULES = {
  category: ALIKE,
  text: ALIKE,
  number: [
    ["within", "near my case's, within"],
    ["lt", "lower than in my case"],
    ["lte", "at most as in my case"],
    ["gt", "higher than in my case"],
    ["gte", "at least as in my case"],
    ...ALIKE,
  ],
  date: [
    ["lt", "earlier than in my case"],
    ["lte", "no later than in my case"],
    ["gt", "later than in my case"],
    ["gte", "no earlier than in my case"],
    ["within", "near my case's, within days"],
    ...ALIKE,
  ],
};

/** An input for a number from `least` up. Its `read` gives null for a blank or what is no number. */
function amountInput(value, least, attributes) {
  const element = h("input", { value, inputmode: "decimal", class: "amount", ...attributes });
  function read() {
    const amount = numberOrText(element.value.trim());
    const isUsable = typeof amount === "number" && amount >= least;
    element.ariaInvalid = amount !== "" && !isUsable ? "true" : null;
    return isUsable ? amount : null;
  }
  return { element, read };
}

/** One rule's controls. `read` gives `[column, rule]`, or nothing until its amount is typed. */
function ruleLine(columns, [name, rule], remove) {
  const column = select(
    columns.map((one) => [one.name, one.name]),
    name,
    { "aria-label": "Column", oninput: () => offer() },
  );
  const comparison = h("select", { "aria-label": "Comparison" });
  const amount = amountInput(rule?.within, 0, { "aria-label": "Within", placeholder: "how much?" });
  function offer(chosen) {
    const { kind } = columns.find((one) => one.name === column.value);
    comparison.replaceChildren(...select(RULES[kind], chosen).options);
    comparison.value = chosen ?? RULES[kind][0][0];
  }
  function read() {
    amount.element.hidden = comparison.value !== "within";
    if (amount.element.hidden) return [column.value, comparison.value];
    return amount.read() !== null && [column.value, { within: amount.read() }];
  }
  offer(typeof rule === "object" ? "within" : rule);
  read();
  const element = h(
    "div",
    { class: "actions rule" },
    column,
    h("span", {}, "is"),
    comparison,
    amount.element,
    button("Remove", remove),
  );
  return { element, column, read };
}

/** `change` gets `match`, `radius` and `min_k` after each edit. */
export function ruleControls({ match, radius, min_k }, dataset, allColumns, change) {
  const columns = allColumns.filter(({ kind }) => kind in RULES);
  const lines = new Set();
  const list = h("div", { class: "stack" });
  const furthest = amountInput(radius, 0, { placeholder: "any" });
  const fewest = amountInput(min_k, 1, { placeholder: "1", inputmode: "numeric" });

  function report() {
    const rules = [...lines].map((line) => line.read()).filter(Boolean);
    const byColumn = [...Map.groupBy(rules, ([name]) => name)].map(([name, own]) => [
      name,
      own.length === 1 ? own[0][1] : own.map(([, rule]) => rule),
    ]);
    change({
      match: rules.length ? Object.fromEntries(byColumn) : null,
      radius: furthest.read(),
      min_k: fewest.read(),
    });
  }

  function add(rule) {
    const line = ruleLine(columns, rule, () => {
      lines.delete(line);
      line.element.remove();
      report();
    });
    lines.add(line);
    list.append(line.element);
    return line;
  }

  function addAnother() {
    // An ignored column is often an identifier, which no other row would share.
    const features = featuresOf(dataset).filter(({ kind }) => kind in RULES);
    const free = features.filter(
      ({ name }) => ![...lines].some((line) => line.column.value === name),
    );
    const likely = free.find(({ kind }) => kind === "category") ?? free[0] ?? columns[0];
    add([likely.name]).column.focus();
    report();
  }

  for (const [name, rules] of Object.entries(match ?? {})) {
    for (const rule of [rules].flat()) add([name, rule]);
  }
  const element = disclosure(
    "Only comparable rows: set rules",
    Boolean(match) || radius != null || min_k != null,
    list,
    actions(
      columns.length > 0 && button("Add a rule", addAnother),
      field(
        `Greatest distance${dataset.settings.metric === "haversine" ? " (km)" : ""}`,
        furthest.element,
      ),
      field("Fewest rows for an answer", fewest.element),
    ),
  );
  element.addEventListener("input", report);
  return element;
}
