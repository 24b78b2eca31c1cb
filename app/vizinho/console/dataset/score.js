// Sends a file of new rows, and hands it back with a prediction for each.

import { call, datasetPath } from "../shared/api.js";
import { actions, alertFor, card, download, fill, h, muted, notes, table } from "../shared/dom.js";
import { dropZone, transfer } from "../shared/files.js";
import { bytes, cell, setting, shorten } from "../shared/format.js";
import { fetchPreview } from "../upload/preview.js";
import { remedies } from "../upload/remedies.js";
import { featuresOf } from "./actions.js";

export function scoreTab(context) {
  const { dataset, signal } = context;
  const result = h("div", { class: "stack", "aria-live": "polite" });

  async function score(file, reading = {}) {
    const { element, onUpload } = transfer("Predicting…");
    fill(result, element);
    const query = {
      ...reading,
      ...context.voting,
      probabilities: dataset.task === "classification",
    };
    try {
      let remarks;
      const onNotes = (items) => (remarks = notes(items));
      const request = { query, body: file, blob: true, signal, onUpload, onNotes };
      const blob = await call("POST", datasetPath(dataset.name, "/predict"), request);
      const scored = new File(
        [blob],
        file.name.replace(/\.gz$/i, "").replace(/(\.[^.]*)?$/, "-scored$1"),
      );
      const save = h(
        "button",
        { class: "primary", onclick: () => download(scored, scored.name) },
        `Download ${scored.name}`,
      );
      const about = muted(`${bytes(scored.size)} · ${setting(context.voting)}`);
      fill(result, actions(save, about), remarks);
      const { columns, rows } = await fetchPreview(scored, { signal });
      result.append(
        table(
          "First scored rows",
          columns,
          rows.map((row) => row.map(cell)),
        ),
      );
    } catch (error) {
      const alert = alertFor(
        error,
        remedies(error.message, [], reading, (next) => score(file, next)),
      );
      element.remove();
      if (alert) result.append(alert);
    }
  }

  const needed = shorten(
    featuresOf(dataset)
      .map(({ name }) => name)
      .join(", "),
    300,
  );
  return card(
    `Predict ${dataset.target} for a whole file`,
    {},
    muted(
      `It needs these columns: ${needed}. You get the same file back with a prediction in each row, made with the K and weighting of the Predict tab.`,
    ),
    dropZone("Drop new rows here", score),
    result,
  );
}
