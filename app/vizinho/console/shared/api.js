// Calls to the public API. Paths are relative, so the console also works under a proxy's prefix.

import { askForKey } from "./dialogs.js";

const KEY = "vizinho.key";
const JSON_LINES = "application/x-ndjson";
let asking = null;

export const hasKey = () => sessionStorage.getItem(KEY) !== null;
export const datasetPath = (name, rest = "") => `datasets/${encodeURIComponent(name)}${rest}`;
/** The headers of a write that may go ahead only on this version. */
export const ifMatch = (version) => ({ "If-Match": `"${version}"` });

/** `[name, value]` pairs, with one for each item of a list and none for what is unset. */
export function pairs(options) {
  const written = (item) => (typeof item === "object" ? JSON.stringify(item) : item);
  return Object.entries(options).flatMap(([name, value]) =>
    [value].flat().flatMap((item) => (item == null || item === "" ? [] : [[name, written(item)]])),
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
  const { query = {}, headers = {}, json, body, blob, signal, onUpload, onProgress } = options;
  return new Promise((resolve, reject) => {
    signal?.throwIfAborted();
    const request = new XMLHttpRequest();
    const search = String(new URLSearchParams(pairs(query)));
    request.open(method, search ? `${path}?${search}` : path);
    if (key) request.setRequestHeader("Authorization", `Bearer ${key}`);
    if (json) request.setRequestHeader("Content-Type", "application/json");
    for (const header of Object.entries(headers)) request.setRequestHeader(...header);
    if (blob) request.responseType = "blob";
    if (onUpload) request.upload.onprogress = ({ loaded, total }) => onUpload(loaded, total);
    if (onProgress) followProgress(request, onProgress);
    const abort = () => request.abort();
    signal?.addEventListener("abort", abort);
    request.onloadend = () => signal?.removeEventListener("abort", abort);
    request.onload = () => resolve(request);
    request.onabort = () => reject(signal?.reason ?? new DOMException("Cancelled", "AbortError"));
    request.onerror = () => reject(new Error("The server cannot be reached. Is it running?"));
    request.send(json ? JSON.stringify(json) : body);
  });
}

const hasLines = (request) => request.getResponseHeader("Content-Type")?.startsWith(JSON_LINES);
const lastLine = (request) => parse(request.responseText.split("\n").at(-2) ?? "{}");

function followProgress(request, onProgress) {
  request.setRequestHeader("Accept", JSON_LINES);
  request.onprogress = () => {
    const progress = hasLines(request) && lastLine(request).progress;
    if (progress) onProgress(progress);
  };
}

const errorFrom = ({ detail, status, errors }) =>
  Object.assign(new Error(detail), { status, pointer: errors?.[0]?.pointer });

async function refusal(request) {
  const { status, response } = request;
  const isProblem = request.getResponseHeader("Content-Type") === "application/problem+json";
  const detail = `The server answered ${status}.`;
  return errorFrom(isProblem ? await new Response(response).json() : { detail, status });
}

function answerOf(request) {
  if (request.responseType === "blob" || !request.response) return request.response;
  if (!hasLines(request)) return parse(request.response);
  const { result, error = { detail: "The server's answer was cut short." } } = lastLine(request);
  if (!result) throw errorFrom(error);
  return result;
}

/** Sends a request, asking for a key if it needs one. Resolves to JSON, or to a Blob with `blob`. */
export async function call(method, path, options = {}) {
  const key = sessionStorage.getItem(KEY);
  const request = await exchange(method, path, key, options);
  if (request.status < 300) {
    options.onNotes?.(JSON.parse(request.getResponseHeader("Vizinho-Notes") ?? "[]"));
    return answerOf(request);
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

/** Resolves to null where a call is refused with one of these statuses. */
export const unless = (statuses, calling) =>
  calling.catch((error) => (statuses.includes(error.status) ? null : Promise.reject(error)));

/** A dataset's description, or null if there is none or the name is no name. */
export const findDataset = (name) => unless([404, 422], call("GET", datasetPath(name)));

/** What a cancelled write left: the server may have been committing it already. */
export async function afterCancelling(name) {
  // This write can never go ahead, but is refused only once the earlier one lets go of the lock.
  const request = { json: {}, headers: { "If-None-Match": "*" } };
  await unless([404, 412], call("PATCH", datasetPath(name), request));
  return findDataset(name);
}
