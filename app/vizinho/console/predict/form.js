// The query: one control for each feature column.

import { field, h, select } from "../shared/dom.js";

function numberControl({ unit }) {
  const element = h("input", { type: "number", step: "any", placeholder: "missing" });
  return { element, read: () => element.valueAsNumber, hint: unit && `in ${unit}` };
}

function dateControl() {
  const element = h("input", { type: "datetime-local", step: 1 });
  const withSeconds = (text) => (text.length === 16 ? `${text}:00` : text);
  return {
    element,
    read: () => withSeconds(element.value),
    write: (value) => (element.value = value?.slice(0, 19) ?? ""),
  };
}

function categoryControl({ values }) {
  const element = select([...values.map((value) => [value, value]), ["", "(missing)"]]);
  function write(value) {
    const text = String(value ?? "");
    // The description lists only the most frequent values.
    if (![...element.options].some((option) => option.value === text))
      element.add(new Option(text, text));
    element.value = text;
  }
  return { element, write };
}

const textControl = () => ({ element: h("textarea", { rows: 4, placeholder: "missing" }) });

function vectorControl({ size }) {
  const element = h("textarea", { rows: 4 });
  const number = (text) => (Number.isFinite(Number(text)) ? Number(text) : text);
  return {
    element,
    hint: `${size} numbers, with commas between them`,
    read: () => element.value.match(/[^\s,[\]]+/g)?.map(number),
    write: (value) => (element.value = value?.join(", ") ?? ""),
  };
}

const CONTROLS = {
  number: numberControl,
  date: dateControl,
  category: categoryControl,
  text: textControl,
  vector: vectorControl,
};

/** `change` gets the instance after each edit. A blank is a missing value. */
export function queryForm(features, change) {
  let instance = {};
  const controls = features.map((column) => {
    const control = CONTROLS[column.kind](column);
    const { element, read = () => element.value } = control;
    element.addEventListener("input", () => {
      const value = read();
      instance = { ...instance, [column.name]: value || value === 0 ? value : null };
      change(instance);
    });
    return { name: column.name, write: (value) => (element.value = value ?? ""), ...control };
  });
  return {
    element: h(
      "div",
      { class: "query-fields" },
      controls.map(({ name, element, hint }) => field(name, element, hint)),
    ),
    /** Fills the form from a row, which may have further columns. */
    set(row) {
      instance = Object.fromEntries(features.map(({ name }) => [name, row[name]]));
      for (const { name, write } of controls) write(instance[name]);
      change(instance);
    },
  };
}
