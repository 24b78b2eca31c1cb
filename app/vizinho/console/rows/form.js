// A row as a form, with one control for each column.

import { MOST_DESCRIBED } from "../dataset/schema.js";
import { field, h, newId, select } from "../shared/dom.js";
import { cell } from "../shared/format.js";
import { pagesOf } from "./fetching.js";

const LONGEST_MENU = 30;
// Past these, a value is no longer suggested, though it can still be typed.
const [MOST_SUGGESTED, MOST_SEARCHED_ROWS] = [10_000, 200_000];

// A browser's own number and date inputs drop what they cannot read, such as a decimal comma. These
// are text, and the server reads what is typed as it reads a cell, or says why it cannot.
const textInput = () => h("input", { placeholder: "missing", autocomplete: "off" });

/** A number where that loses nothing. `1,234` could have thousands, and `007` may be a code. */
export function numberOrText(text) {
  const isPlain = /^[-+]?\d*([.,]\d+|\d)(e[-+]?\d+)?$/i.test(text) && !/^0\d|,\d{3}$/.test(text);
  const value = Number(text.replace(",", "."));
  return isPlain && Math.abs(value) <= Number.MAX_SAFE_INTEGER ? value : text;
}

function numberControl({ unit }) {
  // Times of day and durations are stored as seconds.
  const hint = unit === "s" ? "in seconds, or as 18:30 or 1h 25m" : unit && `in ${unit}`;
  return { element: textInput(), parse: numberOrText, hint };
}

const dateControl = () => ({
  element: textInput(),
  hint: "as 2024-03-31, with any time",
});

function menuControl(values) {
  const element = select([...values.map((value) => [value, value]), ["", "(missing)"]]);
  function show(value) {
    const text = String(value);
    // A stored row may spell a value in another way.
    if (![...element.options].some((option) => option.value === text))
      element.add(new Option(text, text));
    return text;
  }
  return { element, show };
}

function categoryControl({ name, values, isOpen }, { dataset, signal }) {
  if (values.length <= LONGEST_MENU && !isOpen) return menuControl(values);
  const [element, list, known] = [textInput(), h("datalist", { id: newId() }), new Set()];
  function suggest(value) {
    if (value === null || known.has(String(value)) || known.size === MOST_SUGGESTED) return;
    known.add(String(value));
    list.append(h("option", { value: String(value) }));
  }
  async function suggestTheRest() {
    for await (const { rows, offset } of pagesOf(dataset, 0, signal)) {
      for (const row of rows) suggest(row[name]);
      if (known.size === MOST_SUGGESTED || offset >= MOST_SEARCHED_ROWS) break;
    }
  }
  values.forEach(suggest);
  element.setAttribute("list", list.id);
  if (values.length >= MOST_DESCRIBED)
    element.addEventListener("focus", () => suggestTheRest().catch(() => {}), { once: true });
  return { element, list, show: String };
}

function textControl() {
  return { element: h("textarea", { rows: 4, placeholder: "missing" }), show: String };
}

function vectorControl({ size }) {
  return {
    element: h("textarea", { rows: 4 }),
    hint: `${size} numbers, with commas between them`,
    parse: (text) => text.match(/[^\s,[\]]+/g)?.map(numberOrText) ?? null,
    show: (value) => value.join(", "),
  };
}

const CONTROLS = {
  number: numberControl,
  date: dateControl,
  category: categoryControl,
  text: textControl,
  vector: vectorControl,
};

/** `edited` is called after each edit. A blank is a missing value. */
export function rowForm(context, columns, edited = () => {}) {
  const values = new Map(columns.map(({ name }) => [name, null]));
  const controls = columns.map((column) => {
    const { name } = column;
    const {
      element,
      list,
      hint,
      parse = String,
      show = cell,
    } = CONTROLS[column.kind](column, context);
    element.addEventListener("input", () => {
      const text = element.value.trim();
      values.set(name, text ? parse(text) : null);
      edited();
    });
    const box = field(name, element, hint);
    if (list) box.append(list);
    return { name, element, show, box };
  });
  return {
    element: h(
      "div",
      { class: "row-fields" },
      controls.map(({ box }) => box),
    ),
    values: () => Object.fromEntries(values),
    /** Fills the form from a row, which may have other columns. */
    set(row) {
      const given = new Map(Object.entries(row));
      for (const { name, element, show } of controls) {
        const value = given.get(name) ?? null;
        values.set(name, value);
        element.value = value === null ? "" : show(value);
      }
    },
    /** Shows only these columns, and gives their values. */
    narrowTo(names) {
      for (const { name, box } of controls) box.hidden = !names.has(name);
      return Object.fromEntries([...values].filter(([name]) => names.has(name)));
    },
    /** Marks the field that a refused request points at. Without an error, none is marked. */
    mark(error) {
      const [, token] = error?.pointer?.match(/^#\/instances\/0\/([^/]*)/) ?? [];
      const refused =
        token && decodeURIComponent(token).replaceAll("~1", "/").replaceAll("~0", "~");
      for (const { name, element } of controls)
        element.ariaInvalid = name === refused ? "true" : null;
    },
  };
}
