// The public API, and the key that opens it.

import { dated } from "./format.js";
import { inWords, language } from "./words.js";

const KEY = "tuyere.key";
const [PATIENCE, LONG_PATIENCE] = [10_000, 120_000];

/** The service said no. */
export class Refusal extends Error {
  constructor(status, detail) {
    super(detail);
    this.status = status;
  }
}

/** The service, or its database, did not answer. */
export class Outage extends Error {}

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
const inLocalTime = (sentence, unit) =>
  unit ? sentence.replace(/\d{4}-\d\d-\d\dT[\d:.]+Z/g, (time) => dated(time, unit)) : sentence;

function forReaders(unit) {
  const said = (value) => (typeof value === "string" ? inWords(inLocalTime(value, unit)) : value);
  return (name, value) => {
    if (name === "reasons" && Array.isArray(value)) return value.map(said);
    return name === "message" || name === "target" ? said(value) : value;
  };
}

/**
 * Numbers in `query` are times. `read` takes a reply that is not JSON. A `slow` request is one that
 * may keep the service busy for a while.
 */
export async function call(method, path, options = {}) {
  const { query = {}, json, body, read, unit, slow = method !== "GET" } = options;
  const pairs = Object.entries(query).flatMap(([name, values]) =>
    [values].flat().map((v) => [name, typeof v === "number" ? new Date(v).toISOString() : v]),
  );
  try {
    const reply = await fetch(`v1/${path}?${new URLSearchParams(pairs)}`, {
      method,
      body: json ? JSON.stringify(json) : body,
      headers: { Authorization: `Bearer ${key.get()}`, "Accept-Language": language },
      cache: "no-store",
      signal: AbortSignal.timeout(slow ? LONG_PATIENCE : PATIENCE),
    });
    if (reply.ok)
      return read ? await read(reply) : JSON.parse(await reply.text(), forReaders(unit));
    // A proxy refuses in HTML, for one when a bundle is too large for it.
    const problem = await reply.json().catch(() => ({}));
    const detail = problem.detail ?? `HTTP ${reply.status} ${reply.statusText}`;
    throw reply.status === 429 || reply.status > 500
      ? new Outage(detail)
      : new Refusal(reply.status, inLocalTime(detail, unit));
  } catch (error) {
    throw error instanceof Refusal || error instanceof Outage ? error : new Outage("");
  }
}

export const at = (unit, ...parts) =>
  ["units", ...[unit.name, ...parts].map(encodeURIComponent)].join("/");

/** A path below a unit's. */
export const ask = (unit, path, query) => call("GET", `${at(unit)}/${path}`, { query, unit });

/** The unit with its clock and the age of its data. */
export async function present(unit) {
  const state = await call("GET", at(unit));
  return { ...state, now: Date.parse(state.now) };
}
