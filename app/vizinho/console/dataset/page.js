// A dataset's page: its heading and its tabs.

import { predictTab } from "../predict/tab.js";
import { publishTab } from "../publish/tab.js";
import { qualityTab } from "../quality/tab.js";
import { rowsTab } from "../rows/tab.js";
import { call, datasetPath } from "../shared/api.js";
import { actions, alertFor, button, download, fill, h, muted, waiting } from "../shared/dom.js";
import { summary } from "../shared/format.js";
import { actionButton, deleteButton, linkTo } from "./actions.js";
import { columnsTab } from "./columns.js";
import { datasetContext } from "./context.js";
import { scoreTab } from "./score.js";

/** Each tab's label, its label for a dataset with no target if it has such a use, and its content. */
const TABS = new Map([
  ["predict", ["Predict", "Similar rows", predictTab]],
  ["rows", ["Rows", "Rows", rowsTab]],
  ["columns", ["Columns", "Columns", columnsTab]],
  ["quality", ["Quality", null, qualityTab]],
  ["score", ["Score a file", null, scoreTab]],
  ["publish", ["Publish", "Copy", publishTab]],
]);

export async function datasetPage(name, signal) {
  // A tab stays alive while hidden, so a search survives a look elsewhere and tuning goes on.
  const panels = new Map();
  const about = muted();
  const problem = h("div", {});
  const body = h("div", {});
  const links = new Map([...TABS.keys()].map((tab) => [tab, h("a", { href: linkTo(name, tab) })]));
  const context = datasetContext(await call("GET", datasetPath(name), { signal }), signal, restart);
  let shown = null;

  /** Starts every tab afresh, but for the one that holds the element `keep`. */
  function restart(keep = null) {
    for (const [tab, panel] of panels) {
      if (panel.contains(keep)) continue;
      panel.remove();
      panels.delete(tab);
    }
    show(shown);
  }

  async function build(panel, tab) {
    try {
      fill(panel, await tab(context));
    } catch (error) {
      fill(panel, alertFor(error, [button("Try again", () => build(panel, tab))]));
    }
  }

  function show(tab) {
    const { dataset } = context;
    const labelOf = (one) => TABS.get(one)?.[dataset.target ? 0 : 1];
    const states = [dataset.tuned && "tuned", dataset.settings.public && "published"];
    about.textContent = [summary(dataset), ...states].filter(Boolean).join(" · ");
    shown = labelOf(tab) ? tab : "predict";
    if (!panels.has(shown)) {
      const panel = body.appendChild(h("div", {}, waiting("Loading…")));
      panels.set(shown, panel);
      build(panel, TABS.get(shown)[2]);
    }
    for (const [one, panel] of panels) panel.hidden = one !== shown;
    for (const [one, link] of links) {
      link.ariaCurrent = one === shown ? "page" : null;
      link.textContent = labelOf(one);
      link.hidden = !labelOf(one);
    }
  }

  async function exportRows() {
    const query = { format: "csv" };
    download(
      await call("GET", datasetPath(name, "/rows"), { query, blob: true, signal }),
      `${name}.csv`,
    );
  }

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
