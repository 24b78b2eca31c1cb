// The Predict tab: any change to the query or the voting asks again, and every view follows.

import { featuresOf, sampleOf } from "../dataset/actions.js";
import { plot } from "../plot/plot.js";
import { call } from "../shared/api.js";
import { coloursFor } from "../shared/colours.js";
import { alertFor, card, fill, h, muted } from "../shared/dom.js";
import { latest } from "../shared/latest.js";
import { answerView, COVERAGE } from "./answer.js";
import { queryForm } from "./form.js";
import { neighbourTable, withRows } from "./neighbours.js";
import { snippets } from "./snippets.js";
import { votingControls } from "./voting.js";

// The server calibrates once for each way of voting, so ask only where a slider comes to rest.
const REST_MILLISECONDS = 200;

/** Where the form starts: the first row, with its measurements off the crowded middle. */
function opening(features, rows) {
  const isMeasured = ({ name, kind }) =>
    kind === "number" && new Set(rows.map((row) => row[name])).size > 20;
  const high = ({ name }) => {
    const values = rows
      .map((row) => row[name])
      .filter((value) => value !== null)
      .sort((a, b) => a - b);
    return [name, values[Math.floor(0.85 * values.length)]];
  };
  return { ...rows[0], ...Object.fromEntries(features.filter(isMeasured).map(high)) };
}

export async function predictTab(context) {
  const { dataset, signal } = context;
  if (!dataset.rows) return muted("This dataset has no rows. Append some to predict from it.");
  const rows = await sampleOf(dataset, signal);
  const features = featuresOf(dataset);
  const colours = coloursFor(dataset, rows);
  const answer = answerView(dataset, colours);
  const voters = h("div", {});
  const code = snippets();
  const form = queryForm(features, (next) => ask(next));
  const map = plot(dataset, rows, colours, form.set, signal);
  let [request, resting] = [null, null];

  const calibrate = latest(async (asked) => {
    const isRegression = dataset.task === "regression";
    const json = { ...asked, novelty: true, coverage: isRegression ? COVERAGE : null };
    const certainty = await call("POST", "predict", { json, signal }).catch((error) => ({
      refusal: isRegression && error.message,
    }));
    if (asked === request) answer.showCertainty(certainty);
  });

  const predict = latest(async (asked, voting) => {
    try {
      const found = await call("POST", "predict", { json: { ...asked, neighbors: true }, signal });
      const neighbours = await withRows(dataset.name, found.neighbors[0], signal);
      answer.show(found);
      fill(voters, neighbourTable(dataset, neighbours, colours));
      map.show(
        { ...asked.instances[0], [dataset.target]: found.predictions[0] },
        neighbours,
        voting,
      );
      clearTimeout(resting);
      resting = setTimeout(calibrate, REST_MILLISECONDS, asked);
    } catch (error) {
      answer.fail(alertFor(error));
      fill(voters);
    }
  });

  function ask(instance) {
    request = { dataset: dataset.name, instances: [instance], ...context.voting };
    code.show(request);
    predict(request, context.voting);
  }

  function vote(change) {
    context.voting = { ...context.voting, ...change };
    ask(request.instances[0]);
  }

  const shuffle = () => form.set(rows[Math.floor(Math.random() * rows.length)]);
  form.set(opening(features, rows));
  return h(
    "div",
    { class: "workbench" },
    card(
      "Your case",
      { class: "query" },
      form.element,
      h("button", { onclick: shuffle }, "Fill from a random row"),
    ),
    h(
      "div",
      { class: "verdict" },
      card(`Predicted ${dataset.target}`, { class: "answer" }, answer.element),
      card("The vote", {}, votingControls(context.voting, dataset.rows, vote)),
    ),
    map.element,
    card("Who voted", { class: "voters" }, voters),
    code.element,
  );
}
