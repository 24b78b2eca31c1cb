// The Predict tab: any change to the case or the voting asks again, and every view follows.

import { featuresOf, formColumns, namesOf, otherNames, targetsOf } from "../dataset/schema.js";
import { plot } from "../plot/plot.js";
import { MOST_COLUMNS } from "../rows/cells.js";
import { sampleOf } from "../rows/fetching.js";
import { call, datasetPath } from "../shared/api.js";
import { coloursFor } from "../shared/colours.js";
import { alertFor, card, fill, h, markWaiting, muted, notes } from "../shared/dom.js";
import { latest } from "../shared/latest.js";
import { answerView, COVERAGE } from "./answer.js";
import { caseCard } from "./case.js";
import { decisionControls } from "./deciding.js";
import { neighbourTable } from "./neighbours.js";
import { ruleControls } from "./rules.js";
import { snippets } from "./snippets.js";
import { votingControls } from "./voting.js";

// The server calibrates once for each way of voting, so ask only where a slider comes to rest.
const REST_MILLISECONDS = 200;

/**
 * The views of a prediction. Like those of `similarRows`, they `fetch` an answer and `show` it, or
 * `fail`, and `arrange` themselves around the controls.
 */
function prediction({ dataset, signal }, rows, query) {
  const colours = coloursFor(dataset, rows);
  const answer = answerView(dataset, colours);
  const answerCard = card(`Predicted ${dataset.target}`, { class: "answer" }, answer.element);
  const voters = h("div", { class: "stack" });
  const columns = [...namesOf(targetsOf(dataset)), ...otherNames(dataset)];
  const code = snippets(otherNames(dataset).slice(0, MOST_COLUMNS));
  const map = plot(dataset, rows, colours, query, signal);
  const isRegression = dataset.task === "regression";
  let [request, resting] = [null, null];

  const calibrate = latest(async (asked) => {
    const json = { ...asked, novelty: true, coverage: isRegression ? COVERAGE : null };
    const certainty = await call("POST", "predict", { json, signal }).catch((error) => ({
      refusal: isRegression && error.message,
    }));
    if (asked === request) answer.showCertainty(certainty);
  });

  return {
    results: [answerCard, voters],
    fetch(instance, options) {
      clearTimeout(resting);
      request = { dataset: dataset.name, instances: [instance], ...options };
      code.show(request);
      return call("POST", "predict", { json: { ...request, neighbors: columns }, signal });
    },
    show(found, instance, options) {
      const [neighbours] = found.neighbors;
      answer.show(found);
      fill(voters, neighbourTable(dataset, neighbours, colours));
      map.show({ ...instance, [dataset.target]: found.predictions[0] }, neighbours, options);
      if (found.predictions[0] === null) answer.showCertainty({});
      else resting = setTimeout(calibrate, REST_MILLISECONDS, request);
    },
    fail(alert) {
      answer.fail(alert);
      fill(voters);
    },
    arrange: (voting, rules) =>
      h(
        "div",
        { class: "workbench" },
        query.element,
        h("div", { class: "verdict" }, answerCard, card("The vote", {}, voting)),
        map.element,
        card("Who voted", { class: "voters" }, rules, voters),
        code.element,
      ),
  };
}

/** For a dataset with no target. */
function similarRows({ dataset, signal }, _, query) {
  const list = h("div", { class: "stack" });
  const [path, columns] = [datasetPath(dataset.name, "/neighbors"), otherNames(dataset)];
  return {
    results: [list],
    fetch: (instance, options) =>
      call("POST", path, { json: { instances: [instance], columns, ...options }, signal }),
    show: (found) => fill(list, notes(found.notes), neighbourTable(dataset, found.neighbors[0])),
    fail: (alert) => fill(list, alert),
    arrange: (voting, rules) =>
      h(
        "div",
        { class: "workbench similar" },
        query.element,
        card("Similar rows", { class: "voters" }, voting, rules, list),
      ),
  };
}

export async function predictTab(context) {
  const { dataset, signal } = context;
  if (!dataset.rows) return muted("This dataset has no rows. Add some on the Rows tab.");
  const rows = await sampleOf(dataset, signal);
  const columns = formColumns(dataset, rows);
  const query = caseCard(context, columns, rows, ask);
  const view = (dataset.target ? prediction : similarRows)(context, rows, query);
  let [options, newest] = [context.options(), null];

  const answer = latest(async (instance, asked) => {
    try {
      view.show(await view.fetch(instance, asked), instance, asked);
      query.mark();
    } catch (error) {
      view.fail(alertFor(error));
      query.mark(error);
    }
    if (instance === newest) for (const result of view.results) markWaiting(result, false);
  });

  function ask() {
    const needed = [...namesOf(featuresOf(dataset)), ...Object.keys(options.match ?? {})];
    newest = query.narrowTo(new Set(needed));
    for (const result of view.results) markWaiting(result, true);
    answer(newest, options);
  }

  function choose(change) {
    context.choose(change);
    options = context.options();
    ask();
  }

  ask();
  return view.arrange(
    [votingControls(options, dataset, choose), decisionControls(options, dataset, rows, choose)],
    ruleControls(options, dataset, columns, choose),
  );
}
