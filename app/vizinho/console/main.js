// Shows the page that the address names: #/, #/new or #/datasets/NAME/TAB.

import { datasetPage } from "./dataset/page.js";
import { alertFor, button, h } from "./shared/dom.js";
import { homePage } from "./upload/home.js";
import { hasChosenFile, previewPage } from "./upload/preview.js";

const main = document.querySelector("main");
let current = null;

function open(section, name, signal) {
  if (section === "datasets" && name) return datasetPage(decodeURIComponent(name), signal);
  return section === "new" ? previewPage(signal) : homePage();
}

async function route() {
  const [, section, name, tab] = location.hash.split("/");
  // A reload forgets the file.
  if (section === "new" && !hasChosenFile()) return location.replace("#/");
  const address = `${section}/${name}`;
  if (current?.address === address) return current.page?.show?.(tab);

  current?.leaving.abort();
  const visit = (current = { address, leaving: new AbortController() });
  try {
    visit.page = await open(section, name, visit.leaving.signal);
  } catch (error) {
    const back = h("a", { class: "button", href: "#/" }, "See all datasets");
    const retry = button("Try again", () => location.reload());
    visit.page = { title: "Error", element: alertFor(error, [retry, back]) };
  }
  if (visit !== current) return;
  document.title = `${visit.page.title} · vizinho`;
  main.replaceChildren(visit.page.element);
  visit.page.show?.(location.hash.split("/")[3]);
  main.querySelector("h1")?.focus();
  scrollTo(0, 0);
}

addEventListener("hashchange", route);
// A file dropped beside a drop zone would otherwise take the console's place in the tab.
for (const type of ["dragover", "drop"]) {
  addEventListener(type, (event) => {
    if (event.dataTransfer.types.includes("Files")) event.preventDefault();
  });
}
route();
