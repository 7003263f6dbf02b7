// Requests to the public API, and the user's key.

import { dateTime } from "./format.js";
import { language, t, withDisplayNames } from "./words.js";

const KEY = "tuyere.key";
const [TIMEOUT, LONG_TIMEOUT] = [10_000, 120_000];
// The shipped nginx answers in English alone.
const FROM_PROXY = new Map([
  ["no replica answers; send the request again", t("no replica answers; send the request again")],
]);

/** The service refused the request, with a reason. */
export class Refusal extends Error {
  constructor(status, detail) {
    super(detail);
    this.status = status;
  }
}

/** The service, or its database, did not answer. */
export class Outage extends Error {}

/** The page has stepped on to another time, and the reply is no longer wanted. */
export class Superseded extends Error {}

export const key = {
  get: () => sessionStorage.getItem(KEY) ?? localStorage.getItem(KEY),
  keep(secret, lasting) {
    key.forget();
    (lasting ? localStorage : sessionStorage).setItem(KEY, secret);
  },
  forget() {
    sessionStorage.removeItem(KEY);
    localStorage.removeItem(KEY);
  },
};

/** A sentence gives its times in UTC. */
export const inLocalTime = (sentence, unit) =>
  unit ? sentence.replace(/\d{4}-\d\d-\d\dT[\d:.]+Z/g, (time) => dateTime(time, unit)) : sentence;

/** A reviver for JSON.parse, which gives sentences local times and the signals' display names. */
function forReaders(unit) {
  const shown = (value) =>
    typeof value === "string" ? withDisplayNames(inLocalTime(value, unit)) : value;
  return (name, value) => {
    if (["reasons", "go_back_if"].includes(name) && Array.isArray(value)) return value.map(shown);
    return name === "message" || name === "target" ? shown(value) : value;
  };
}

/**
 * Numbers in `query` are times. `read` is "text" or "blob", for a reply that is not JSON. A `slow`
 * request is one that may keep the service busy for a while, as a replay of the past does.
 */
export async function call(method, path, options = {}) {
  const { query = {}, json, body, read, unit } = options;
  const { slow = method !== "GET" || Boolean(unit?.past) } = options;
  const timeout = AbortSignal.timeout(slow ? LONG_TIMEOUT : TIMEOUT);
  const step = unit?.past?.signal;
  const pairs = Object.entries(query).flatMap(([name, values]) =>
    [values ?? []].flat().map((v) => [name, typeof v === "number" ? new Date(v).toISOString() : v]),
  );
  try {
    const reply = await fetch(`v1/${path}?${new URLSearchParams(pairs)}`, {
      method,
      body: json ? JSON.stringify(json) : body,
      headers: { Authorization: `Bearer ${key.get()}`, "Accept-Language": language },
      cache: "no-store",
      signal: step ? AbortSignal.any([step, timeout]) : timeout,
    });
    if (reply.ok)
      return read ? await reply[read]() : JSON.parse(await reply.text(), forReaders(unit));
    // A proxy refuses in HTML, for one when a bundle is too large for it.
    const problem = await reply.json().catch(() => ({}));
    const detail =
      FROM_PROXY.get(problem.detail) ??
      problem.detail ??
      `HTTP ${reply.status} ${reply.statusText}`;
    throw reply.status === 429 || reply.status > 500
      ? new Outage(detail)
      : new Refusal(reply.status, inLocalTime(detail, unit));
  } catch (error) {
    if (step?.aborted) throw new Superseded();
    throw error instanceof Refusal || error instanceof Outage ? error : new Outage("");
  }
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
