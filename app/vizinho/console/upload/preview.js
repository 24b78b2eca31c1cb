// The page between choosing a file and storing it: pick the target, and settle what is ambiguous.

import { linkTo, unusedName } from "../dataset/actions.js";
import { call } from "../shared/api.js";
import {
  actions,
  alertFor,
  button,
  disclosure,
  done,
  field,
  fill,
  h,
  markWaiting,
  muted,
  notes,
  segments,
} from "../shared/dom.js";
import { progressBar } from "../shared/files.js";
import { bytes } from "../shared/format.js";
import { superseding } from "../shared/latest.js";
import { fetchPreview, forReading, readingOptions } from "./reading.js";
import { choicesMade, remediesIn, remedyButtons } from "./remedies.js";
import { nameFor, store } from "./store.js";
import { targetPicker } from "./targets.js";

const HOW_MANY = [
  ["one", "One column"],
  ["several", "Several"],
  ["none", "None: only find similar rows"],
];
/** The latest `file` and its `options`. Once it is stored, also the dataset's `name`. */
let chosen = null;

export const hasChosenFile = () => chosen !== null;

/** The upload that made this dataset, if this page sent it. */
export const uploadOf = (name) => (chosen?.name === name ? chosen : null);

export function startUpload(file, options = {}, name = null) {
  chosen = { file, options, name };
  location.hash = "#/new";
}

export async function previewPage(signal) {
  const { file } = chosen;
  const { datasets } = await call("GET", "datasets", { signal });
  const nextSignal = superseding(signal);
  let { options } = chosen;
  let how = options.task === "none" ? "none" : options.target?.length > 1 ? "several" : "one";
  let found = null;

  const name = h("input", {
    required: true,
    value: chosen.name ?? unusedName(nameFor(file.name), datasets),
  });
  const submit = h("button", { class: "primary" }, "Upload");
  const [sheets, choices, status] = [h("div", {}), h("div", {}), h("div", {})];
  const firstRows = h("div", { class: "preview" });
  const reading = readingOptions(preview);
  const howMany = segments("Predict", HOW_MANY, how, (next) => {
    how = next;
    preview({ task: how === "none" ? "none" : null });
  });
  const targets = disclosure("Predict several columns, or none", how !== "one", howMany);
  const settings = h(
    "div",
    { class: "card" },
    sheets,
    firstRows,
    choices,
    reading.element,
    targets,
  );
  const finish = actions(
    field("Dataset name", name),
    submit,
    h("a", { class: "button", href: "#/" }, "Cancel"),
  );

  function adopt(change) {
    options = { ...options, ...change };
    reading.show(options, found);
    fill(choices, choicesMade(options, preview));
  }

  function refuse(error, retry) {
    const buttons = remedyButtons(remediesIn(error.message, found?.columns ?? [], options), retry);
    fill(status, alertFor(error, buttons));
    if (buttons.length) buttons[0].focus();
    else reading.offerFor(error.message);
  }

  function aim(target) {
    options = { ...options, target };
    submit.textContent = target.length ? `Upload and predict ${target.join(", ")}` : "Upload";
    submit.disabled = !target.length && how !== "none";
  }

  function showPreview() {
    const all = found.sheets.map((sheet) => [sheet, sheet]);
    const open = (sheet) => preview({ sheet, skip: null, header: null });
    fill(sheets, all.length > 1 && segments("Sheet", all, found.sheet, open));
    fill(firstRows, targetPicker(found, how, options.target ?? [], aim), notes(found.notes));
    firstRows.querySelector("th.target")?.scrollIntoView({ block: "nearest" });
    reading.show(options, found);
  }

  async function preview(change) {
    adopt(change);
    const { element, onUpload } = progressBar("Reading the file…");
    const request = { query: { ...forReading(options), limit: 8 }, signal: nextSignal(), onUpload };
    fill(status, element);
    submit.disabled = firstRows.inert = true;
    markWaiting(firstRows, true);
    try {
      found = await fetchPreview(file, request);
      fill(status);
      showPreview();
      firstRows.inert = false;
      markWaiting(firstRows, false);
    } catch (error) {
      if (!request.signal.aborted) refuse(error, preview);
    }
  }

  async function upload(change) {
    adopt(change);
    const cancelling = new AbortController();
    const cancel = button("Cancel", () => {
      cancelling.abort();
      fill(status, progressBar("Cancelling…").element);
    });
    const { element, ...listeners } = progressBar(
      "Reading the columns and building the index…",
      cancel,
    );
    fill(status, element);
    settings.inert = finish.hidden = true;
    try {
      // Left to itself, the server would look for the target's name in other sheets and lines too.
      const previewed = { sheet: found.sheet, skip: found.skip, header: found.header };
      const watching = { ...listeners, signal: AbortSignal.any([signal, cancelling.signal]) };
      const dataset = await store(name.value.trim(), file, { ...options, ...previewed }, watching);
      if (!dataset) return fill(status, done("Cancelled. Nothing was stored."));
      if (signal.aborted) return;
      chosen = { file, options, name: dataset.name, wasCancelled: cancelling.signal.aborted };
      location.replace(linkTo(dataset.name, "columns"));
    } catch (error) {
      refuse(error, upload);
    } finally {
      settings.inert = finish.hidden = false;
    }
  }

  function onsubmit(event) {
    event.preventDefault();
    upload();
  }

  preview();
  const element = h(
    "div",
    { class: "stack" },
    h(
      "header",
      {},
      h("h1", { tabindex: -1 }, "Which column should be predicted?"),
      muted(
        `${file.name} · ${bytes(file.size)} · Pick the target. The other columns decide which rows are alike.`,
      ),
    ),
    settings,
    status,
    h("form", { onsubmit }, finish),
  );
  return { title: file.name, element };
}
