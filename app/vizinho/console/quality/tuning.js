// Tune, its progress, and what it learned about the columns.

import { actionButton } from "../dataset/actions.js";
import { call, datasetPath } from "../shared/api.js";
import { bars } from "../shared/colours.js";
import { actions, card, fill, h, muted, notes } from "../shared/dom.js";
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
  return [
    h("h3", {}, "Importance of each column"),
    h("div", { class: "importance" }, bars(ranked.map(entry))),
  ];
}

function comparison(result) {
  const tiles = [
    scoreTile("Before", result.before, setting(result.before)),
    scoreTile("After", result.after, setting(result.after)),
  ];
  return [h("div", { class: "scores" }, tiles), notes(result.notes)];
}

async function runTuning(name, signal, onProgress) {
  let last = {};
  function onLine(line) {
    last = line;
    if (line.progress) onProgress(line.progress);
  }
  await call("POST", datasetPath(name, "/tune"), { json: {}, signal, onLine });
  if (!last.result) throw new Error(last.error?.detail ?? "The tuning was cut short.");
  return last.result;
}

/** `changed` gets the dataset after tuning or undoing it. */
export function tuningCard(context, changed) {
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
    const meter = h("progress", { value: 0, "aria-label": "Tuning" });
    const stage = h("span", { class: "muted", role: "status" }, "Starting…");
    const stop = h("button", { onclick: () => stopping.abort() }, "Stop");
    fill(status, h("div", { class: "progress" }, meter, stage, stop));
    stop.focus();
    start.disabled = undo.hidden = true;
    let result = null;
    try {
      result = await runTuning(
        name,
        AbortSignal.any([context.signal, stopping.signal]),
        (progress) => {
          meter.value = progress.fraction;
          stage.textContent = progress.stage;
        },
      );
      changed(await call("GET", datasetPath(name)));
    } finally {
      fill(status, result && comparison(result));
      rest();
      start.focus({ preventScroll: true });
    }
  }

  rest();
  const about =
    "Learns how much each column should count, then picks K and the weighting. It takes up to half a minute, and can be undone.";
  return card(
    "Make it better",
    { class: "tuning" },
    muted(about),
    actions(start, undo),
    problem,
    status,
    learned,
  );
}
