// The Rows tab: browse, search and delete rows, and correct the labels that look wrong.

import { namesOf, otherNames, targetsOf } from "../dataset/schema.js";
import { call, datasetPath } from "../shared/api.js";
import {
  actions,
  alertFor,
  button,
  card,
  done,
  fill,
  h,
  markWaiting,
  muted,
  notes,
  select,
  table,
} from "../shared/dom.js";
import { outcome, percent } from "../shared/format.js";
import { superseding } from "../shared/latest.js";
import { addingCard } from "./adding.js";
import { cellsOf, columnsLeftOut, MOST_COLUMNS } from "./cells.js";
import { browse, doubts, search } from "./listings.js";
import { correctLabel, deleteRows } from "./writing.js";

/** `doubted` is the target that the entries have a suggestion for, which `correct` is offered. */
function rowTable(dataset, entries, doubted, { mark, correct }) {
  const targets = new Set([...(doubted ? [doubted.name] : []), ...namesOf(targetsOf(dataset))]);
  const names = [...targets, ...otherNames(dataset)];
  const shown = names.slice(0, MOST_COLUMNS);
  const values = cellsOf(dataset, shown);
  const withDoubt = (cells, doubt) => (doubted ? cells.toSpliced(1, 0, ...doubt()) : cells);
  function line(entry) {
    const { id, row, suggested, disagreement } = entry;
    const onchange = ({ target }) => mark(id, target.checked);
    const tick = h("input", { type: "checkbox", "aria-label": `Select ${id}`, onchange });
    const doubt = () => [
      h("td", { class: "vote" }, outcome(doubted, suggested)),
      percent(disagreement),
      button("Correct", () => correct(entry), { class: "small", "aria-label": `Correct ${id}` }),
    ];
    return [h("label", { class: "row-id" }, tick, String(id)), ...withDoubt(values(row), doubt)];
  }
  const head = [dataset.id ?? "Row", ...withDoubt(shown, () => ["Neighbours say", "Doubt", ""])];
  return [table("Stored rows", head, entries.map(line)), h("small", {}, columnsLeftOut(names))];
}

export async function rowsTab(context) {
  const targets = targetsOf(context.dataset);
  const nextSignal = superseding(context.signal);
  const selected = new Set();
  let [offsets, page] = [[0], null];

  const [listing, status, caption] = [h("div", { class: "stack" }), h("div", {}), muted()];
  const searching = h("div", {});
  const views = targets.map(({ name }, i) => [i, `Rows with a doubtful ${name}`]);
  const view = select([["", "All rows"], ...views], "", {
    "aria-label": "Show",
    hidden: !targets.length,
    onchange: () => turnTo([0]),
  });
  const text = h("input", {
    type: "search",
    "aria-label": "Search",
    placeholder: "Search every column",
    oninput: () => turnTo([0]),
  });
  const earlier = button("Previous", () => turnTo(offsets.slice(0, -1)));
  const later = button("Next", () => turnTo([...offsets, page.next]));
  const remove = button("Delete selected", () =>
    report(deleteRows(context, page.version, [...selected])),
  );

  function mark(id, isSelected) {
    if (isSelected) selected.add(id);
    else selected.delete(id);
    remove.disabled = !selected.size;
  }

  function fetchPage(doubted, offset) {
    const [{ dataset }, wanted, signal] = [context, text.value.trim(), nextSignal()];
    if (doubted) return doubts(dataset, doubted.name, signal);
    if (!wanted) return browse(dataset, offset, signal);
    const stopping = new AbortController();
    const progress = h("span", {}, "Searching…");
    const stop = button("Stop", () => stopping.abort(), { class: "small" });
    fill(searching, muted(progress, " ", stop));
    const onProgress = (words) => fill(progress, words);
    return search(dataset, wanted, offset, { signal, stopped: stopping.signal, onProgress });
  }

  function turnTo(trail) {
    fill(status);
    load(trail);
  }

  /** `trail` has the offset of each page up to the one to show. */
  async function load(trail) {
    offsets = trail;
    const doubted = targets[view.value];
    text.hidden = Boolean(doubted);
    // Until the new page is here, these would act on the old one.
    remove.disabled = earlier.disabled = later.disabled = listing.inert = true;
    fill(searching);
    markWaiting(listing, true);
    try {
      page = await fetchPage(doubted, trail.at(-1));
      const correct = (entry) => report(correctLabel(context, page.version, doubted.name, entry));
      const rows =
        page.entries.length > 0 &&
        rowTable(context.dataset, page.entries, doubted, { mark, correct });
      fill(listing, rows, notes(page.notes));
    } catch (error) {
      if (error.name === "AbortError") return;
      page = {};
      fill(listing, alertFor(error));
    }
    selected.clear();
    fill(searching);
    fill(caption, page.caption);
    [earlier.disabled, later.disabled] = [offsets.length === 1, page.next == null];
    listing.inert = false;
    markWaiting(listing, false);
  }

  function changed(dataset) {
    context.changed(dataset, element);
    load(offsets);
  }

  /** Says how a write ended. After a refusal too, the rows are listed anew. */
  async function report(writing) {
    const said = await writing.then((words) => words && done(words), alertFor);
    fill(status, said);
    if (said?.role === "alert") said.scrollIntoView({ block: "nearest" });
    if (said)
      await call("GET", datasetPath(context.dataset.name)).then(changed, () => load(offsets));
  }

  load(offsets);
  const element = h(
    "div",
    { class: "with-side" },
    card(
      "Stored rows",
      { class: "rows" },
      actions(text, view, remove),
      status,
      searching,
      listing,
      h("div", { class: "actions pager" }, caption, earlier, later),
    ),
    await addingCard(context, changed),
  );
  return element;
}
