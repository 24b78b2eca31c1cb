// The options that say how a file is read. All are detected unless they are set here.

import { field, h, select } from "../shared/dom.js";

const OPTIONS = {
  delimiter: [
    "Between cells",
    [
      [",", "Comma"],
      [";", "Semicolon"],
      ["tab", "Tab"],
      ["|", "Bar"],
      ["space", "Spaces"],
    ],
  ],
  header: [
    "First row",
    [
      ["true", "Column names"],
      ["false", "Data"],
    ],
  ],
  decimal: [
    "Decimal mark",
    [
      [".", "Point (1.5)"],
      [",", "Comma (1,5)"],
    ],
  ],
  thousands: [
    "Thousands mark",
    [
      [",", "Comma (1,000)"],
      [".", "Point (1.000)"],
      [" ", "Space (1 000)"],
    ],
  ],
  date_format: ["Date format", "such as %d/%m/%Y"],
  encoding: ["Encoding", "such as cp1252"],
  sheet: ["Workbook sheet", "the first with data"],
};

/** Those of the options that a preview takes. */
export const forReading = (options) =>
  Object.fromEntries(Object.keys(OPTIONS).map((name) => [name, options[name]]));

/** `change` gets each option that is edited. */
export function readingOptions(change) {
  const controls = new Map();
  const fields = Object.entries(OPTIONS).map(([name, [label, choices]]) => {
    const onchange = ({ target }) => change({ [name]: target.value });
    const control = Array.isArray(choices)
      ? select([["", "Detect"], ...choices], "", { onchange })
      : h("input", { placeholder: choices, onchange });
    controls.set(name, control);
    return field(label, control);
  });
  const missing = h("input", {
    placeholder: "such as -999; unknown",
    onchange: () => change({ missing: missing.value.split(";").map((marker) => marker.trim()) }),
  });
  const element = h(
    "details",
    {},
    h("summary", {}, "Does the table look wrong? Change how the file is read"),
    h("div", { class: "field-grid" }, fields, field("Also means missing", missing)),
  );
  return {
    element,
    show(options) {
      for (const [name, control] of controls) control.value = options[name] ?? "";
      missing.value = options.missing?.join("; ") ?? "";
    },
    /** Opens the panel if a refusal names one of its options. */
    offerFor(message) {
      element.open ||= [...controls.keys()].some((name) => message.includes(name));
    },
  };
}
