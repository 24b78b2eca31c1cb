// The Quality tab: how good the predictions are, and tuning to make them better.

import { actionButton } from "../dataset/actions.js";
import { call, datasetPath } from "../shared/api.js";
import { actions, alertFor, card, fill, h, muted, notes, waiting } from "../shared/dom.js";
import { count, outcome, setting } from "../shared/format.js";
import { latest } from "../shared/latest.js";
import { confusionMatrix } from "./confusion.js";
import { errorCurve } from "./curve.js";
import { scoreTile } from "./scores.js";
import { tuningCard } from "./tuning.js";

const K_MAX = 50;

function evaluate({ name, task, settings }, signal) {
  const json = { k_max: Math.min(Math.max(K_MAX, settings.k), 1000) };
  if (task === "regression")
    json.aggregators = [...new Set(["mean", "median", settings.aggregator])];
  return call("POST", datasetPath(name, "/evaluate"), { json, signal });
}

function overview(dataset, evaluation, changed) {
  const { results, best, baseline } = evaluation;
  const { k, weights, aggregator } = dataset.settings;
  const now = results.find(
    (one) =>
      one.k === k && one.weights === weights && (one.aggregator ?? aggregator) === aggregator,
  );
  const problem = h("div", {});
  async function adopt() {
    const json = { k: best.k, weights: best.weights, aggregator: best.aggregator };
    changed(await call("PATCH", datasetPath(dataset.name), { json }));
  }
  return [
    muted(`Each of ${count(evaluation.evaluated_rows, "row")} was predicted from all the others.`),
    h(
      "div",
      { class: "scores" },
      now && scoreTile("Current setting", now, setting(now)),
      scoreTile("Best setting", best, setting(best)),
      scoreTile(
        "Without neighbours",
        baseline,
        `Always answering ${outcome(dataset, baseline.prediction)}`,
      ),
    ),
    now && setting(now) === setting(best)
      ? null
      : actions(actionButton("Use the best setting", problem, adopt)),
    problem,
    notes(evaluation.notes),
  ];
}

export function qualityTab(context) {
  const scores = h("div", { class: "stack" });
  const charts = h("div", { class: "charts" });

  const refresh = latest(async () => {
    const { dataset, signal } = context;
    fill(scores, waiting("Predicting rows from the others, for every K…"));
    fill(charts);
    try {
      const evaluation = await evaluate(dataset, signal);
      fill(scores, overview(dataset, evaluation, changed));
      fill(
        charts,
        errorCurve(evaluation),
        evaluation.confusion && confusionMatrix(evaluation.confusion),
      );
    } catch (error) {
      fill(scores, alertFor(error, [h("button", { onclick: () => refresh() }, "Try again")]));
    }
  });

  function changed(dataset) {
    context.changed(dataset, "quality");
    refresh();
  }

  refresh();
  const findings = h("div", { class: "stack" }, card("How good is it?", {}, scores), charts);
  return h("div", { class: "quality" }, findings, tuningCard(context, changed));
}
