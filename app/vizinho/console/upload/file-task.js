// A drop zone for a file that goes to a stored dataset: to be scored, tested or appended.

import { unless } from "../shared/api.js";
import { actions, alertFor, button, fill, h, muted } from "../shared/dom.js";
import { dropZone, progressBar } from "../shared/files.js";
import { superseding } from "../shared/latest.js";
import { fetchPreview } from "./reading.js";
import { choicesMade, remediesIn, remedyButtons } from "./remedies.js";

const WORKBOOK = /\.(xlsx|xlsm|xls|ods)$/i;

async function sheetsOf(file, signal) {
  if (!WORKBOOK.test(file.name)) return [];
  // A header is named so that a doubt about it does not hide the sheets.
  const found = await unless([422], fetchPreview(file, { query: { header: true }, signal }));
  return found?.sheets.length > 1 ? found.sheets : [];
}

/**
 * `send` gets the options for `call` and the file, and resolves to what is shown. A later file takes
 * the place of one that is under way, unless the task `writes`: then it has to wait.
 */
export function fileTask({ title, work, writes }, outer, send) {
  const nextSignal = superseding(outer);
  const result = h("div", { class: "stack", "aria-live": "polite" });
  const zone = dropZone(title, run);

  async function run(file, query = {}) {
    const signal = nextSignal();
    const again = (change) => run(file, { ...query, ...change });
    const { element, onUpload } = progressBar(work);
    fill(result, element);
    zone.inert = Boolean(writes);
    const offer = (names) =>
      actions(names.map((sheet) => button(`Use the sheet ${sheet}`, () => again({ sheet }))));
    let [others, shown] = [[], null];
    try {
      others = (await sheetsOf(file, signal)).filter((sheet) => sheet !== query.sheet);
      // Leaving the page must not leave it unknown whether a write happened.
      const request = { query, body: file, onUpload, signal: writes ? null : signal };
      // A write cannot be taken back, so its sheet is asked for before it, and not offered after.
      if (!writes) shown = [await send(request, file), choicesMade(query, again), offer(others)];
      else if (query.sheet || !others.length) shown = await send(request, file);
      else shown = [muted(`${file.name} has several sheets. Which has the rows?`), offer(others)];
    } catch (error) {
      const buttons = remedyButtons(remediesIn(error.message, [], query), again);
      shown = [alertFor(error, buttons), choicesMade(query, again), offer(others)];
    }
    if (signal.aborted) return;
    zone.inert = false;
    fill(result, shown);
  }
  return [zone, result];
}
