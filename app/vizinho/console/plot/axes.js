// What can go on an axis. Each axis `read`s a row as a number, and can `write` one into a row.

import { featuresOf } from "../dataset/schema.js";
import { plain } from "../shared/chart.js";
import { shorten } from "../shared/format.js";

const LISTED_POSITIONS = 16;
const FEW_VALUES = 12;
const DAY = 86_400_000;

// A typed value that only the server can read, such as `85 kg`, has no place on an axis.
const finite = (value) => (value != null && Number.isFinite(Number(value)) ? Number(value) : null);
const instant = (text) =>
  /^\d{4}-\d\d-\d\d/.test(text) ? finite(Date.parse(`${text.slice(0, 19)}Z`)) : null;
const timestamp = (milliseconds) => new Date(milliseconds).toISOString().slice(0, 19);

/** `value` with no more digits than `step` makes meaningful. */
function rounded(value, step) {
  return Number(value.toFixed(Math.min(Math.max(-Math.floor(Math.log10(step)), 0), 100)));
}

function numberAxis({ name }, rows, metric) {
  const isWhole = rows.every((row) => Number.isInteger(row[name] ?? 0));
  const limit = metric !== "haversine" ? Infinity : /^lat/i.test(name) ? 90 : 180;
  return {
    label: name,
    unit: isWhole ? 1 : 0,
    read: (row) => finite(row[name]),
    write: (row, value, step) => ({
      ...row,
      [name]: rounded(Math.min(Math.max(value, -limit), limit), step),
    }),
  };
}

function dateAxis({ name }, rows) {
  const unit = rows.every((row) => instant(row[name]) % DAY === 0) ? DAY : 1000;
  return {
    label: name,
    unit,
    layout: { type: "date" },
    place: timestamp,
    read: (row) => instant(row[name]),
    write: (row, value) => ({ ...row, [name]: timestamp(Math.round(value / unit) * unit) }),
  };
}

function categoryAxis({ name, values }) {
  const places = new Map(values.map((value, i) => [value, i]));
  const ticks = {
    tickvals: [...places.values()],
    ticktext: values.map((value) => plain(shorten(value, 16))),
  };
  return {
    label: name,
    unit: 1,
    isCategory: true,
    layout: values.length > 30 ? { showticklabels: false } : ticks,
    read: (row) => places.get(String(row[name])) ?? null,
    write: (row, value) => ({
      ...row,
      [name]: values[Math.min(Math.max(Math.round(value), 0), values.length - 1)],
    }),
  };
}

function vectorAxes({ name, size }) {
  return Array.from({ length: Math.min(size, LISTED_POSITIONS) }, (_, i) => ({
    label: `${name}[${i}]`,
    read: (row) => finite(row[name]?.[i]),
    write: (row, value, step) => ({
      ...row,
      [name]: (row[name] ?? Array(size).fill(0)).with(i, rounded(value, step)),
    }),
  }));
}

const AXES = {
  number: numberAxis,
  date: dateAxis,
  category: categoryAxis,
  vector: vectorAxes,
  text: () => [],
};

/** The features' axes, then the target's, which a click cannot move along. */
export function axesOf(dataset, rows) {
  const { target: name, task, settings } = dataset;
  const axes = featuresOf(dataset).flatMap((column) =>
    AXES[column.kind](column, rows, settings.metric),
  );
  const values = [...new Set(rows.map((row) => String(row[name])))];
  const target =
    task === "regression" ? numberAxis({ name }, rows) : categoryAxis({ name, values });
  return [...axes, { ...target, isTarget: true, write: (row) => row }];
}

/** The pair to open with, or null where a projection shows more. */
export function openingPair(axes, rows) {
  const [features, target] = [axes.slice(0, -1), axes.at(-1)];
  const named = (pattern) => features.find(({ label }) => pattern.test(label));
  const map = [named(/^(lon|lng|long|longitude)$/i), named(/^(lat|latitude)$/i)];
  if (map.every(Boolean)) return map;
  if (features.length === 2) return features;
  if (features.length === 0 || features.length > 6) return null;
  const isSpread = (axis) => !axis.isCategory && new Set(rows.map(axis.read)).size > FEW_VALUES;
  const spread = [...features, target].filter(isSpread);
  const [x, y] = new Set([...spread, ...features, target]);
  return x.isTarget ? [y, x] : [x, y];
}
