// A drop zone for a file that goes to a stored dataset: to be scored, tested or appended.

import { unless } from "../shared/api.js";
import { actions, alertFor, button, fill, h } from "../shared/dom.js";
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
    let [sheets, shown] = [[], null];
    try {
      sheets = await sheetsOf(file, signal);
      // Leaving the page must not leave it unknown whether a write happened.
      const request = { query, body: file, onUpload, signal: writes ? null : signal };
      shown = [await send(request, file), !writes && choicesMade(query, again)];
    } catch (error) {
      const buttons = remedyButtons(remediesIn(error.message, [], query), again);
      shown = [alertFor(error, buttons), choicesMade(query, again)];
    }
    if (signal.aborted) return;
    zone.inert = false;
    const others = sheets.filter((sheet) => sheet !== query.sheet);
    fill(
      result,
      shown,
      actions(others.map((sheet) => button(`Use the sheet ${sheet}`, () => again({ sheet })))),
    );
  }
  return [zone, result];
}
