// Calls to the public API. Paths are relative, so the console also works under a proxy's prefix.

import { askForKey } from "./dialogs.js";

const KEY = "vizinho.key";
let asking = null;

export const hasKey = () => sessionStorage.getItem(KEY) !== null;
export const datasetPath = (name, rest = "") => `datasets/${encodeURIComponent(name)}${rest}`;

/** `[name, value]` pairs, with one for each item of a list and none for what is unset. */
export function pairs(options) {
  return Object.entries(options).flatMap(([name, value]) =>
    [value].flat().flatMap((item) => (item == null || item === "" ? [] : [[name, item]])),
  );
}

/** Like JSON.parse, but a 64-bit id or label keeps every digit, as text. */
function parse(text) {
  if (!/[:,[]\s*-?\d{16}/.test(text)) return JSON.parse(text);
  return JSON.parse(text, (_, value, context) =>
    /^-?\d+$/.test(context?.source) && !Number.isSafeInteger(value) ? context.source : value,
  );
}

// XMLHttpRequest, because fetch cannot tell how far an upload has come.
function exchange(method, path, key, options) {
  const { query = {}, json, body, blob, ifMatch, signal, onUpload, onLine } = options;
  return new Promise((resolve, reject) => {
    signal?.throwIfAborted();
    const request = new XMLHttpRequest();
    const search = String(new URLSearchParams(pairs(query)));
    request.open(method, search ? `${path}?${search}` : path);
    if (key) request.setRequestHeader("Authorization", `Bearer ${key}`);
    if (json) request.setRequestHeader("Content-Type", "application/json");
    if (ifMatch) request.setRequestHeader("If-Match", `"${ifMatch}"`);
    if (blob) request.responseType = "blob";
    if (onUpload) request.upload.onprogress = ({ loaded, total }) => onUpload(loaded, total);
    if (onLine) followLines(request, onLine);
    const abort = () => request.abort();
    signal?.addEventListener("abort", abort);
    request.onloadend = () => signal?.removeEventListener("abort", abort);
    request.onload = () => resolve(request);
    request.onabort = () => reject(signal?.reason ?? new DOMException("Cancelled", "AbortError"));
    request.onerror = () => reject(new Error("The server cannot be reached. Is it running?"));
    request.send(json ? JSON.stringify(json) : body);
  });
}

function followLines(request, onLine) {
  let seen = 0;
  request.setRequestHeader("Accept", "application/x-ndjson");
  request.onprogress = () => {
    const whole = request.responseText.split("\n").slice(0, -1);
    if (request.status === 200) whole.slice(seen).map(parse).forEach(onLine);
    seen = whole.length;
  };
}

async function refusal(request) {
  const { status, response } = request;
  const isProblem = request.getResponseHeader("Content-Type") === "application/problem+json";
  const detail = isProblem
    ? (await new Response(response).json()).detail
    : `The server answered ${status}.`;
  return Object.assign(new Error(detail), { status });
}

/** Sends a request, asking for a key if it needs one. Resolves to JSON, or to a Blob with `blob`. */
export async function call(method, path, options = {}) {
  const key = sessionStorage.getItem(KEY);
  const request = await exchange(method, path, key, options);
  if (request.status < 300) {
    options.onNotes?.(JSON.parse(request.getResponseHeader("Vizinho-Notes") ?? "[]"));
    return options.blob || options.onLine || !request.response
      ? request.response
      : parse(request.response);
  }
  const error = await refusal(request);
  const isLocked = error.status === 401 || (error.status === 403 && key);
  if (!isLocked) throw error;
  if (key === sessionStorage.getItem(KEY)) {
    const why = error.status === 403 ? error.message : key && "That key was not accepted.";
    const typed = await (asking ??= askForKey(why).finally(() => (asking = null)));
    if (!typed) throw error;
    sessionStorage.setItem(KEY, typed);
  }
  return call(method, path, options);
}
