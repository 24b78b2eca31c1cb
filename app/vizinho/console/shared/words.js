// The server writes for people who call the API. This says the same in the page's words.

const QUOTED = /((?<!\w)(?:'[^']*'|"[^"]*"))/g;
// From the clause that first suggests an option, to the end. The page offers buttons in its place.
const ADVICE = /(?:[.;] (?:(?![.;:] ).)*|: set )\b[a-z_]+=.*?(?=\. Similarly: |$)/s;
// In order: options that the page has a name for, any other as plain words, and then whole phrases.
const PHRASES = [
  [/^Instance 0: |^In `match`: | \(`\w+=.`\)/g, ""],
  [/^`(name|to)` takes/g, "A name takes"],
  [/^`embed`/g, "Text by meaning"],
  ["`min_k`", "The fewest rows for an answer"],
  ["`match`", "a rule"],
  [/`([a-z]\w*)`/g, (_, name) => name.replaceAll("_", " ")],
  [/\b([a-z_]+)=/g, (_, name) => `${name.replaceAll("_", " ")} `],
  ["`", ""],

  [/^column /g, "Column "],
  [/\bk\b/g, "K"],
  ["an rmse of", "a typical error of"],
  ["an instance does", "a new one does"],
  [/instances (need|lack) it/g, "new cases $1 it"],
  [/^linear is/g, "The linear fit is"],
  ["; name it in aggregators", ", so it is left out"],
  ["before and after come from", "The scores come from"],
  ["tune's after", "the score after tuning"],
  ["; sheet can name another:", ". The others:"],
  ["that skip leaves out", "that are left out"],
  [/(not )?named in (ignore|features)/g, "left out by choice"],
  [", which is not what If-Match names", ": it was changed from elsewhere meanwhile"],
  ["upload with it in ignore", "ignore it on the Columns tab"],
  [/take it out of ignore|name the column in text instead/g, "change its kind on the Columns tab"],
  ["a PATCH that names it in features, categorical or text", "a kind on the Columns tab"],
  [/name (the|its) (encoding|right delimiter)/g, "choose $1 $2 when you upload it"],
  [/name in missing (whatever .*)/g, "when you upload it, put $1 in “Also means missing”"],
  [/, or (compare settings with evaluate|name one in features|a number's fill)/g, ""],
  [/; column_weights multiplies it| Under group that takes .*/g, ""],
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
