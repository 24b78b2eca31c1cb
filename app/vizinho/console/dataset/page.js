// A dataset's page: its heading and its tabs.

import { predictTab } from "../predict/tab.js";
import { qualityTab } from "../quality/tab.js";
import { call, datasetPath } from "../shared/api.js";
import { actions, alertFor, download, fill, h, muted, waiting } from "../shared/dom.js";
import { summary } from "../shared/format.js";
import { actionButton, deleteButton, linkTo } from "./actions.js";
import { columnsTab } from "./columns.js";
import { scoreTab } from "./score.js";

const TABS = new Map([
  ["predict", ["Predict", predictTab]],
  ["columns", ["Columns", columnsTab]],
  ["quality", ["Quality", qualityTab]],
  ["score", ["Score a file", scoreTab]],
]);

export async function datasetPage(name, signal) {
  // A tab stays alive while hidden, so a query survives a look elsewhere and tuning goes on.
  const panels = new Map();
  const about = muted();
  const problem = h("div", {});
  const body = h("div", {});
  const links = new Map(
    [...TABS].map(([tab, [label]]) => [tab, h("a", { href: linkTo(name, tab) }, label)]),
  );
  let shown = null;

  /** What the tabs share. `voting` is the Predict tab's choice of K, weighting and aggregator. */
  const context = {
    signal,
    /** Takes the dataset after a write, and starts every tab but `keep` afresh. */
    changed(dataset, keep) {
      const { k, weights, aggregator } = dataset.settings;
      context.dataset = dataset;
      context.voting = dataset.task === "regression" ? { k, weights, aggregator } : { k, weights };
      about.textContent = summary(dataset) + (dataset.tuned ? " · tuned" : "");
      for (const [tab, panel] of panels) {
        if (tab === keep) continue;
        panel.remove();
        panels.delete(tab);
      }
      if (shown) show(shown);
    },
  };

  async function build(panel, tab) {
    try {
      fill(panel, await tab(context));
    } catch (error) {
      fill(
        panel,
        alertFor(error, [h("button", { onclick: () => build(panel, tab) }, "Try again")]),
      );
    }
  }

  function show(tab) {
    // The other tabs are all about a target.
    const hasTarget = Boolean(context.dataset.target);
    shown = !hasTarget ? "columns" : TABS.has(tab) ? tab : "predict";
    if (!panels.has(shown)) {
      const panel = body.appendChild(h("div", {}, waiting("Loading…")));
      panels.set(shown, panel);
      build(panel, TABS.get(shown)[1]);
    }
    for (const [one, panel] of panels) panel.hidden = one !== shown;
    for (const [one, link] of links) {
      link.ariaCurrent = one === shown ? "page" : null;
      link.hidden = !hasTarget && one !== shown;
    }
  }

  async function exportRows() {
    const query = { format: "csv" };
    download(
      await call("GET", datasetPath(name, "/rows"), { query, blob: true, signal }),
      `${name}.csv`,
    );
  }

  context.changed(await call("GET", datasetPath(name), { signal }));
  const element = h(
    "div",
    { class: "stack" },
    h(
      "header",
      { class: "dataset-head" },
      h("div", {}, h("h1", { tabindex: -1 }, name), about),
      actions(
        actionButton("Export CSV", problem, exportRows),
        deleteButton(name, problem, () => location.assign("#/")),
      ),
      h("nav", { class: "tabs", "aria-label": "Dataset" }, [...links.values()]),
    ),
    problem,
    body,
  );
  return { title: name, element, show };
}
