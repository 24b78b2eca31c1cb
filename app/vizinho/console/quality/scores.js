// A score in words and as an error, for either task.

import { h } from "../shared/dom.js";
import { number, percent } from "../shared/format.js";

const isClasses = (score) => "accuracy" in score;

export const errorOf = (score) => (isClasses(score) ? 1 - score.accuracy : score.rmse);
export const errorName = (score) => (isClasses(score) ? "Wrong answers" : "Typical error (RMSE)");
export const tickFormat = (score) => (isClasses(score) ? ".1~%" : "");

export function scoreTile(title, score, detail) {
  const [value, unit] = isClasses(score)
    ? [percent(score.accuracy), "right"]
    : [number(score.rmse), "typical error"];
  return h(
    "div",
    { class: "score" },
    h("h3", {}, title),
    h("p", {}, h("b", {}, value), " ", h("span", {}, unit)),
    h("small", {}, detail),
  );
}
