// A dataset's columns, from its description.

/** A description lists no more of a category's values than this. */
export const MOST_DESCRIBED = 128;
const ISO_DATE = /^\d{4}-\d\d-\d\dT/;

export const featuresOf = ({ columns }) => columns.filter(({ kind }) => kind !== "ignored");
export const namesOf = (columns) => columns.map(({ name }) => name);

/** Each target's `name` and `task`: none, one or several. */
export function targetsOf({ target, task, targets }) {
  if (!targets) return target ? [{ name: target, task }] : [];
  // An object lists keys that are numerals first, whatever order they came in.
  const names = new Set([target, ...Object.keys(targets)]);
  return [...names].map((name) => ({ name, task: targets[name].task }));
}

/** What an answer says of one target. With a single target, that is all of it. */
export const partFor = (target, answer) => answer.targets?.[target] ?? answer;

/** The names of all but the targets and the id, with the features first. */
export function otherNames(dataset) {
  const names = namesOf([...featuresOf(dataset), ...dataset.columns]);
  return [...new Set(names), ...(dataset.row_weight ? [dataset.row_weight] : [])];
}

/** A column that is no feature, with the kind and the values that some rows show it to have. */
export function columnFrom(name, rows) {
  const values = [...new Set(rows.map((row) => row[name]))].filter((value) => value !== null);
  const all = (test) => values.length > 0 && values.every(test);
  if (all((value) => typeof value === "number")) return { name, kind: "number" };
  if (all((value) => ISO_DATE.test(value))) return { name, kind: "date" };
  if (all(Array.isArray)) return { name, kind: "vector", size: values[0].length };
  return { name, kind: "category", values: values.map(String), isOpen: true };
}

/** The features and the ignored columns, each with a kind that a form has a control for. */
export const formColumns = ({ columns }, rows) =>
  columns.map((column) => (column.kind === "ignored" ? columnFrom(column.name, rows) : column));
