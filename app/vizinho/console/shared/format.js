// Values as people read them.

const LONGEST_CELL = 120;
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
  const [unit, scale] = size < 1e6 ? ["kB", 1e3] : ["MB", 1e6];
  return `${format(size / scale, { maximumSignificantDigits: 3 })} ${unit}`;
}

/** A stored or previewed cell. Short whole numbers may be years, so they get no separator. */
export function cell(value) {
  if (value == null) return "–";
  if (Array.isArray(value))
    return `[${value.slice(0, 4).map(cell).join(", ")}${value.length > 4 ? ", …" : ""}]`;
  if (typeof value === "number" && Math.abs(value) >= 1e4) return number(value);
  if (typeof value === "number") return String(Number(value.toPrecision(7)));
  if (typeof value === "object") return shorten(JSON.stringify(value), LONGEST_CELL);
  return shorten(String(value).replace(/^(\d{4}-\d\d-\d\d)T00:00:00Z?$/, "$1"), LONGEST_CELL);
}

/** A target or a prediction. A class is shown exactly as it is. */
export const outcome = (dataset, value) =>
  dataset.task === "regression" ? number(value) : String(value);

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

export function setting({ k, weights, aggregator }) {
  return [`K = ${k}`, WEIGHTINGS.get(weights), aggregator].filter(Boolean).join(" · ");
}

export function summary({ rows, task, target, targets }) {
  if (!target) return `${count(rows, "row")} · no target`;
  if (targets) return `${count(rows, "row")} · predicts ${Object.keys(targets).join(", ")}`;
  return `${count(rows, "row")} · predicts ${target} · ${task}`;
}
