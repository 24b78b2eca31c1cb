// Stores a file as a dataset.

import { afterCancelling, call, datasetPath, findDataset, ifMatch, pairs } from "../shared/api.js";
import { confirmThat } from "../shared/dialogs.js";
import { count } from "../shared/format.js";

export function nameFor(filename) {
  const words = filename
    .replace(/\.[^.]*$/, "")
    .normalize()
    .match(/[\p{L}\p{N}_]+/gu) ?? ["table"];
  return words.join("-").slice(0, 90);
}

function confirmReplacing({ name, rows }) {
  const loss = `A dataset has this name already. Its ${count(rows, "row")} and any tuning would be lost. To keep it, cancel and choose another name.`;
  return confirmThat(`Replace ${name}?`, loss, "Replace");
}

/** Resolves to the stored dataset, or to null if the user declined or cancelled in time. */
export async function store(name, file, options, watching) {
  const earlier = await findDataset(name);
  if (earlier && !(await confirmReplacing(earlier))) return null;
  const body = new FormData();
  for (const pair of pairs({ ...options, name: earlier ? null : name })) body.append(...pair);
  body.append("file", file);
  const [method, path, headers] = earlier
    ? ["PUT", datasetPath(name), ifMatch(earlier.version)]
    : ["POST", "datasets", {}];
  try {
    return await call(method, path, { body, headers, ...watching });
  } catch (error) {
    if (error.name !== "AbortError") throw error;
    const left = await afterCancelling(name);
    return left?.version === earlier?.version ? null : left;
  }
}
