// Questions that must be answered before the work goes on.

import { actions, button, field, h, muted, newId } from "./dom.js";

/** Resolves to whether the answer was `verb`. */
export function ask(title, content, verb) {
  const heading = h("h2", { id: newId() }, title);
  const cancel = button("Cancel", () => dialog.close());
  const agree = h("button", { class: "primary", value: "yes" }, verb);
  const form = h("form", { method: "dialog" }, heading, content, actions(cancel, agree));
  const dialog = h("dialog", { "aria-labelledby": heading.id }, form);
  document.body.append(dialog);
  dialog.showModal();
  // The question was about the page that is being left.
  const dismiss = () => dialog.close();
  addEventListener("hashchange", dismiss);
  return new Promise((resolve) => {
    dialog.addEventListener("close", () => {
      removeEventListener("hashchange", dismiss);
      dialog.remove();
      resolve(dialog.returnValue === "yes");
    });
  });
}

export const confirmThat = (title, consequence, verb) => ask(title, muted(consequence), verb);

/** Resolves to the key that was typed, or to null. */
export async function askForKey(refusal) {
  const input = h("input", {
    type: "password",
    required: true,
    pattern: "[ -~]+",
    autocomplete: "off",
  });
  const content = [
    refusal && h("p", { class: "alert", role: "alert" }, refusal),
    muted("It is VIZINHO_API_KEY or, if that is not set, the file api-key in the data folder."),
    field("API key", input, "Kept in this tab only, until you close it."),
  ];
  return (await ask("This server needs a key", content, "Unlock")) ? input.value.trim() : null;
}
