// Tune, its progress, and what it learned about the columns.

import { actionButton } from "../dataset/actions.js";
import { afterCancelling, call, datasetPath } from "../shared/api.js";
import { bars } from "../shared/colours.js";
import { actions, button, card, done, fill, h, muted, notes } from "../shared/dom.js";
import { progressBar } from "../shared/files.js";
import { percent, setting } from "../shared/format.js";
import { scoreTile } from "./scores.js";

function importance({ columns, tuned }) {
  const ranked = columns
    .filter((column) => column.importance != null)
    .sort((a, b) => b.importance - a.importance);
  if (!ranked.length)
    return tuned && muted("Weighing the columns did not help here, so they count as before.");
  const entry = ({ name, importance: share }) => [
    name,
    share / ranked[0].importance,
    percent(share),
  ];
  return [h("h3", {}, "Importance of each column"), bars(ranked.map(entry))];
}

function comparison(result) {
  const tiles = ({ before, after }) =>
    h(
      "div",
      { class: "scores" },
      scoreTile("Before", before, setting(before)),
      scoreTile("After", after, setting(after)),
    );
  const byTarget = ([name, scores]) => [h("h3", {}, name), tiles(scores)];
  if (!result.stored)
    return [done("Nothing beat the current setting, so it stays."), notes(result.notes)];
  return [
    result.targets ? Object.entries(result.targets).map(byTarget) : tiles(result),
    notes(result.notes),
  ];
}

const learnedOf = ({ tuned, settings, columns }) =>
  JSON.stringify([tuned, settings, columns.map((column) => column.importance)]);

/** `changed` gets the dataset after tuning or undoing it. */
export function tuningCard(context, changed) {
  if (context.tuning) return context.tuning;
  const { name } = context.dataset;
  const status = h("div", { class: "stack" });
  const learned = h("div", { class: "stack" });
  const problem = h("div", {});
  const start = actionButton("Tune", problem, tune, { class: "primary" });
  const undo = actionButton("Undo tuning", problem, async () => {
    changed(await call("PATCH", datasetPath(name), { json: { tuned: false } }));
    fill(status);
    rest();
    start.focus();
  });

  function rest() {
    start.disabled = false;
    undo.hidden = !context.dataset.tuned;
    fill(learned, importance(context.dataset));
  }

  async function tune() {
    const stopping = new AbortController();
    const stop = button("Stop", () => stopping.abort());
    const { element, onProgress } = progressBar("Starting…", stop);
    const signal = AbortSignal.any([context.signal, stopping.signal]);
    const before = context.dataset;
    fill(status, element);
    stop.focus();
    start.disabled = undo.hidden = true;
    context.tuning = whole;
    let report = null;
    try {
      const result = await call("POST", datasetPath(name, "/tune"), {
        json: {},
        signal,
        onProgress,
      });
      report = comparison(result);
      if (result.stored) changed(await call("GET", datasetPath(name)));
    } catch (error) {
      if (!stopping.signal.aborted) throw error;
      fill(status, progressBar("Stopping…").element);
      const left = await afterCancelling(name);
      const wasStored = left.tuned && learnedOf(left) !== learnedOf(before);
      if (wasStored) changed(left);
      report = done(
        wasStored
          ? "It was too late to stop: the tuning was stored."
          : "Stopped. Nothing was changed.",
      );
    } finally {
      context.tuning = null;
      fill(status, report);
      rest();
      start.focus({ preventScroll: true });
    }
  }

  rest();
  const about =
    "Learns what makes rows alike, then picks K and the weighting. It takes up to half a minute, and can be undone.";
  const parts = [muted(about), actions(start, undo), problem, status, learned];
  const whole = card("Make it better", {}, parts);
  return whole;
}
