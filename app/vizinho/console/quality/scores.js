// A score in words, for either task.

import { h } from "../shared/dom.js";
import { number, outcome, percent } from "../shared/format.js";

const AUC = "How well the probabilities tell the two classes apart: 0.5 is chance, 1 is perfect.";

const isClasses = (score) => "accuracy" in score;

export function scoreTile(title, score, detail) {
  const [value, unit] = isClasses(score)
    ? [percent(score.accuracy), "right"]
    : [number(score.rmse), "typical error"];
  return h(
    "div",
    { class: "score" },
    h("h3", {}, title),
    h("p", {}, h("b", {}, value), " ", h("span", {}, unit)),
    score.auc != null && h("p", { title: AUC }, `AUC ${score.auc.toFixed(3)}`),
    h("small", {}, detail),
  );
}

export const baselineTile = (target, baseline) =>
  scoreTile(
    "Without neighbours",
    baseline,
    `Always answering ${outcome(target, baseline.prediction)}`,
  );
