// The rows on two axes, with the query joined to its neighbours.

import { featuresOf } from "../dataset/schema.js";
import { chart } from "../shared/chart.js";
import { card, checkbox, field, fill, h, muted, select } from "../shared/dom.js";
import { count } from "../shared/format.js";
import { latest } from "../shared/latest.js";
import { axesOf, openingPair } from "./axes.js";
import { regionsFigure, rowsFigure, voteFigure } from "./figure.js";
import { projection } from "./projection.js";
import { fetchRegions } from "./regions.js";
import { steer } from "./steering.js";
import { viewOf } from "./view.js";

const PROJECTION = "projection";

/** `query.values` gives the case; `query.move` gets it moved, and `query.pick` a row in its place. */
export function plot(dataset, rows, colours, query, signal) {
  const features = featuresOf(dataset);
  const axes = axesOf(dataset, rows);
  const isPlane = axes.length === 3 && features.every(({ kind }) => kind !== "text");
  const state = { dataset, rows, colours, view: null, query: null, neighbours: [] };
  let [projected, voting, painted] = [null, null, null];

  const [shading, dots, vote] = ["regions", "rows", "vote"].map((layer) =>
    chart({ "data-layer": layer, "aria-hidden": "true" }),
  );
  const label = "Plot of the rows. The arrow keys move your case.";
  const canvas = h(
    "div",
    { class: "layers", tabindex: 0, role: "application", "aria-label": label },
    shading.element,
    dots.element,
    vote.element,
  );
  const caption = muted();
  const choices = axes.map(({ label }, i) => [String(i), label]);
  const [x, y] = openingPair(axes, rows)?.map((axis) => String(axes.indexOf(axis))) ?? [
    PROJECTION,
    "0",
  ];
  const across = select([[PROJECTION, "Projection"], ...choices], x, { onchange: reframe });
  const up = select(choices, y, { onchange: reframe });
  const upField = field("Up", up);
  const zoomField = checkbox("Zoom in", { onchange: reframe });
  const zoom = zoomField.control;

  function chosenAxes() {
    if (across.value === PROJECTION) return (projected ??= projection(features, rows));
    return [axes[across.value], axes[up.value]];
  }

  // Under a rule, the prediction may depend on a column that is on neither axis.
  const hasRegions = ({ axes: [a, b] }) =>
    isPlane && !voting.match && a !== b && a.write && !a.isTarget && !b.isTarget;

  const paint = latest(async (view, asked) => {
    try {
      const regions = await fetchRegions(dataset.name, view, asked, signal);
      if (view !== state.view || !hasRegions(view)) return;
      shading.draw(() => regionsFigure(state, view, regions));
      shading.element.hidden = false;
    } catch (error) {
      shading.element.hidden = true;
      caption.textContent = `The regions could not be drawn: ${error.message}`;
    }
  });

  function explain({ axes: [first] }) {
    const sentences = [
      first.write
        ? "Click, or use the arrow keys, to move your case."
        : "Click a row to make it your case.",
      hasRegions(state.view) && "The shading is the prediction at each spot.",
      !isPlane &&
        axes.length !== 2 &&
        "Neighbours are near in all columns, so some may look far here.",
      rows.length < dataset.rows &&
        `Showing a sample of ${count(rows.length, "row")}; any row can vote.`,
      state.view.axes.some((axis) => axis.read(state.query) === null) &&
        "Your case has no value on one of these axes.",
    ];
    fill(caption, sentences.filter(Boolean).join(" "));
  }

  function refresh() {
    const near = [state.query, ...state.neighbours.map(({ row }) => row)];
    if (zoom.checked) state.view = viewOf(chosenAxes(), near, true);
    else if (!state.view || !near.every(state.view.holds))
      state.view = viewOf(chosenAxes(), [...rows, ...near]);
    const { view } = state;
    explain(view);
    vote.draw((theme) => voteFigure(state, theme));
    if (painted?.view !== view) dots.draw(() => rowsFigure(state));
    if (painted?.view !== view || !hasRegions(view)) shading.element.hidden = true;
    if (hasRegions(view) && (painted?.view !== view || painted.voting !== voting))
      paint(view, voting);
    painted = { view, voting };
  }

  function reframe() {
    upField.hidden = across.value === PROJECTION;
    state.view = null;
    if (state.query) refresh();
  }

  const aim = (row) => (state.view.axes[0].write ? query.move(row) : query.pick(row));
  steer(canvas, {
    click: (shares) => state.view && aim(state.view.clicked(query.values(), shares, rows)),
    step: (i, sign) => state.view && aim(state.view.stepped(query.values(), i, sign, rows)),
    // A zoomed view follows the query, so it would slide away under a drag.
    canDrag: () => !zoom.checked,
  });
  reframe();

  const key = (shape, label) => h("span", {}, h("span", { class: `swatch ${shape}` }), label);
  return {
    element: card(
      "The neighbourhood",
      { class: "map" },
      h("div", { class: "actions" }, field("Across", across), upField, zoomField),
      canvas,
      h(
        "div",
        { class: "legend" },
        key("case", "Your case"),
        key("voter", "Voted"),
        colours.legend,
      ),
      caption,
    ),
    /** `answered` is the instance with its prediction as the target. */
    show(answered, neighbours, asked) {
      Object.assign(state, { query: answered, neighbours });
      voting = asked;
      refresh();
    },
  };
}
