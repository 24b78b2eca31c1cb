// The choice of a threshold for two classes: how many to catch, and how many false alarms to bear.

import { bars } from "../shared/colours.js";
import { actions, button, done, fill, h, muted, slider } from "../shared/dom.js";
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
  const [effect, status] = [h("div", {}), h("div", {})];
  const measured = { k: voting.k, weights: voting.weights };
  let chosen = null;

  function choose(place) {
    const { threshold, precision, recall } = choices[place];
    chosen = { ...measured, threshold };
    const entries = [
      [`“${positive}” rows that are caught`, recall, percent(recall)],
      [`“${positive}” answers that are right`, precision, percent(precision)],
    ];
    fill(effect, bars(entries));
    fill(status);
  }

  function adopt() {
    context.choose(chosen);
    context.restart(status);
    fill(
      status,
      done(
        `Predict and Score a file now use ${setting(chosen)}. It is not stored: a program sends it with each request, as the code to copy does.`,
      ),
    );
  }

  choose(balanced);
  return [
    muted(
      `A lower threshold catches more “${positive}” rows, with more false alarms. Measured at ${setting(measured)}.`,
    ),
    slider(`Answer “${positive}” from a probability of`, {
      min: 0,
      max: choices.length - 1,
      value: balanced,
      say: () => percent(chosen.threshold),
      moved: choose,
    }),
    effect,
    actions(button("Use this threshold", adopt)),
    status,
  ];
}
