// The prediction, and how sure it is.

import { bars, swatch } from "../shared/colours.js";
import { fill, h, muted, notes } from "../shared/dom.js";
import { number, outcome, percent } from "../shared/format.js";

export const COVERAGE = 0.9;
const UNUSUAL = 0.99;
const MOST_CLASSES = 6;

function probabilities(shares, winner, colours) {
  const wins = (label) => label === String(winner);
  const ranked = Object.entries(shares).sort(([a, x], [b, y]) => wins(b) - wins(a) || y - x);
  const more = ranked.length - MOST_CLASSES;
  const entry = ([label, share]) => [label, share, percent(share), colours.css(label)];
  return [bars(ranked.slice(0, MOST_CLASSES).map(entry)), more > 0 && muted(`and ${more} more`)];
}

function interval([low, high]) {
  return h(
    "p",
    { class: "interval" },
    h("b", {}, `${number(low)} to ${number(high)}`),
    h("small", {}, `Ranges like this hold the truth about ${percent(COVERAGE)} of the time.`),
  );
}

export function answerView(dataset, colours) {
  const value = h("output", { class: "prediction", "aria-label": "Prediction" });
  const detail = h("div", {});
  const certainty = h("div", {}, dataset.task === "regression" && muted("Working out a range…"));
  return {
    element: [value, detail, certainty],
    show(answer) {
      const [prediction] = answer.predictions;
      const shares = answer.probabilities?.[0];
      fill(value, swatch(colours.css(prediction)), outcome(dataset, prediction));
      value.classList.toggle("long", value.textContent.length > 11);
      fill(detail, shares && probabilities(shares, prediction, colours), notes(answer.notes));
      certainty.classList.add("stale");
    },
    showCertainty({ intervals, novelty, refusal }) {
      const warning =
        "Few stored rows are this far from their neighbours, so trust the answer less.";
      fill(
        certainty,
        intervals && interval(intervals[0]),
        novelty?.[0] >= UNUSUAL && notes([warning]),
        refusal && muted(`No range: ${refusal}`),
      );
      certainty.classList.remove("stale");
    },
    fail(alert) {
      fill(value);
      fill(certainty);
      fill(detail, alert);
    },
  };
}
