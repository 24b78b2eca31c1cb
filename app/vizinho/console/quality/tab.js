// The Quality tab: how good the predictions are, and tuning to make them better.

import { actionButton, changeDataset } from "../dataset/actions.js";
import { namesOf, partFor, targetsOf } from "../dataset/schema.js";
import { call, datasetPath } from "../shared/api.js";
import {
  actions,
  alertFor,
  button,
  card,
  fill,
  h,
  muted,
  notes,
  segments,
  waiting,
} from "../shared/dom.js";
import { count, setting } from "../shared/format.js";
import { superseding } from "../shared/latest.js";
import { remediesIn } from "../upload/remedies.js";
import { confusionTable } from "./confusion.js";
import { errorCurve } from "./curve.js";
import { holdOutCard } from "./hold-out.js";
import { baselineTile, scoreTile } from "./scores.js";
import { thresholdChooser } from "./threshold.js";
import { tuningCard } from "./tuning.js";

function judges({ group, time }) {
  const others = group ? `rows with another ${group}` : "rows";
  if (time) return `${others}${group ? " and" : " with"} an earlier ${time}`;
  return group ? others : "all the others";
}

function overview(dataset, target, evaluation, changed) {
  const { present: now, best } = evaluation;
  const problem = h("div", {});
  const changeButton = (label, json) =>
    actionButton(label, problem, async () => changed(await changeDataset(dataset, { json })));
  // A new time would drop a tuning, which the Columns tab asks about first.
  const buttonsFor = (note) =>
    !dataset.tuned &&
    remediesIn(note, namesOf(dataset.columns), {}).map(({ label, change }) =>
      changeButton(label, change),
    );
  // A tuning chose its setting on rows that it had not learned from, which these are not.
  const mayAdopt = !dataset.tuned && !(now && setting(now) === setting(best));
  return [
    muted(
      `Each of ${count(evaluation.evaluated_rows, "row")} was predicted from ${judges(dataset)}.`,
    ),
    h(
      "div",
      { class: "scores" },
      now && scoreTile("Current setting", now, setting(now)),
      scoreTile("Best setting", best, setting(best)),
      baselineTile(target, evaluation.baseline),
    ),
    mayAdopt &&
      actions(
        changeButton("Use the best setting", {
          k: best.k,
          weights: best.weights,
          aggregator: best.aggregator,
        }),
      ),
    problem,
    notes(evaluation.notes, buttonsFor),
  ];
}

export function qualityTab(context) {
  const targets = targetsOf(context.dataset);
  const nextSignal = superseding(context.signal);
  const [menu, holdOut] = [h("div", {}), h("div", {})];
  const scores = h("div", { class: "stack" });
  const charts = h("div", { class: "charts" });

  function show(target, evaluations) {
    const evaluation = partFor(target.name, evaluations);
    const { confusion, thresholds, best } = evaluation;
    fill(scores, overview(context.dataset, target, evaluation, changed));
    fill(
      charts,
      errorCurve(evaluation),
      confusion && card("Confusion matrix", {}, confusionTable(confusion, best)),
      thresholds && card("Choose a threshold", {}, thresholdChooser(context, evaluation, best)),
    );
  }

  async function refresh() {
    const request = { json: {}, signal: nextSignal() };
    fill(scores, waiting("Predicting rows from the others, for every K…"));
    fill(menu);
    fill(charts);
    fill(holdOut, holdOutCard(context));
    try {
      const evaluations = await call(
        "POST",
        datasetPath(context.dataset.name, "/evaluate"),
        request,
      );
      const choices = targets.map((target) => [target, target.name]);
      const choose = (target) => show(target, evaluations);
      fill(menu, targets.length > 1 && segments("At predicting", choices, targets[0], choose));
      choose(targets[0]);
    } catch (error) {
      if (!request.signal.aborted) fill(scores, alertFor(error, [button("Try again", refresh)]));
    }
  }

  function changed(dataset) {
    context.changed(dataset, scores);
    refresh();
  }

  refresh();
  return h(
    "div",
    { class: "with-side" },
    h("div", { class: "stack" }, card("How good is it?", {}, menu, scores), charts),
    h("div", { class: "stack" }, tuningCard(context, changed), holdOut),
  );
}
