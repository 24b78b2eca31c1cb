// Builds elements. A string always becomes a text node, so data is never read as markup.

import { inPageWords } from "./words.js";

const present = (children) => children.flat(Infinity).filter((child) => child || child === 0);

/** An element. `on…` attributes are listeners; false and null ones are left out. */
export function h(tag, attributes, ...children) {
  const element = document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith("on")) element.addEventListener(name.slice(2), value);
    else if (name === "style") Object.assign(element.style, value);
    else if (value === true) element.setAttribute(name, "");
    else if (value !== false && value != null) element.setAttribute(name, value);
  }
  return fill(element, children);
}

export function fill(element, ...children) {
  element.replaceChildren(...present(children));
  return element;
}

let lastId = 0;
export const newId = () => `control-${++lastId}`;

export function field(label, control, hint) {
  control.id ||= newId();
  const caption = h("label", { for: control.id }, label);
  return h("div", { class: "field" }, caption, control, hint && h("small", {}, hint));
}

/** A range from `min` to `max`, with what `say` calls its value beside the label. */
export function slider(label, { hint, say, moved, ...range }) {
  const shown = h("span", { class: "reading", "aria-hidden": "true" });
  const input = h("input", { type: "range", ...range });
  const show = () => (input.ariaValueText = shown.textContent = say(input.valueAsNumber));
  input.addEventListener("input", () => {
    moved(input.valueAsNumber);
    show();
  });
  show();
  return field([label, shown], input, hint);
}

/** A select of `[value, label]` choices. */
export function select(choices, chosen, attributes = {}) {
  const option = ([value, label]) => h("option", { value, selected: value === chosen }, label);
  return h("select", attributes, choices.map(option));
}

/** A row of radio buttons for `[value, label]` choices. */
export function segments(legend, choices, chosen, choose) {
  const name = newId();
  const radio = (value) =>
    h("input", { type: "radio", name, checked: value === chosen, onchange: () => choose(value) });
  const labels = choices.map(([value, label]) => h("label", {}, radio(value), label));
  return h("fieldset", { class: "segments" }, h("legend", {}, legend), h("div", {}, labels));
}

export function card(title, attributes, ...children) {
  const heading = h("h2", { id: newId() }, title);
  const section = h("section", { "aria-labelledby": heading.id, ...attributes }, heading, children);
  section.classList.add("card");
  return section;
}

export const checkbox = (label, attributes) =>
  h("label", { class: "check" }, h("input", { type: "checkbox", ...attributes }), label);

export const button = (label, onclick, attributes = {}) =>
  h("button", { type: "button", onclick, ...attributes }, label);

export const disclosure = (title, isOpen, ...children) =>
  h("details", { open: isOpen }, h("summary", {}, title), h("div", { class: "stack" }, children));

/** Shows whether an element's content is about to be replaced. */
export function markWaiting(element, isWaiting) {
  element.ariaBusy = isWaiting ? "true" : null;
}

/** A table that scrolls on its own, by keyboard too. */
export function table(label, head, rows) {
  const cell = (tag, content) =>
    content instanceof HTMLTableCellElement ? content : h(tag, {}, content);
  const headings = head.map((content) => cell("th", content));
  function labelled(content, i) {
    const one = cell("td", content);
    // A phone stacks the cells of a row, each under its own heading.
    one.dataset.label = headings[i].textContent;
    return one;
  }
  const lines = rows.map((row) => h("tr", {}, row.map(labelled)));
  return h(
    "div",
    { class: "scrolls", tabindex: 0, role: "group", "aria-label": label },
    h("table", {}, h("thead", {}, h("tr", {}, headings)), h("tbody", {}, lines)),
  );
}

export const muted = (...text) => h("p", { class: "muted" }, text);
export const waiting = (text) => h("p", { class: "muted waiting", role: "status" }, text);
export const actions = (...buttons) => h("div", { class: "actions" }, buttons);

export const done = (...text) => h("p", { class: "done", role: "status" }, text);

/** The server's notes. `buttonsFor` gives what can be done about one. */
export function notes(items = [], buttonsFor = () => []) {
  const item = (note) => h("li", {}, inPageWords(note), buttonsFor(note));
  return items.length > 0 && h("ul", { class: "notes" }, items.map(item));
}

/** What went wrong, with buttons that put it right. Cancelling is no error. */
export function alertFor(error, buttons = []) {
  if (error.name === "AbortError") return null;
  const message = h("p", {}, inPageWords(error.message));
  return h(
    "div",
    { class: "alert", role: "alert" },
    message,
    buttons.length > 0 && actions(buttons),
  );
}

export function download(blob, filename) {
  const link = h("a", { href: URL.createObjectURL(blob), download: filename });
  link.click();
  URL.revokeObjectURL(link.href);
}
