// Builds elements. A string always becomes a text node, so data is never read as markup.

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

/** A table that scrolls on its own, by keyboard too. */
export function table(label, head, rows) {
  const cell = (tag, content) =>
    content instanceof HTMLTableCellElement ? content : h(tag, {}, content);
  const line = (tag, cells) =>
    h(
      "tr",
      {},
      cells.map((content) => cell(tag, content)),
    );
  return h(
    "div",
    { class: "scrolls", tabindex: 0, role: "group", "aria-label": label },
    h(
      "table",
      {},
      h("thead", {}, line("th", head)),
      h(
        "tbody",
        {},
        rows.map((row) => line("td", row)),
      ),
    ),
  );
}

export const muted = (...text) => h("p", { class: "muted" }, text);
export const waiting = (text) => h("p", { class: "muted waiting", role: "status" }, text);
export const actions = (...buttons) => h("div", { class: "actions" }, buttons);

export function notes(items = []) {
  return (
    items.length > 0 &&
    h(
      "ul",
      { class: "notes" },
      items.map((item) => h("li", {}, item)),
    )
  );
}

/** What went wrong, with buttons that put it right. Cancelling is no error. */
export function alertFor(error, buttons = []) {
  if (error.name === "AbortError") return null;
  const message = h("p", {}, error.message);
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
