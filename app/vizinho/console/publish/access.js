// What the predict key, which web pages carry, may do with a dataset.

import { actionButton, changeDataset } from "../dataset/actions.js";
import { featuresOf, namesOf, otherNames, targetsOf } from "../dataset/schema.js";
import { confirmThat } from "../shared/dialogs.js";
import { actions, card, checkbox, done, fill, h, muted, newId } from "../shared/dom.js";

const LEVELS = [
  ["private", "Private", "Only the API key can reach it."],
  ["predictions", "Predictions", "The predict key can ask for predictions."],
  [
    "rows",
    "Predictions and comparable rows",
    "It can also see who voted, and set rules, on the columns that you tick.",
  ],
];
const DISCLOSURE =
  "Anyone who reads the predict key from a web page can work out every row's target, and its values in the columns that are not ignored.";

export function accessCard(context) {
  const { dataset } = context;
  const stored = dataset.settings.public ?? false;
  let level = Array.isArray(stored) ? "rows" : stored ? "predictions" : "private";
  const listed = new Set(level === "rows" ? stored : namesOf(featuresOf(dataset)));
  const status = h("div", {});

  function tick(name) {
    const onchange = ({ target }) => (target.checked ? listed.add(name) : listed.delete(name));
    return checkbox(name, { checked: listed.has(name), onchange });
  }
  const names = [dataset.id, ...otherNames(dataset), ...namesOf(targetsOf(dataset))].filter(
    Boolean,
  );
  const ticks = h("div", { class: "ticks", hidden: level !== "rows" }, names.map(tick));

  const group = newId();
  function choice([value, title, about]) {
    function onchange() {
      level = value;
      ticks.hidden = level !== "rows";
    }
    const radio = h("input", { type: "radio", name: group, checked: value === level, onchange });
    return h("label", { class: "choice" }, radio, h("strong", {}, title), h("small", {}, about));
  }

  async function save() {
    const isPublic = level !== "private";
    if (isPublic && !(await confirmThat(`Publish ${dataset.name}?`, DISCLOSURE, "Publish"))) return;
    const json = { public: level === "rows" && listed.size ? [...listed] : isPublic };
    context.changed(await changeDataset(context.dataset, { json }), status);
    fill(status, done(isPublic ? "Published." : "It is private."));
  }

  return card(
    "Open it to web pages",
    {},
    muted("A web page asks with the predict key, which the server takes from VIZINHO_PREDICT_KEY."),
    h(
      "div",
      {
        class: "choices",
        role: "radiogroup",
        "aria-label": "Access",
        onchange: () => fill(status),
      },
      LEVELS.map(choice),
      ticks,
    ),
    actions(actionButton("Save", status, save, { class: "primary" })),
    status,
  );
}
