// The server writes for people who call the API. This says the same in the page's words.

const QUOTED = /((?<!\w)(?:'[^']*'|"[^"]*"))/g;
// From the clause that first suggests an option, to the end. The page offers buttons in its place.
const ADVICE = /(?:[.;] (?:(?![.;:] ).)*|: set )\b[a-z_]+=.*?(?=\. Similarly: |$)/s;
const PHRASES = [
  [/^Instance 0: |^In `match`: | \(`\w+=.`\)/g, ""],
  [/^column /g, "Column "],
  ["; `sheet` can name another:", ". The others:"],
  ["upload with it in ignore", "ignore it on the Columns tab"],
  [/^linear is/g, "The linear fit is"],
  ["; name it in aggregators", ", so it is left out"],
  ["before and after come from", "The scores come from"],
  ["tune's `after`", "the score after tuning"],
  ["that `skip` leaves out", "that are left out"],
  [/(not )?named in (ignore|features)/g, "left out by choice"],
  [/^`(name|to)` takes/g, "A name takes"],
  ["`min_k`", "The fewest rows for an answer"],
  [/; column_weights multiplies it|, or a number's `fill`/g, ""],
  ["an instance does", "a new one does"],
  [/\bk\b/g, "K"],
  [", which is not what `If-Match` names", ": it was changed from elsewhere meanwhile"],
  ["`embed`", "Text by meaning"],
  ["`match`", "a rule"],
  [/`([a-z]\w*)`/g, (_, name) => name.replaceAll("_", " ")],
  [/\b([a-z_]+)=/g, (_, name) => `${name.replaceAll("_", " ")} `],
  ["`", ""],
];

const reworded = (text) => PHRASES.reduce((said, phrase) => said.replaceAll(...phrase), text);

/** What a message quotes is the user's own text, and stays as it is. */
export function inPageWords(message) {
  const masked = message.replace(QUOTED, (quote) => "'".repeat(quote.length));
  const advice = ADVICE.exec(masked.replace(/\(`\w+=.`\)/g, (aside) => " ".repeat(aside.length)));
  const kept = advice
    ? message.slice(0, advice.index) + (message.slice(advice.index + advice[0].length) || ".")
    : message;
  return kept
    .split(QUOTED)
    .map((part, i) => (i % 2 ? part : reworded(part)))
    .join("");
}
