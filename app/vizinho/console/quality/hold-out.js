// Scores on a file whose rows the dataset has not seen.

import { partFor, targetsOf } from "../dataset/schema.js";
import { call, datasetPath } from "../shared/api.js";
import { card, disclosure, h, muted, notes } from "../shared/dom.js";
import { count, setting } from "../shared/format.js";
import { fileTask } from "../upload/file-task.js";
import { confusionTable } from "./confusion.js";
import { baselineTile, scoreTile } from "./scores.js";
import { thresholdChooser } from "./threshold.js";

export function holdOutCard(context) {
  const { dataset } = context;

  function findings(target, tested, options) {
    const { rows, unanswered, score, confusion, thresholds } = tested;
    const leftOut = unanswered ? ` ${count(unanswered, "other row")} got no answer.` : "";
    return [
      dataset.targets && h("h3", {}, target.name),
      muted(`Scored on ${count(rows, "row")}.${leftOut}`),
      h(
        "div",
        { class: "scores" },
        scoreTile("On this file", score, setting(options)),
        baselineTile(target, tested.baseline),
      ),
      notes(tested.notes),
      confusion &&
        disclosure("Which classes were mixed up", false, confusionTable(confusion, score)),
      thresholds &&
        disclosure(
          "Choose a threshold on this file",
          false,
          thresholdChooser(context, tested, score),
        ),
    ];
  }

  async function test(request) {
    const options = context.options();
    const query = { ...request.query, ...options };
    const tested = await call("POST", datasetPath(dataset.name, "/test"), { ...request, query });
    return targetsOf(dataset).map((one) => findings(one, partFor(one.name, tested), options));
  }

  return card(
    "Test on other rows",
    {},
    muted(
      "The surest score comes from rows that are not stored here and whose answers you know. They are predicted as the Predict tab is set, and are not added.",
    ),
    fileTask(
      { title: "Drop a file with the answers here", work: "Testing…" },
      context.signal,
      test,
    ),
  );
}
