// The plot as three stacked Plotly figures: regions, rows and the vote. Plotly redraws every point of
// a figure on any change, so apart from the others a move of the query redraws only a few.

import { diamond, plain } from "../shared/chart.js";
import { outcome, shorten } from "../shared/format.js";

const JITTER = 0.5;
const GOLDEN_STEPS = [0.7548776662, 0.569840291];

const place = (axis, value) => (value === null || !axis.place ? value : axis.place(value));

/** `x` and `y` for rows. With `isSpread`, the rows of one category do not hide each other. */
function coordinates(axes, rows, isSpread) {
  const [x, y] = axes.map((axis, i) =>
    rows.map((row, n) => {
      const value = row && axis.read(row);
      const jitter = isSpread && axis.isCategory ? (((n * GOLDEN_STEPS[i]) % 1) - 0.5) * JITTER : 0;
      return value === null ? null : place(axis, value + jitter);
    }),
  );
  return { x, y };
}

/** Every figure has the same axes, so that they line up, but only one shows them. */
function layoutOf({ axes, ranges }, showsAxes) {
  const [xaxis, yaxis] = axes.map((axis, i) => ({
    type: "linear",
    title: shorten(axis.label, 50),
    range: ranges[i].map((value) => place(axis, value)),
    ...axis.layout,
    ...(showsAxes || { color: "rgba(0,0,0,0)", showgrid: false, ticks: "" }),
  }));
  return { xaxis, yaxis, hovermode: showsAxes && "closest" };
}

function coloured(rows, { target }, colours) {
  return {
    color: rows.map((row) => colours.level(row[target])),
    colorscale: colours.scale,
    cmin: colours.low,
    cmax: colours.high,
  };
}

export function regionsFigure({ dataset, colours }, view, { xs, ys, grid }) {
  const regions = {
    name: "regions",
    type: "heatmap",
    x: xs.map((value) => place(view.axes[0], value)),
    y: ys.map((value) => place(view.axes[1], value)),
    z: grid.map((line) => line.map((one) => (one === null ? null : colours.level(one)))),
    colorscale: colours.scale,
    zmin: colours.low,
    zmax: colours.high,
    zsmooth: dataset.task === "regression" && "fast",
    opacity: 0.3,
    showscale: false,
  };
  return { data: [regions], layout: layoutOf(view, false) };
}

export function rowsFigure({ dataset, colours, view, rows }) {
  const describe = (row) => `${dataset.target}: ${outcome(dataset, row[dataset.target])}`;
  const size = rows.length > 500 ? 5.5 : 8;
  const dots = {
    name: "rows",
    mode: "markers",
    ...coordinates(view.axes, rows, true),
    text: rows.map((row) => plain(shorten(describe(row), 80))),
    hoverinfo: "text",
    marker: { ...coloured(rows, dataset, colours), size, opacity: 0.6 },
  };
  return { data: [dots], layout: layoutOf(view, true) };
}

export function voteFigure({ dataset, colours, view, query, neighbours }, theme) {
  const voters = neighbours.map(({ row }) => row);
  const heaviest = Math.max(...neighbours.map(({ weight }) => weight));
  const ends = voters.flatMap((row) => [query, row, null]);
  const data = [
    {
      name: "links",
      mode: "lines",
      ...coordinates(view.axes, ends),
      line: { color: theme.ink, width: 1.2 },
      opacity: 0.7,
    },
    {
      name: "neighbours",
      mode: "markers",
      ...coordinates(view.axes, voters),
      marker: {
        ...coloured(voters, dataset, colours),
        size: neighbours.map(
          ({ weight }) => 6 + 6 * Math.sqrt(Math.max(weight, 0) / heaviest || 0),
        ),
        opacity: 1,
        line: { color: theme.ink, width: 1.5 },
      },
    },
    { name: "query", mode: "markers", ...coordinates(view.axes, [query]), marker: diamond(theme) },
  ];
  return { data, layout: layoutOf(view, false) };
}
