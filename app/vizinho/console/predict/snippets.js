// The current request as code to copy.

import { hasKey } from "../shared/api.js";
import { button, card, checkbox, h, segments } from "../shared/dom.js";

const server = () => new URL(".", location.href).href.replace(/\/$/, "");
const json = JSON.stringify;

/** A value on one line, in JSON or, with other `words`, in Python. */
function literal(value, words = {}) {
  const inner = (item) => literal(item, words);
  if (Array.isArray(value)) return `[${value.map(inner).join(", ")}]`;
  if (value === null || typeof value !== "object") return words[json(value)] ?? json(value);
  return `{${Object.entries(value)
    .map(([key, item]) => `${json(key)}: ${inner(item)}`)
    .join(", ")}}`;
}

function curl(request) {
  const quoted = (text) => `'${text.replaceAll("'", "'\\''")}'`;
  return [
    `curl ${quoted(`${server()}/predict`)}`,
    hasKey() && '-H "Authorization: Bearer $VIZINHO_API_KEY"',
    `-d ${quoted(literal(request))}`,
  ]
    .filter(Boolean)
    .join(" \\\n  ");
}

function python({ dataset, instances, ...options }) {
  const words = { null: "None", true: "True", false: "False" };
  const named = Object.entries(options).map(([name, value]) => `${name}=${literal(value, words)}`);
  const key = hasKey() ? ', api_key=os.environ["VIZINHO_API_KEY"]' : "";
  return `${hasKey() ? "import os\n\n" : ""}from vizinho import Client

client = Client(${json(server())}${key})
instances = ${literal(instances, words)}
answer = client.predict(${json(dataset)}, instances, ${named.join(", ")})
print(answer.predictions${options.neighbors ? ", answer.neighbors" : ""})`;
}

function javascript(request) {
  const key = hasKey() ? ", Authorization: `Bearer ${key}`" : "";
  const findKey = `
// There, publish the dataset and write the predict key here, never the API key.
const key = globalThis.process?.env.VIZINHO_API_KEY ?? prompt("Key");`;
  return `// For a web page, first add its origin to VIZINHO_CORS_ORIGINS.${hasKey() ? findKey : ""}
const response = await fetch(${json(`${server()}/predict`)}, {
  method: "POST",
  headers: { "Content-Type": "application/json"${key} },
  body: JSON.stringify(${literal(request)}),
});
console.log(await response.json());`;
}

/** `columns` are those that each neighbour is to come with, if they are asked for. */
export function snippets(columns) {
  let [write, request, extra] = [curl, null, {}];
  const code = h("pre", { tabindex: 0 });
  const copy = button("Copy", copyCode, { "aria-live": "polite" });

  function render() {
    code.textContent = write({ ...request, ...extra });
    copy.textContent = "Copy";
  }

  async function copyCode() {
    try {
      await navigator.clipboard.writeText(code.textContent);
      copy.textContent = "Copied";
    } catch {
      // Browsers keep the clipboard from a page on plain HTTP, unless it is on localhost.
      getSelection().selectAllChildren(code);
      copy.textContent = "Selected: now copy it";
    }
  }

  const languages = segments(
    "Language",
    [
      [curl, "curl"],
      [python, "Python"],
      [javascript, "fetch"],
    ],
    write,
    (next) => {
      write = next;
      render();
    },
  );
  const withRows = checkbox("With the rows that voted", {
    onchange({ target }) {
      extra = target.checked ? { neighbors: columns } : {};
      render();
    },
  });
  return {
    element: card(
      "This request, as code",
      { class: "code" },
      h("div", { class: "actions" }, languages, withRows, copy),
      code,
    ),
    show(next) {
      request = next;
      render();
    },
  };
}
