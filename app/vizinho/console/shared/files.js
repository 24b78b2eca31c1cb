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

/** A progress bar, with the listeners that `call` takes. `work` is what the server does. */
export function progressBar(work, ...buttons) {
  const meter = h("progress", { "aria-label": "Progress" });
  const text = h("span", { class: "muted" }, work);
  function onUpload(sent, total) {
    if (sent < total) meter.value = sent / total;
    else meter.removeAttribute("value");
    text.textContent = sent < total ? `Sent ${bytes(sent)} of ${bytes(total)}` : work;
  }
  function onProgress({ fraction, stage }) {
    meter.value = fraction;
    text.textContent = stage;
  }
  return { element: h("div", { class: "progress" }, meter, text, buttons), onUpload, onProgress };
}
