// Requests to the public API.

import { dateTime, noDataSince } from "./format.js";
import { key } from "./key.js";
import { afterPress } from "./press.js";
import { language, t, withDisplayNames } from "./words.js";

const [TIMEOUT, LONG_TIMEOUT] = [10_000, 120_000];
const REVOKED = "the key has been revoked";
// What the shipped nginx and the check of a key say, in English alone.
const DETAILS = new Map([
  ["no replica answers; send the request again", t("no replica answers; send the request again")],
  [REVOKED, t("That key has been revoked.")],
  [
    "the key is not known",
    t("That key is not known. If it worked before, the service may be on another database."),
  ],
]);

/** The service refused the request, with a reason. */
export class Refusal extends Error {
  constructor(status, detail) {
    super(detail);
    this.status = status;
  }
}

/** The service, or its database, did not answer. The message is empty if nothing was reached. */
export class Outage extends Error {
  /** Whether the request was for a change, which may have been made all the same. */
  wasChange = false;
}

let page = new AbortController();

/** Drops the requests of the page that is being left. */
export function dropRequests() {
  page.abort();
  page = new AbortController();
}

/** A sentence gives its times in UTC. */
export const inLocalTime = (sentence, unit) =>
  unit ? sentence.replace(/\d{4}-\d\d-\d\dT[\d:.]+Z/g, (time) => dateTime(time, unit)) : sentence;

/** A reviver for JSON.parse, which gives sentences local times and the signals' display names. */
function forReaders(unit) {
  const shown = (value) =>
    typeof value === "string" ? withDisplayNames(inLocalTime(value, unit)) : value;
  const hasStopped = unit?.data?.stale && unit.data.newest;
  return (name, value) => {
    // Each task names the silence that it would have borne, which would read as another age.
    if (hasStopped && value?.code === "stale") return { ...value, message: noDataSince(unit) };
    if (["reasons", "go_back_if"].includes(name) && Array.isArray(value)) return value.map(shown);
    return name === "message" || name === "target" ? shown(value) : value;
  };
}

/**
 * Numbers in `query` are times. `read` is "text" or "blob", for a reply that is not JSON. A `slow`
 * request is one that may keep the service busy for a while, as a replay of the past does. A POST that
 * records nothing says `isChange: false`.
 *
 * It never returns once its page, its step through the past or its key has gone, so no caller has
 * to ask whether a reply is still wanted. What outlives a page gives a `signal` of its own.
 */
export function call(method, path, options = {}) {
  const { signal = options.unit?.past?.signal ?? page.signal } = options;
  return new Promise((resolve, reject) => {
    if (signal.aborted || !key.get()) return;
    const ifWanted = (act) => (outcome) => afterPress(() => signal.aborted || act(outcome));
    const fail = (error) => (error.status === 401 ? key.onrefused(error) : reject(error));
    send(method, path, options, signal).then(ifWanted(resolve), ifWanted(fail));
  });
}

async function send(method, path, options, signal) {
  const { query = {}, json, body, read, unit, isChange = method !== "GET" } = options;
  const { slow = method !== "GET" || Boolean(unit?.past) } = options;
  const pairs = Object.entries(query).flatMap(([name, values]) =>
    [values ?? []].flat().map((v) => [name, typeof v === "number" ? new Date(v).toISOString() : v]),
  );
  const request = new AbortController();
  const cancel = () => request.abort();
  const timer = setTimeout(cancel, slow ? LONG_TIMEOUT : TIMEOUT);
  if (!isChange) signal.addEventListener("abort", cancel); // a change is sent to its end
  try {
    const reply = await fetch(`v1/${path}?${new URLSearchParams(pairs)}`, {
      method,
      body: json ? JSON.stringify(json) : body,
      headers: { Authorization: `Bearer ${key.get()}`, "Accept-Language": language },
      cache: "no-store",
      signal: request.signal,
    });
    if (!reply.ok) throw await failureOf(reply, unit);
    return read ? await reply[read]() : JSON.parse(await reply.text(), forReaders(unit));
  } catch (error) {
    if (error instanceof Refusal) throw error;
    const why = request.signal.aborted ? t("The service did not reply in time.") : "";
    throw Object.assign(error instanceof Outage ? error : new Outage(why), { wasChange: isChange });
  } finally {
    clearTimeout(timer);
    signal.removeEventListener("abort", cancel);
  }
}

async function failureOf(reply, unit) {
  const { status, statusText } = reply;
  // A proxy refuses in HTML, for one when a bundle is too large for it.
  const { detail = `HTTP ${status} ${statusText}` } = await reply.json().catch(() => ({}));
  const words = DETAILS.get(detail) ?? inLocalTime(detail, unit);
  if (status === 429 || status > 500) return new Outage(words);
  return Object.assign(new Refusal(status, words), { isRevoked: detail === REVOKED });
}

export const unitPath = (unit, ...parts) =>
  ["units", ...[unit.name, ...parts].map(encodeURIComponent)].join("/");

/** GET a path below the unit's. */
export const ask = (unit, path, query) => call("GET", `${unitPath(unit)}/${path}`, { query, unit });

/** A task's ledger entries, from as many pages as they take. */
export async function* ledgerEntries(unit, task, query) {
  while (query) {
    const { entries, next } = await ask(unit, `ledger/${task}`, query);
    yield* entries;
    query = next && { cursor: next };
  }
}

/**
 * The answer that stood at the time of a past page. Its `origin` says who gave it, and `earlier`
 * holds the answers since `from`.
 */
export async function pastAnswer(unit, task, from) {
  const query = { at: unit.now, from, source: unit.past.source };
  const { answer, earlier, ...origin } = await ask(unit, `past/${task}`, query);
  const none = { reason: { message: t("There is none for that time.") } };
  return { ...(answer ?? none), earlier, origin };
}

/**
 * The unit with its clock and the age of its data. With `past`, its `now` is that time, so every
 * span and age is counted from there. `past` has `at`, and may have `source` and an abort `signal`.
 */
export async function unitState(unit, past) {
  const options = past && { query: { at: past.at }, unit: { ...unit, past }, slow: false };
  const state = await call("GET", unitPath(unit), options);
  const present = Date.parse(state.now);
  return { ...state, past, present, now: past?.at ?? present };
}
