// Stores a file as a dataset, and remembers it so that a guess can be corrected.

import { call, datasetPath, pairs } from "../shared/api.js";

const uploads = new Map();

/** Without `replace`, a name that is taken is refused. */
export async function store(name, file, options, { replace, ...watching }) {
  const body = new FormData();
  for (const pair of pairs({ ...options, name: replace ? null : name })) body.append(...pair);
  body.append("file", file);
  const [method, path] = replace ? ["PUT", datasetPath(name)] : ["POST", "datasets"];
  const dataset = await call(method, path, { body, ...watching });
  uploads.set(name, { file, options, version: dataset.version });
  return dataset;
}

/** The file and options behind a dataset, unless it was written to since or came from elsewhere. */
export function uploadOf({ name, version }) {
  const upload = uploads.get(name);
  return upload?.version === version ? upload : null;
}
