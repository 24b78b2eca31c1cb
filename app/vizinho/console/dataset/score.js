// Sends a file of new rows, and hands it back with a prediction for each.

import { valueCell } from "../rows/cells.js";
import { call, datasetPath, unless } from "../shared/api.js";
import { actions, button, card, download, muted, notes, table } from "../shared/dom.js";
import { bytes, setting, shorten } from "../shared/format.js";
import { fileTask } from "../upload/file-task.js";
import { fetchPreview } from "../upload/reading.js";
import { featuresOf, namesOf, targetsOf } from "./schema.js";

export function scoreTab(context) {
  const { dataset } = context;
  const targets = targetsOf(dataset);

  async function score(request, file) {
    const options = context.options();
    const probabilities = targets.some(({ task }) => task === "classification");
    let remarks;
    const blob = await call("POST", datasetPath(dataset.name, "/predict"), {
      ...request,
      query: { ...request.query, ...options, probabilities },
      blob: true,
      onNotes: (items) => (remarks = notes(items)),
    });
    const name = file.name.replace(/\.gz$/i, "").replace(/(\.[^.]*)?$/, "-scored$1");
    const first = await unless(
      [413, 422],
      fetchPreview(new File([blob], name), { signal: request.signal }),
    );
    const save = button(`Download ${name}`, () => download(blob, name), { class: "primary" });
    return [
      actions(save, muted(`${bytes(blob.size)} · ${setting(options)}`)),
      remarks,
      first &&
        table(
          "First scored rows",
          first.columns,
          first.rows.map((row) => row.map((value) => valueCell(value))),
        ),
    ];
  }

  const needed = shorten(namesOf(featuresOf(dataset)).join(", "), 300);
  return card(
    `Predict ${namesOf(targets).join(", ")} for a whole file`,
    {},
    muted(
      `It needs these columns: ${needed}. You get the same file back with a prediction in each row, made as the Predict tab is set.`,
    ),
    fileTask({ title: "Drop new rows here", work: "Predicting…" }, context.signal, score),
  );
}
