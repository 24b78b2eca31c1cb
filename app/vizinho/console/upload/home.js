// The first page: add a table, or open one that is stored.

import { call } from "../shared/api.js";
import { deleteButton, linkTo } from "../dataset/actions.js";
import { alertFor, fill, h, muted } from "../shared/dom.js";
import { dropZone } from "../shared/files.js";
import { summary } from "../shared/format.js";
import { startUpload } from "./preview.js";

const EXAMPLES = [
  {
    file: "houses.csv",
    title: "House prices",
    about: "Predict a number from area, bedrooms and district.",
  },
  { file: "mail.csv", title: "Spam or not", about: "Predict a class, with its probability." },
  {
    file: "temperatures.csv",
    title: "Temperature map",
    about: "Two coordinates, so every prediction fits on one map.",
    options: { metric: "haversine" },
  },
];

export async function homePage() {
  const { datasets } = await call("GET", "datasets");
  const problem = h("div", {});

  async function tryExample({ file, options }) {
    try {
      const table = await call("GET", `static/examples/${file}`, { blob: true });
      startUpload(new File([table], file), options);
    } catch (error) {
      fill(problem, alertFor(error));
    }
  }

  const example = (one) =>
    h(
      "button",
      { class: "tile", onclick: () => tryExample(one) },
      h("strong", {}, one.title),
      h("span", {}, one.about),
    );

  function stored(dataset) {
    const about = [h("strong", {}, dataset.name), h("span", {}, dataset.error ?? summary(dataset))];
    if (!dataset.error) return h("a", { class: "tile", href: linkTo(dataset.name) }, about);
    const damaged = h(
      "div",
      { class: "tile" },
      about,
      deleteButton(dataset.name, problem, () => damaged.remove()),
    );
    return damaged;
  }

  const shelf = (title, tiles) =>
    h("section", {}, h("h2", {}, title), h("div", { class: "tiles" }, tiles));
  const element = h(
    "div",
    { class: "home" },
    h(
      "div",
      { class: "hero" },
      h(
        "div",
        {},
        h("h1", { tabindex: -1 }, "Ask the ", h("em", {}, "neighbours"), "."),
        muted(
          "Give vizinho a table of past cases. For any new case it finds the most similar rows, lets them vote, and shows you who said what.",
        ),
        dropZone("Drop a table here", startUpload),
      ),
      h("img", { src: "static/neighbours.svg", alt: "", width: 440, height: 300 }),
    ),
    problem,
    datasets.length > 0 && shelf("Your datasets", datasets.map(stored)),
    shelf("No table at hand? Try an example", EXAMPLES.map(example)),
  );
  return { title: "Datasets", element };
}
