// The plot as Plotly traces, from the back to the front: regions, rows, links, neighbours, query.

import { plain } from "../shared/chart.js";
import { outcome, percent, shorten } from "../shared/format.js";

const JITTER = 0.5;
const GOLDEN_STEPS = [0.7548776662, 0.5698402910];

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

function regionTrace({ view, xs, ys, grid }, colours, isSmooth) {
  return {
    name: "regions",
    type: "heatmap",
    x: xs.map((value) => place(view.axes[0], value)),
    y: ys.map((value) => place(view.axes[1], value)),
    z: grid.map((line) => line.map(colours.level)),
    colorscale: colours.scale,
    zmin: colours.low,
    zmax: colours.high,
    zsmooth: isSmooth && "fast",
    opacity: 0.3,
    showscale: false,
    hoverinfo: "skip",
  };
}

export function figure({ dataset, rows, colours, view, query, neighbours, regions }, theme) {
  const { axes, ranges } = view;
  const describe = (row) => plain(shorten(`${dataset.target}: ${outcome(dataset, row[dataset.target])}`, 80));
  const coloured = (some) => ({
    color: some.map((row) => colours.level(row[dataset.target])),
    colorscale: colours.scale,
    cmin: colours.low,
    cmax: colours.high,
  });
  const dots = { type: "scatter", mode: "markers", hoverinfo: "text" };
  const voters = neighbours.map(({ row }) => row);
  const heaviest = Math.max(...neighbours.map(({ weight }) => weight));
  const data = [
    regions?.view === view && regionTrace(regions, colours, dataset.task === "regression"),
    {
      ...dots,
      name: "rows",
      ...coordinates(axes, rows, true),
      text: rows.map(describe),
      marker: { ...coloured(rows), size: rows.length > 500 ? 5.5 : 8, opacity: 0.6, line: { width: 0 } },
    },
    {
      name: "links",
      mode: "lines",
      ...coordinates(axes, voters.flatMap((row) => [query, row, null])),
      line: { color: theme.ink, width: 1.2 },
      opacity: 0.65,
      hoverinfo: "skip",
    },
    {
      ...dots,
      name: "neighbours",
      ...coordinates(axes, voters),
      text: neighbours.map(({ row, weight }) => `${describe(row)}<br>weight ${percent(weight)}`),
      marker: {
        ...coloured(voters),
        size: neighbours.map(({ weight }) => 7 + 6 * Math.sqrt(weight / heaviest)),
        opacity: 1,
        line: { color: theme.ink, width: 1.5 },
      },
    },
    {
      ...dots,
      name: "query",
      ...coordinates(axes, [query]),
      text: [`Your case<br>${describe(query)}`],
      marker: { symbol: "diamond", size: 14, color: theme.query, line: { color: theme.ink, width: 2 } },
    },
  ];
  const [xaxis, yaxis] = axes.map((axis, i) => ({
    type: "linear",
    title: shorten(axis.label, 50),
    range: ranges[i].map((value) => place(axis, value)),
    ...axis.layout,
  }));
  return { data: data.filter(Boolean), layout: { xaxis, yaxis, hovermode: "closest" } };
}
