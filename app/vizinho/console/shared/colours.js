// The colour of a target, the same in the plot, the answer and the tables.

import { h } from "./dom.js";
import { number } from "./format.js";

// Mid tones, which show on both the light and the dark background.
export const PALETTE = [
  "#4a6ee0",
  "#e8702a",
  "#1fa187",
  "#c94f9b",
  "#8d6ad8",
  "#38a9d6",
  "#d6454f",
  "#85a832",
  "#a87a4e",
  "#7d8799",
];
const RAMP = ["#3f51c9", "#2596c4", "#52b788", "#e0b02e", "#e2552b"];
const LEGEND_CLASSES = 30;

export const swatch = (background) => h("span", { class: "swatch", style: { background } });

/** Labelled bars for `[label, share, text, colour]` entries. */
export function bars(entries) {
  const item = ([label, share, text, colour]) =>
    h("li", {}, h("span", {}, label), " ", h("b", {}, text), bar(share, colour));
  return h("ul", { class: "bars" }, entries.map(item));
}

export function bar(share, background = "") {
  return h(
    "span",
    { class: "bar" },
    h("span", { style: { width: `${100 * Math.max(share, 0)}%`, background } }),
  );
}

const stops = (colours) => colours.map((colour, i) => [i / (colours.length - 1), colour]);

function classColours(targets) {
  const groups = [...Map.groupBy(targets, String)].sort(([, a], [, b]) => b.length - a.length);
  const ranks = new Map(groups.map(([label], rank) => [label, rank]));
  function level(target) {
    const label = String(target);
    if (!ranks.has(label)) ranks.set(label, ranks.size);
    return ranks.get(label) % PALETTE.length;
  }
  const css = (target) => PALETTE[level(target)];
  const entry = ([label]) => h("span", {}, swatch(css(label)), label);
  const more = groups.length - LEGEND_CLASSES;
  const legend = [groups.slice(0, LEGEND_CLASSES).map(entry), more > 0 && `and ${more} more`];
  return { level, css, legend, scale: stops(PALETTE), low: 0, high: PALETTE.length - 1 };
}

function numberColours(targets) {
  // A few extreme targets must not leave all the others one colour.
  const sorted = targets.toSorted((a, b) => a - b);
  const trimmed = Math.floor(sorted.length / 50);
  const [low, high] = [sorted[trimmed], sorted.at(-1 - trimmed)];
  function css(target) {
    const place = Math.min(Math.max((target - low) / (high - low) || 0, 0), 1) * (RAMP.length - 1);
    const from = Math.min(Math.floor(place), RAMP.length - 2);
    return `color-mix(in srgb, ${RAMP[from]}, ${RAMP[from + 1]} ${100 * (place - from)}%)`;
  }
  const ramp = h("span", {
    class: "ramp",
    style: { background: `linear-gradient(90deg, ${RAMP})` },
  });
  const legend = h("span", {}, number(low), ramp, number(high));
  return { level: Number, css, legend, scale: stops(RAMP), low, high };
}

/** `css` gives a target's colour; `level` gives its place on Plotly's `scale`, from `low` to `high`. */
export function coloursFor({ task, target }, rows) {
  return (task === "regression" ? numberColours : classColours)(rows.map((row) => row[target]));
}
