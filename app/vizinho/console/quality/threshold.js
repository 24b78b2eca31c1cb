// The choice of a threshold for two classes: how many to catch, and how many false alarms to bear.

import { bars } from "../shared/colours.js";
import { actions, button, done, field, fill, h, muted } from "../shared/dom.js";
import { percent, setting } from "../shared/format.js";

const f1 = ({ precision, recall }) => (2 * precision * recall) / (precision + recall) || 0;

/** `voting` is the setting that the `thresholds` were measured under. */
export function thresholdChooser(context, { thresholds, positive }, voting) {
  // From 0, every row would get the same answer.
  const choices = thresholds
    .filter(({ threshold }) => threshold > 0)
    .sort((a, b) => a.threshold - b.threshold);
  if (!choices.length) return muted(`No row has any probability of “${positive}”. Try a larger K.`);
  const balanced = choices.map(f1).indexOf(Math.max(...choices.map(f1)));
  const slider = h("input", {
    type: "range",
    min: 0,
    max: choices.length - 1,
    value: balanced,
    oninput: show,
  });
  const shown = h("span", { class: "k", "aria-hidden": "true" });
  const [effect, status] = [h("div", {}), h("div", {})];

  function show() {
    const { threshold, precision, recall } = choices[slider.value];
    slider.ariaValueText = shown.textContent = percent(threshold);
    const entries = [
      [`“${positive}” rows that are caught`, recall, percent(recall)],
      [`“${positive}” answers that are right`, precision, percent(precision)],
    ];
    fill(effect, bars(entries));
    fill(status);
  }

  function adopt() {
    const chosen = {
      k: voting.k,
      weights: voting.weights,
      threshold: choices[slider.value].threshold,
    };
    context.choose(chosen);
    context.restart(status);
    fill(
      status,
      done(
        `Predict and Score a file now use ${setting(chosen)}. It is not stored: a program sends it with each request, as the code to copy does.`,
      ),
    );
  }

  show();
  return [
    muted(
      `A lower threshold catches more “${positive}” rows, with more false alarms. Measured at ${setting({ k: voting.k, weights: voting.weights })}.`,
    ),
    field([`Answer “${positive}” from a probability of`, shown], slider),
    effect,
    actions(button("Use this threshold", adopt)),
    status,
  ];
}
