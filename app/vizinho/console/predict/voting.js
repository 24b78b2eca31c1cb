// The controls for K, the weighting and the aggregator.

import { field, fill, h, segments, select } from "../shared/dom.js";
import { WEIGHTINGS } from "../shared/format.js";

const SLIDER_END = 50;
const AGGREGATORS = [
  ["mean", "Mean"],
  ["median", "Median"],
  ["linear", "Linear fit"],
];

/** `change` gets whichever of the three was moved. */
export function votingControls({ k, weights, aggregator }, dataset, change) {
  const shown = h("span", { class: "k", "aria-hidden": "true" }, `K = ${k}`);
  const slider = h("input", {
    type: "range",
    min: 1,
    max: Math.min(dataset.rows, Math.max(SLIDER_END, k, dataset.settings.k)),
    value: k,
  });
  slider.addEventListener("input", () => {
    shown.textContent = `K = ${slider.value}`;
    change({ k: slider.valueAsNumber });
  });
  if (!dataset.target) return field(["Neighbours", shown], slider);

  const combining = h("div", {});
  function offerAggregators() {
    // Kriging's weights may be negative, which only a mean can take.
    const choices = weighting.value === "kriging" ? AGGREGATORS.slice(0, 1) : AGGREGATORS;
    const choose = (value) => change({ aggregator: (aggregator = value) });
    fill(combining, aggregator && segments("Combined by", choices, aggregator, choose));
  }
  function onchange() {
    if (weighting.value === "kriging") aggregator &&= "mean";
    offerAggregators();
    change({ weights: weighting.value, aggregator });
  }
  const weighting = select([...WEIGHTINGS], weights, { onchange });
  offerAggregators();
  return [
    field(["Neighbours", shown], slider, "How many of the nearest rows have a say."),
    field("Weighting", weighting, "Whether a nearer row counts for more."),
    combining,
  ];
}
