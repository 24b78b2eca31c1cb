// The controls for how a vote among classes becomes an answer.

import { disclosure, slider } from "../shared/dom.js";
import { percent } from "../shared/format.js";

/** A slider for a share, whose left end is `off`. */
function shareSlider(label, hint, share, off, change) {
  return slider(label, {
    hint,
    min: 0,
    max: 100,
    value: Math.ceil(100 * share || 0),
    say: () => (share == null ? off : percent(share)),
    moved: (value) => change((share = value / 100 || null)),
  });
}

/** `change` gets `threshold` or `min_probability`. */
export function decisionControls({ threshold, min_probability }, dataset, rows, change) {
  if (dataset.task !== "classification") return null;
  const hasTwoClasses = new Set(rows.map((row) => row[dataset.target])).size === 2;
  const { positive } = dataset.settings;
  const named = positive == null ? "the rarer class" : `“${positive}”`;
  return disclosure(
    "When to answer",
    threshold != null || min_probability != null,
    (hasTwoClasses || threshold != null) &&
      shareSlider(
        "Threshold",
        `From this probability, answer ${named}.`,
        threshold,
        "the majority",
        (share) => change({ threshold: share }),
      ),
    shareSlider("Least certainty", "Below this, give no answer.", min_probability, "any", (share) =>
      change({ min_probability: share }),
    ),
  );
}
