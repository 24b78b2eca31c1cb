// The Rows tab: browse, search and delete rows, and see whose labels look wrong.

import { actionButton } from "../dataset/actions.js";
import { namesOf, otherNames, targetsOf } from "../dataset/schema.js";
import { call, datasetPath, ifMatch, unless } from "../shared/api.js";
import { confirmThat } from "../shared/dialogs.js";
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
import { count, outcome, percent } from "../shared/format.js";
import { superseding } from "../shared/latest.js";
import { addingCard } from "./adding.js";
import { cellsOf, columnsLeftOut, MOST_COLUMNS } from "./cells.js";
import { browse, doubts, search } from "./listings.js";

/** `doubted` is the target that the entries have a suggestion for. `mark` gets each tick. */
function rowTable(dataset, entries, doubted, mark) {
  const targets = new Set([...(doubted ? [doubted.name] : []), ...namesOf(targetsOf(dataset))]);
  const names = [...targets, ...otherNames(dataset)];
  const shown = names.slice(0, MOST_COLUMNS);
  const values = cellsOf(dataset, shown);
  const withDoubt = (cells, doubt) => (doubted ? cells.toSpliced(1, 0, ...doubt()) : cells);
  function line({ id, row, suggested, disagreement }) {
    const onchange = ({ target }) => mark(id, target.checked);
    const tick = h("input", { type: "checkbox", "aria-label": `Select ${id}`, onchange });
    const doubt = () => [
      h("td", { class: "vote" }, outcome(doubted, suggested)),
      percent(disagreement),
    ];
    return [h("label", { class: "row-id" }, tick, String(id)), ...withDoubt(values(row), doubt)];
  }
  const head = [dataset.id ?? "Row", ...withDoubt(shown, () => ["Neighbours say", "Doubt"])];
  return [table("Stored rows", head, entries.map(line)), h("small", {}, columnsLeftOut(names))];
}

export async function rowsTab(context) {
  const targets = targetsOf(context.dataset);
  const nextSignal = superseding(context.signal);
  const selected = new Set();
  let [offsets, page] = [[0], null];

  const [listing, status, caption] = [h("div", { class: "stack" }), h("div", {}), muted()];
  const views = targets.map(({ name }, i) => [i, `Rows with a doubtful ${name}`]);
  const view = select([["", "All rows"], ...views], "", {
    "aria-label": "Show",
    hidden: !targets.length,
    onchange: () => load([0]),
  });
  const text = h("input", {
    type: "search",
    "aria-label": "Search",
    placeholder: "Search every column",
    oninput: () => load([0]),
  });
  const earlier = button("Previous", () => load(offsets.slice(0, -1)));
  const later = button("Next", () => load([...offsets, page.next]));
  const remove = actionButton("Delete selected", status, deleteSelected);

  function mark(id, isSelected) {
    if (isSelected) selected.add(id);
    else selected.delete(id);
    remove.disabled = !selected.size;
  }

  function fetchPage(doubted, offset) {
    const [{ dataset }, wanted, signal] = [context, text.value.trim(), nextSignal()];
    if (doubted) return doubts(dataset, doubted.name, signal);
    if (!wanted) return browse(dataset, offset, signal);
    return search(dataset, wanted, offset, signal, (progress) => fill(caption, progress));
  }

  /** `trail` has the offset of each page up to the one to show. */
  async function load(trail) {
    const doubted = targets[view.value];
    text.hidden = Boolean(doubted);
    remove.disabled = listing.inert = true;
    markWaiting(listing, true);
    try {
      [offsets, page] = [trail, await fetchPage(doubted, trail.at(-1))];
      if (!page.entries.length && trail.length > 1) return load(trail.slice(0, -1));
      const rows =
        page.entries.length > 0 && rowTable(context.dataset, page.entries, doubted, mark);
      fill(listing, rows, notes(page.notes));
    } catch (error) {
      if (error.name === "AbortError") return;
      page = {};
      fill(listing, alertFor(error));
    }
    selected.clear();
    fill(caption, page.caption);
    [earlier.disabled, later.disabled] = [offsets.length === 1, !page.next];
    listing.inert = false;
    markWaiting(listing, false);
  }

  function changed(dataset) {
    context.changed(dataset, element);
    load(offsets);
  }

  async function deleteSelected() {
    const request = { query: { id: [...selected], by: "row" }, headers: ifMatch(page.version) };
    if (
      !(await confirmThat(
        `Delete ${count(selected.size, "row")}?`,
        "This cannot be undone.",
        "Delete",
      ))
    )
      return;
    const path = datasetPath(context.dataset.name);
    // After another upload, the same ids would name other rows.
    const written = await unless([412], call("DELETE", `${path}/rows`, request));
    changed(await call("GET", path));
    if (!written)
      throw new Error(
        "The dataset was changed from elsewhere, so nothing was deleted. Here are its rows now.",
      );
    fill(status, done(`Deleted ${count(written.deleted, "row")}.`));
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
      listing,
      h("div", { class: "actions pager" }, caption, earlier, later),
    ),
    await addingCard(context, changed),
  );
  return element;
}
