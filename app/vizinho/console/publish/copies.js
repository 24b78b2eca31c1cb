// Keeping, promoting and rolling back a dataset. Each is a copy, in one write.

import { actionButton, linkTo, unusedName } from "../dataset/actions.js";
import { call, datasetPath, findDataset, ifMatch } from "../shared/api.js";
import { confirmThat } from "../shared/dialogs.js";
import { actions, card, done, field, fill, h, muted, newId } from "../shared/dom.js";
import { count } from "../shared/format.js";

const linkFor = (name) => h("a", { href: linkTo(name, "publish") }, name);
const copy = (name, json, headers) => call("POST", datasetPath(name, "/copy"), { json, headers });
const byNumber = new Intl.Collator("en", { numeric: true }).compare;
const keptStem = (name) => `${name.slice(0, 80)}-before`;

async function otherDatasets(name) {
  const { datasets } = await call("GET", "datasets");
  return datasets.filter((one) => one.name !== name);
}

/**
 * Asks, keeps `replaced` under a new name, and puts a copy of `source` in its place. Resolves to
 * the `dataset` that it is now and the name of the `kept` one, or to null if the user declined.
 */
async function replaceKeeping(replaced, source) {
  const { name, rows, version, settings } = replaced;
  const kept = unusedName(keptStem(name), await otherDatasets(name));
  const consequence = [
    `From then on, ${name} answers as ${source} does.`,
    settings.public && `It stays published, and so discloses the rows of ${source}.`,
    `Its present ${count(rows, "row")} and settings are kept as ${kept}, to roll back to.`,
  ];
  if (!(await confirmThat(`Replace ${name}?`, consequence.filter(Boolean).join(" "), "Replace")))
    return null;
  await copy(name, { to: kept });
  // A row that arrived after the copy above would be in neither dataset.
  return { kept, dataset: await copy(source, { to: name, replace: true }, ifMatch(version)) };
}

/** `rolledBack` is called once the dataset has become another. */
export async function copyCards(context, rolledBack) {
  const { name } = context.dataset;
  const list = h("datalist", { id: newId() });
  const to = h("input", { list: list.id, autocomplete: "off" });
  const from = h("select", {});
  const [copied, restored] = [h("div", {}), h("div", {})];
  const restore = actionButton("Roll back", restored, rollBack);
  const keeping = (kept) => kept && [" What it held is kept as ", linkFor(kept), "."];

  async function offerNames() {
    const others = await otherDatasets(name);
    const usable = others.filter(({ error }) => !error);
    const option = (one) =>
      h("option", { value: one.name }, `${one.name} · ${count(one.rows, "row")}`);
    const latestKept = usable
      .map((one) => one.name)
      .filter((one) => one.startsWith(keptStem(name)))
      .sort(byNumber)
      .at(-1);
    fill(list, usable.map(option));
    fill(from, h("option", { value: "" }, "Choose a dataset"), usable.map(option));
    from.value = latestKept ?? "";
    to.value = unusedName(`${name.slice(0, 80)}-copy`, others);
  }

  async function copyTo() {
    const wanted = to.value.trim();
    if (!wanted || wanted === name) throw new Error("Give the copy another name.");
    const taken = await findDataset(wanted);
    const result = taken ? await replaceKeeping(taken, name) : await copy(name, { to: wanted });
    if (!result) return;
    await offerNames();
    fill(copied, done("Copied to ", linkFor(wanted), ".", keeping(result.kept)));
  }

  async function rollBack() {
    const source = from.value;
    if (!source) throw new Error("Choose the dataset to go back to.");
    const result = await replaceKeeping(await call("GET", datasetPath(name)), source);
    if (!result) return;
    context.changed(result.dataset, restored);
    rolledBack();
    await offerNames();
    fill(restored, done(`${name} now answers as ${source} does.`, keeping(result.kept)));
  }

  await offerNames();
  return h(
    "div",
    { class: "stack" },
    card(
      "Copy or promote",
      {},
      muted(
        "A copy has the same rows, settings and tuning. Give a new name to keep one, or the name of a live dataset to put this in its place.",
      ),
      actions(field("Copy to", to), list, actionButton("Copy", copied, copyTo)),
      copied,
    ),
    card(
      "Roll back",
      {},
      muted(`Puts a copy that you kept in the place of ${name}.`),
      actions(field("Go back to", from), restore),
      restored,
    ),
  );
}
