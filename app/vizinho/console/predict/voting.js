// The controls for K, the weighting and the aggregator.

import { field, fill, h, segments, select, slider } from "../shared/dom.js";
import { AGGREGATORS, WEIGHTINGS } from "../shared/format.js";

const SLIDER_END = 50;

/** `change` gets whichever of the three was moved. */
export function votingControls({ k, weights, aggregator }, dataset, change) {
  const neighbours = slider("Neighbours", {
    hint: dataset.target && "How many of the nearest rows have a say.",
    min: 1,
    max: Math.min(dataset.rows, Math.max(SLIDER_END, k, dataset.settings.k)),
    value: k,
    say: (value) => `K = ${value}`,
    moved: (value) => change({ k: value }),
  });
  if (!dataset.target) return neighbours;

  const combining = h("div", {});
  function offerAggregators() {
    // Kriging's weights may be negative, which only a mean can take.
    const choices = [...AGGREGATORS].slice(0, weighting.value === "kriging" ? 1 : Infinity);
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
    neighbours,
    field("Weighting", weighting, "Whether a nearer row counts for more."),
    combining,
  ];
}
