// The page between choosing a file and storing it: pick the target, and settle what is ambiguous.

import { linkTo } from "../dataset/actions.js";
import { call } from "../shared/api.js";
import { confirmThat } from "../shared/dialogs.js";
import { alertFor, field, fill, h, muted, notes, table } from "../shared/dom.js";
import { transfer } from "../shared/files.js";
import { bytes, cell } from "../shared/format.js";
import { latest } from "../shared/latest.js";
import { forReading, readingOptions } from "./reading.js";
import { remedies } from "./remedies.js";
import { store } from "./store.js";

const HEAD_BYTES = 2 ** 20;
const LINE_BY_LINE = /\.(csv|tsv|txt|jsonl|ndjson)$/i;
let chosen = null;

export function startUpload(file, options = {}) {
  chosen = { file, options };
  location.hash = "#/new";
}

/** Sends only the first lines of a large text file, unless they cannot be read on their own. */
export async function fetchPreview(file, request) {
  if (file.size > HEAD_BYTES && LINE_BY_LINE.test(file.name)) {
    const head = new Uint8Array(await file.slice(0, HEAD_BYTES).arrayBuffer());
    const body = head.subarray(0, head.lastIndexOf(10) + 1);
    try {
      return await call("POST", "preview", { ...request, body });
    } catch (error) {
      if (error.status !== 422) throw error;
    }
  }
  return call("POST", "preview", { ...request, body: file });
}

function freeName(filename, taken) {
  const words = filename
    .replace(/\.[^.]*$/, "")
    .normalize()
    .match(/[\p{L}\p{N}_]+/gu) ?? ["table"];
  const stem = words.join("-").slice(0, 90);
  let name = stem;
  for (let copy = 2; taken.has(name); copy++) name = `${stem}-${copy}`;
  return name;
}

/** The first rows, with a radio button at the head of each column. */
function targetPicker({ columns, rows }, target, choose) {
  function pick(index) {
    for (const row of element.querySelectorAll("tr")) {
      [...row.cells].forEach((one, i) => one.classList.toggle("target", i === index));
    }
    element.querySelectorAll("input")[index].checked = true;
    choose(columns[index]);
  }
  const head = columns.map((name, i) =>
    h("label", {}, h("input", { type: "radio", name: "target", onchange: () => pick(i) }), name),
  );
  const cells = (row) => row.map((value, i) => h("td", { onclick: () => pick(i) }, cell(value)));
  const element = table("First rows", head, rows.map(cells));
  pick(columns.includes(target) ? columns.indexOf(target) : columns.length - 1);
  return element;
}

/** Null when no file was chosen, as after a reload. */
export const previewPage = (signal) => chosen && pageFor(chosen, signal);

async function pageFor({ file, options }, signal) {
  const { datasets } = await call("GET", "datasets", { signal });
  const name = h("input", {
    required: true,
    value: freeName(file.name, new Set(datasets.map((one) => one.name))),
  });
  const submit = h("button", { class: "primary", disabled: true }, "Upload");
  const sheet = h("div", { class: "preview" });
  const status = h("div", {});
  const reading = readingOptions((change) => preview({ ...options, ...change }));
  let columns = [];

  function adopt(next, then) {
    options = next;
    reading.show(options);
    const { element, onUpload } = transfer(then);
    fill(status, element);
    submit.disabled = true;
    return { signal, onUpload };
  }

  function refuse(error, retry) {
    const buttons = remedies(error.message, columns, options, retry);
    fill(status, alertFor(error, buttons));
    if (buttons.length) buttons[0].focus();
    else reading.offerFor(error.message);
  }

  function aim(target) {
    options = { ...options, target };
    submit.textContent = `Upload and predict ${target}`;
  }

  const preview = latest(async (next) => {
    const watching = adopt(next, "Reading the file…");
    try {
      const found = await fetchPreview(file, {
        query: { ...forReading(options), limit: 8 },
        ...watching,
      });
      columns = found.columns;
      fill(sheet, targetPicker(found, options.target, aim), notes(found.notes));
      sheet.querySelector("th.target").scrollIntoView({ block: "nearest" });
      fill(status);
      submit.disabled = false;
    } catch (error) {
      refuse(error, preview);
    }
  });

  async function upload(next, replace = false) {
    try {
      const watching = adopt(next, "Reading the columns and building the index…");
      const dataset = await store(name.value.trim(), file, options, { replace, ...watching });
      chosen = null;
      location.replace(linkTo(dataset.name, "columns"));
    } catch (error) {
      submit.disabled = false;
      if (error.status !== 409) return refuse(error, (fixed) => upload(fixed, replace));
      fill(status);
      const loss =
        "A dataset has this name already. Its rows and tuning would be lost. To keep it, cancel and choose another name.";
      if (await confirmThat(`Replace ${name.value}?`, loss, "Replace")) upload(options, true);
    }
  }

  function onsubmit(event) {
    event.preventDefault();
    upload(options);
  }

  preview(options);
  const element = h(
    "form",
    { class: "stack", onsubmit },
    h(
      "header",
      {},
      h("h1", { tabindex: -1 }, "Which column should be predicted?"),
      muted(
        `${file.name} · ${bytes(file.size)} · Pick the target. The other columns decide which rows are alike.`,
      ),
    ),
    h("div", { class: "card" }, sheet, reading.element),
    status,
    h(
      "div",
      { class: "actions" },
      field("Dataset name", name),
      submit,
      h("a", { class: "button", href: "#/" }, "Cancel"),
    ),
  );
  return { title: file.name, element };
}
