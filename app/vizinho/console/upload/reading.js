// The options that say how a file is read. All are detected unless they are set here.

import { call } from "../shared/api.js";
import { disclosure, field, h, select } from "../shared/dom.js";

const HEAD_BYTES = 2 ** 20;
const LINE_BY_LINE = /\.(csv|tsv|txt|jsonl|ndjson)$/i;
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

/** Sends only the first lines of a large text file, unless they cannot be read on their own. */
export async function fetchPreview(file, request) {
  if (file.size > HEAD_BYTES && LINE_BY_LINE.test(file.name)) {
    const head = new Uint8Array(await file.slice(0, HEAD_BYTES).arrayBuffer());
    const body = head.subarray(0, head.lastIndexOf(10) + 1);
    try {
      return await call("POST", "preview", { ...request, body });
    } catch (error) {
      if (error.status !== 422) throw error;
    }
  }
  return call("POST", "preview", { ...request, body: file });
}

/** Those of the options that a preview takes. */
export const forReading = (options) =>
  Object.fromEntries([...Object.keys(OPTIONS), "skip"].map((name) => [name, options[name]]));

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
  const start = h("input", {
    type: "number",
    min: 1,
    onchange: () => change({ skip: start.value ? start.valueAsNumber - 1 : null }),
  });
  const element = disclosure(
    "Does the table look wrong? Change how the file is read",
    false,
    h(
      "div",
      { class: "field-grid" },
      field("Table starts on line", start),
      fields,
      field("Also means missing", missing),
    ),
  );
  return {
    element,
    /** `found` is the preview that these options gave, if any. */
    show(options, found) {
      for (const [name, control] of controls) control.value = options[name] ?? "";
      missing.value = options.missing?.join("; ") ?? "";
      const skip = options.skip ?? found?.skip;
      start.value = skip == null ? "" : skip + 1;
    },
    /** Opens the panel if a refusal names one of its options. */
    offerFor(message) {
      element.open ||= [...controls.keys(), "skip"].some((name) => message.includes(name));
    },
  };
}
