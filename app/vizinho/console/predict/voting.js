// The controls for K, the weighting and the aggregator.

import { field, h, segments, select } from "../shared/dom.js";
import { WEIGHTINGS } from "../shared/format.js";

const SLIDER_END = 50;
const AGGREGATORS = [
  ["mean", "Mean"],
  ["median", "Median"],
  ["linear", "Linear fit"],
];

/** `change` gets whichever of the three was moved. */
export function votingControls({ k, weights, aggregator }, rows, change) {
  const shown = h("span", { class: "k", "aria-hidden": "true" }, `K = ${k}`);
  const slider = h("input", {
    type: "range",
    min: 1,
    max: Math.min(rows, Math.max(SLIDER_END, k)),
    value: k,
  });
  slider.addEventListener("input", () => {
    shown.textContent = `K = ${slider.value}`;
    change({ k: slider.valueAsNumber });
  });
  const weighting = select([...WEIGHTINGS], weights, {
    onchange: () => change({ weights: weighting.value }),
  });
  return [
    field(["Neighbours", shown], slider, "How many of the nearest rows have a say."),
    field("Weighting", weighting, "Whether a nearer row counts for more."),
    aggregator &&
      segments("Combined by", AGGREGATORS, aggregator, (value) => change({ aggregator: value })),
  ];
}
