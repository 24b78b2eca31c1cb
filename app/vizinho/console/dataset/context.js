// What a dataset's tabs share.

import { haveSameColumns } from "./actions.js";
import { targetsOf } from "./schema.js";

// These choices were made for one distance and one way of voting, and end with them.
const VOTING = ["k", "weights", "aggregator", "threshold", "radius"];

function votingOf(dataset) {
  const { k, weights, aggregator } = dataset.settings;
  if (!dataset.target) return { k };
  const hasNumbers = targetsOf(dataset).some(({ task }) => task === "regression");
  return hasNumbers ? { k, weights, aggregator } : { k, weights };
}

const votingKey = (dataset) => JSON.stringify([votingOf(dataset), dataset.tuned]);

/** `restart` starts the tabs afresh, but for the one that holds the element it is given. */
export function datasetContext(dataset, signal, restart) {
  let choices = {};
  return {
    dataset,
    signal,
    restart,
    /** The Predict tab's form, once it has been changed. */
    case: null,
    /** The card of a tuning that is under way, which outlives a restart of its tab. */
    tuning: null,

    /** How to predict: the dataset's settings, under what was chosen on this page. */
    options() {
      const all = { ...votingOf(this.dataset), ...choices };
      all.k = Math.min(all.k, this.dataset.rows);
      return Object.fromEntries(Object.entries(all).filter(([, value]) => value != null));
    },

    choose(change) {
      choices = { ...choices, ...change };
    },

    /** Takes the dataset after a write. */
    changed(next, keep) {
      if (!haveSameColumns(next, this.dataset)) choices = {};
      if (votingKey(next) !== votingKey(this.dataset))
        for (const name of VOTING) delete choices[name];
      this.dataset = next;
      restart(keep);
    },
  };
}
