// The prediction, and how sure it is.

import { targetsOf } from "../dataset/schema.js";
import { bars, swatch } from "../shared/colours.js";
import { fill, h, markWaiting, muted, notes } from "../shared/dom.js";
import { count, number, outcome, percent } from "../shared/format.js";
import { inPageWords } from "../shared/words.js";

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

function whyNone({ probabilities: shares, voters }) {
  if (shares?.[0]) return "No class is as likely as you asked.";
  return `${count(voters[0], "row")} may vote, which is too few. Loosen the rules for who may vote.`;
}

function otherTargets(dataset, answer) {
  function entry(target) {
    const { predictions, probabilities: shares } = answer.targets[target.name];
    const [prediction] = predictions;
    const share = shares?.[0]?.[prediction];
    return [
      h("dt", {}, target.name),
      h(
        "dd",
        {},
        prediction === null ? "No answer" : outcome(target, prediction),
        share && h("small", {}, ` ${percent(share)}`),
      ),
    ];
  }
  return answer.targets && h("dl", {}, targetsOf(dataset).slice(1).map(entry));
}

export function answerView(dataset, colours) {
  const value = h("output", { class: "prediction", "aria-label": "Prediction" });
  const detail = h("div", {});
  const certainty = h("div", {}, dataset.task === "regression" && muted("Working out a range…"));
  const others = h("div", {});
  return {
    element: [value, detail, certainty, others],
    show(answer) {
      const [prediction] = answer.predictions;
      const shares = answer.probabilities?.[0];
      if (prediction === null) fill(value, "No answer");
      else fill(value, swatch(colours.css(prediction)), outcome(dataset, prediction));
      value.classList.toggle("long", value.textContent.length > 11);
      fill(
        detail,
        prediction === null && muted(whyNone(answer)),
        shares && probabilities(shares, prediction, colours),
        notes(answer.notes),
      );
      fill(others, otherTargets(dataset, answer));
      markWaiting(certainty, true);
    },
    showCertainty({ intervals, novelty, refusal }) {
      const warning =
        "Few stored rows are this far from their neighbours, so trust the answer less.";
      fill(
        certainty,
        intervals?.[0] && interval(intervals[0]),
        novelty?.[0] >= UNUSUAL && notes([warning]),
        refusal && muted(`No range: ${inPageWords(refusal)}`),
      );
      markWaiting(certainty, false);
    },
    fail(alert) {
      for (const part of [value, certainty, others]) fill(part);
      fill(detail, alert);
    },
  };
}
