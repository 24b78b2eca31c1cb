// The Publish tab: who may ask a dataset, and its copies.

import { fill, h } from "../shared/dom.js";
import { accessCard } from "./access.js";
import { copyCards } from "./copies.js";

export async function publishTab(context) {
  const access = h("div", {});
  const showAccess = () => fill(access, context.dataset.target && accessCard(context));
  showAccess();
  return h("div", { class: "halves" }, access, await copyCards(context, showAccess));
}
