// The decision regions: the server's prediction at every cell of a grid over the view.

import { call } from "../shared/api.js";

const CELLS = [120, 80];

const centres = (cells) => Array.from({ length: cells }, (_, i) => (i + 0.5) / cells);

export async function fetchRegions(dataset, view, voting, signal) {
  const [across, up] = CELLS.map(centres);
  const xs = across.map((share) => view.pointAt([share, 0])[0]);
  const ys = up.map((share) => view.pointAt([0, share])[1]);
  const instances = ys.flatMap((y) => xs.map((x) => view.exactlyAt([x, y])));
  const json = { dataset, instances, probabilities: false, ...voting };
  const { predictions } = await call("POST", "predict", { json, signal });
  return {
    xs,
    ys,
    grid: ys.map((_, row) => predictions.slice(row * xs.length, (row + 1) * xs.length)),
  };
}
