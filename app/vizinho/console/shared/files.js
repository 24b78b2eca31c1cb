// Choosing a file, and watching it go to the server.

import { h } from "./dom.js";
import { bytes } from "./format.js";

export function dropZone(title, choose) {
  function take([file]) {
    if (file) choose(file);
    // Choosing the same file again, once it is corrected, must count as a change.
    input.value = "";
  }
  const input = h("input", { type: "file", class: "unseen", onchange: () => take(input.files) });
  const zone = h(
    "label",
    {
      class: "drop-zone",
      ondragover: () => zone.classList.add("over"),
      ondragleave: () => zone.classList.remove("over"),
      ondrop(event) {
        zone.classList.remove("over");
        take(event.dataTransfer.files);
      },
    },
    input,
    h("strong", {}, title),
    h("span", { class: "button primary" }, "Choose a file"),
    h("small", {}, "CSV, TSV, Excel, Parquet or JSON"),
  );
  return zone;
}

/** A progress bar. Pass `onUpload` to `call`; `then` says what the server does with the file. */
export function transfer(then) {
  const meter = h("progress", { "aria-label": "Upload" });
  const text = h("span", { class: "muted" }, "Sending…");
  function onUpload(sent, total) {
    if (sent < total) meter.value = sent / total;
    else meter.removeAttribute("value");
    text.textContent = sent < total ? `Sent ${bytes(sent)} of ${bytes(total)}` : then;
  }
  return { element: h("div", { class: "progress" }, meter, text), onUpload };
}
