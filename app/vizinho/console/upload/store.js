// Stores a file as a dataset.

import { call, datasetPath, pairs } from "../shared/api.js";

/** Without `replace`, a name that is taken is refused. */
export function store(name, file, options, { replace, ...watching }) {
  const body = new FormData();
  for (const pair of pairs({ ...options, name: replace ? null : name })) body.append(...pair);
  body.append("file", file);
  const [method, path] = replace ? ["PUT", datasetPath(name)] : ["POST", "datasets"];
  return call(method, path, { body, ...watching });
}
