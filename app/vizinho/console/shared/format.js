// Values as people read them.

const format = (value, options) => value.toLocaleString("en", options);

/** About five significant digits, but never fewer than the whole part has. */
export function number(value) {
  const size = Math.abs(value);
  if (size >= 1e15 || (size > 0 && size < 1e-4)) return value.toPrecision(4);
  return format(
    value,
    size >= 1e4 ? { maximumFractionDigits: 0 } : { maximumSignificantDigits: 5 },
  );
}

export const percent = (share) => format(share, { style: "percent", maximumFractionDigits: 1 });
export const count = (n, noun) => `${format(n)} ${noun}${n === 1 ? "" : "s"}`;
export const shorten = (text, most) => (text.length > most ? `${text.slice(0, most - 1)}…` : text);

export function bytes(size) {
  if (size < 1e3) return count(size, "byte");
  const [unit, scale] = size < 1e6 ? ["kB", 1e3] : ["MB", 1e6];
  return `${format(size / scale, { maximumSignificantDigits: 3 })} ${unit}`;
}

/** A stored or previewed cell, unrounded: a number may be a year or a postcode. */
export function cell(value) {
  if (value == null) return "–";
  if (Array.isArray(value))
    return `[${value.slice(0, 4).map(cell).join(", ")}${value.length > 4 ? ", …" : ""}]`;
  if (typeof value === "object") return JSON.stringify(value);
  return String(value).replace(/^(\d{4}-\d\d-\d\d)T00:00:00Z?$/, "$1");
}

/** A target or a prediction. A class is shown exactly as it is. */
export const outcome = ({ task }, value) => (task === "regression" ? number(value) : String(value));

export const WEIGHTINGS = new Map([
  ["uniform", "All alike"],
  ["distance", "By 1 / distance"],
  ["distance_squared", "By 1 / distance²"],
  ["triangular", "Triangular"],
  ["epanechnikov", "Epanechnikov"],
  ["gaussian", "Gaussian"],
  ["exponential", "Exponential"],
  ["kriging", "Kriging"],
]);

export const AGGREGATORS = new Map([
  ["mean", "Mean"],
  ["median", "Median"],
  ["linear", "Linear fit"],
]);

export function setting({ k, weights, aggregator, threshold }) {
  const from = threshold != null && `threshold ${percent(threshold)}`;
  const parts = [`K = ${k}`, WEIGHTINGS.get(weights), AGGREGATORS.get(aggregator), from];
  return parts.filter(Boolean).join(" · ");
}

export function summary({ rows, task, target, targets }) {
  if (!target) return `${count(rows, "row")} · no target`;
  if (targets) return `${count(rows, "row")} · predicts ${Object.keys(targets).join(", ")}`;
  return `${count(rows, "row")} · predicts ${target} · ${task}`;
}
