// Error against K, with a line for each weighting.

import { chart, diamond } from "../shared/chart.js";
import { PALETTE, swatch } from "../shared/colours.js";
import { card, h, muted, segments } from "../shared/dom.js";
import { AGGREGATORS, setting, WEIGHTINGS } from "../shared/format.js";

const ERRORS = {
  rmse: { title: "Typical error (RMSE)", tickformat: "" },
  accuracy: { title: "Wrong answers", tickformat: ".1~%" },
  balanced_accuracy: { title: "Wrong answers in an average class", tickformat: ".1~%" },
};

export function errorCurve({ results, best, ranked_by: measure }) {
  const errorOf = (score) => (measure === "rmse" ? score.rmse : 1 - score[measure]);
  const canvas = chart({
    role: "img",
    "aria-label": `Error against K. It is lowest at ${setting(best)}.`,
  });
  const scored = (labels, option) =>
    [...labels].filter(([name]) => results.some((one) => one[option] === name));
  const [weightings, aggregators] = [
    scored(WEIGHTINGS, "weights"),
    scored(AGGREGATORS, "aggregator"),
  ];
  // A tuned K can lie far beyond the others.
  const scale = results.some(({ k }) => k > 100) && { type: "log", dtick: "D2", tickformat: "d" };

  function draw(aggregator) {
    const lines = weightings.map(([weights, name], i) => {
      const scores = results.filter(
        (one) => one.weights === weights && one.aggregator === aggregator,
      );
      const line = { color: PALETTE[i], width: weights === best.weights ? 3 : 1.5 };
      const mode = scores.length > 1 ? "lines" : "markers";
      return { name, mode, x: scores.map(({ k }) => k), y: scores.map(errorOf), line };
    });
    canvas.draw((theme) => {
      const marker = diamond(theme);
      const lowest = {
        mode: "markers",
        x: [best.k],
        y: [errorOf(best)],
        marker,
        hoverinfo: "skip",
      };
      return {
        data: aggregator === best.aggregator ? [...lines, lowest] : lines,
        layout: {
          hovermode: "x unified",
          xaxis: { title: "K", ...scale },
          yaxis: { ...ERRORS[measure] },
        },
      };
    });
  }

  draw(best.aggregator);
  return card(
    "Error against K",
    {},
    muted("Too few neighbours follow the noise; too many blur the pattern. Lower is better."),
    best.aggregator && segments("Combined by", aggregators, best.aggregator, draw),
    canvas.element,
    h(
      "div",
      { class: "legend" },
      weightings.map(([, name], i) => h("span", {}, swatch(PALETTE[i]), name)),
    ),
  );
}
