// Plotly charts in the page's theme.

import { alertFor, fill, h } from "./dom.js";

const CONFIG = { displayModeBar: false, doubleClick: false, showTips: false };
const redraws = new WeakMap();
let library = null;

/** Fetches Plotly on first use: it is large, and the first page needs no chart. */
function loadLibrary() {
  return (library ??= new Promise((resolve, reject) => {
    const onerror = () => {
      library = null;
      reject(new Error("The charting library could not be loaded."));
    };
    document.head.append(
      h("script", { src: "static/plotly/plotly.min.js", onload: resolve, onerror }),
    );
  }));
}

/** Plotly reads tags and entities in every text, so names and labels pass through here. */
export function plain(text) {
  return String(text).replace(/[&<>%]/g, (mark) => `&#${mark.charCodeAt(0)};`);
}

/** The marker for the one point that a chart is about. */
export const diamond = ({ query, ink }) => ({
  symbol: "diamond",
  size: 13,
  color: query,
  line: { color: ink, width: 2 },
});

function currentTheme() {
  const style = getComputedStyle(document.documentElement);
  const names = ["ink", "muted", "line", "card", "query", "sans"];
  return Object.fromEntries(names.map((name) => [name, style.getPropertyValue(`--${name}`)]));
}

function themed(layout, theme) {
  const axis = (own) => ({
    gridcolor: theme.line,
    zeroline: false,
    fixedrange: true,
    automargin: true,
    ticklabelstandoff: 6,
    ...own,
    title: { text: plain(own.title), standoff: 10 },
  });
  return {
    margin: { l: 44, r: 8, t: 8, b: 46 },
    paper_bgcolor: "rgba(0,0,0,0)",
    plot_bgcolor: "rgba(0,0,0,0)",
    font: { family: theme.sans, size: 12, color: theme.muted },
    hoverlabel: { bgcolor: theme.card, bordercolor: theme.line, font: { color: theme.ink } },
    showlegend: false,
    dragmode: false,
    ...layout,
    xaxis: axis(layout.xaxis),
    yaxis: axis(layout.yaxis),
  };
}

/** A chart. `draw` takes a function from the theme's colours to `{ data, layout }`. */
export function chart(attributes) {
  const element = h("div", { class: "chart", ...attributes });
  let figure = null;

  function redraw() {
    if (!window.Plotly) return;
    const { clientWidth: width, clientHeight: height } = element;
    if (!figure || !width) return;
    const theme = currentTheme();
    const { data, layout } = figure(theme);
    Plotly.react(element, data, { ...themed(layout, theme), width, height }, CONFIG);
  }

  redraws.set(element, redraw);
  new ResizeObserver(redraw).observe(element);
  return {
    element,
    draw(next) {
      figure = next;
      loadLibrary().then(redraw, (error) => fill(element, alertFor(error)));
    },
  };
}

matchMedia("(prefers-color-scheme: dark)").addEventListener("change", () => {
  for (const element of document.querySelectorAll(".chart")) redraws.get(element)();
});
