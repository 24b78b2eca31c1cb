// What a column can be changed to, and the PATCH that does it. A role is a kind, or a target's task.

import { targetsOf } from "./schema.js";

const LABELS = {
  number: "Number",
  date: "Date",
  vector: "Vector",
  category: "Category",
  text: "Text, by spelling",
  meaning: "Text, by meaning",
  ignored: "Ignored",
  detect: "Detect from the cells",
  classification: "Predicted, as a class",
  regression: "Predicted, as a number",
};
const OPTION_FOR = { category: "categorical", text: "text", meaning: "embed", ignored: "ignore" };
const TASKS = ["classification", "regression"];

export const isTask = (role) => TASKS.includes(role);

/** Each column's role by name, with the targets first. */
export function rolesOf(dataset) {
  return new Map([
    ...targetsOf(dataset).map(({ name, task }) => [name, task]),
    ...dataset.columns.map(({ name, kind, embedding_model }) => [
      name,
      embedding_model ? "meaning" : kind,
    ]),
  ]);
}

/** The `[role, label]` choices for a column that has this role now. */
export function roleChoices(name, role, options) {
  const isDetected =
    role !== "ignored" && !isTask(role) && !options[OPTION_FOR[role]]?.includes(name);
  const others = role === "vector" ? ["ignored"] : [...Object.keys(OPTION_FOR), ...TASKS];
  return [...new Set([role, ...(isDetected ? [] : ["detect"]), ...others])].map((one) => [
    one,
    LABELS[one],
  ]);
}

/** The dataset's options and targets, with each column whose role was changed in the right list. */
export function correction(dataset, roles) {
  const [before, { options }] = [rolesOf(dataset), dataset];
  const names = [...roles.keys()];
  const changed = names.filter((name) => roles.get(name) !== before.get(name));
  const json = {};
  for (const [role, option] of Object.entries(OPTION_FOR)) {
    const kept = (options[option] ?? []).filter((name) => !changed.includes(name));
    const added = changed.filter((name) => roles.get(name) === role);
    // A list that is not sent stays, and sending `embed` would embed every row again.
    if (added.length || kept.length < options[option]?.length) json[option] = [...kept, ...added];
  }
  const isUnused = (role) => role === "ignored" || isTask(role);
  // Only naming it among the features brings back a target, or a column that a guess ignored.
  const isBroughtBack = (name) => isUnused(before.get(name)) && roles.get(name) === "detect";
  if (changed.some((name) => options.features.length || isBroughtBack(name)))
    json.features = names.filter((name) => !isUnused(roles.get(name)));
  if (changed.some((name) => isTask(roles.get(name)) || isTask(before.get(name)))) {
    const target = names.filter((name) => isTask(roles.get(name)));
    Object.assign(
      json,
      target.length ? { target, task: target.map((name) => roles.get(name)) } : { task: "none" },
    );
  }
  return json;
}
