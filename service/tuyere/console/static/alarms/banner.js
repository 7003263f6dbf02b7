// The banner of standing alarms. It is always about now, and is refreshed apart from the page.

import { Outage, Refusal, call } from "../api.js";
import { h, link, show } from "../dom.js";
import { dateTime } from "../format.js";
import { sign } from "../parts.js";
import { joined, named, t } from "../words.js";
import { acknowledgeButton, levelOf, messageOf, standingAlarms, unitOf } from "./alarm.js";
import { sound } from "./sound.js";

const LINKS_INTERVAL = 10_000; // ms; for the sources and channels
const [line, refusal] = document.querySelectorAll("#banner > *");

/** Null while nobody is signed in. Its requests outlive a page, and end with the key. */
let watch = null;

/** `page` has the `units`, `may` and `isPast` of the open page, and its `refresh`. */
export function watchAlarms(page) {
  watch ??= { alarms: [], broken: [], requests: new AbortController() };
  watch.page = page;
  show(refusal);
  draw();
  refreshBanner();
}

export function stopWatching() {
  watch?.requests.abort();
  watch = null;
  show(line);
  show(refusal);
}

/** Pairs of a level and words, as a unit's tile lists them. */
export const alarmsOn = ({ name }) =>
  (watch?.alarms ?? [])
    .filter(({ unit, state }) => unit === name && state !== "shelved")
    .map((alarm) => [levelOf(alarm), t("Alarm: {}", named(alarm.alarm))]);

/** One runs at a time, so that an older reply never paints over a newer one. */
export async function refreshBanner(withLinks = true) {
  const own = watch;
  if (!own) return;
  own.again = own.busy;
  if (own.busy) return;
  own.busy = true;
  const { signal } = own.requests;
  try {
    own.alarms = await standingAlarms(undefined, signal);
    if (withLinks || performance.now() - own.linksAsked >= LINKS_INTERVAL) {
      own.linksAsked = performance.now();
      own.broken = await brokenLinks(signal);
    }
    own.isLost = false;
  } catch (error) {
    if (!(error instanceof Outage || error instanceof Refusal)) throw error;
    own.isLost = true;
  } finally {
    own.busy = false;
  }
  draw();
  if (own.again) await refreshBanner(false);
}

async function brokenLinks(signal) {
  const [{ sources }, { channels }] = await Promise.all([
    call("GET", "sources", { signal }),
    call("GET", "channels", { signal }),
  ]);
  const isBroken = ({ state, since }) => state === "failing" || (state === "stopped" && since);
  return [...sources, ...channels].filter(isBroken).map(({ name }) => name);
}

function draw() {
  const { alarms, broken, isLost, page } = watch;
  const [first, ...others] = alarms.filter(({ state }) => state !== "shelved");
  if (!first && !broken.length && !isLost) return show(line);
  const isWaiting = first?.state === "raised";
  const unknown = (words) => h("span.fault", sign("unknown"), words);
  const done = () => (refreshBanner(false), page.refresh());
  show(
    line,
    h(
      `div.bar.${first ? levelOf(first) : "unknown"}.${isWaiting ? "waiting" : ""}`,
      page.isPast && h("b.mark", t("NOW")),
      first && described(first, page.units),
      isLost && unknown(t("Alarms cannot be checked.")),
      broken.length > 0 && unknown(t("Not working: {}", joined(broken))),
      isWaiting && page.may.decide && !page.isPast && acknowledgeButton(first, refusal, done),
      h("a", { href: link("alarms") }, others.length ? t("{} more", others.length) : t("Details")),
    ),
  );
}

function described(alarm, units) {
  const advice = alarm.instruction && t("What to do: {}", alarm.instruction);
  // Its figures stay as they were, beside cards that may show worse ones.
  const message = t("When raised: {}", messageOf(alarm, units));
  const title = [message, advice].filter(Boolean).join(" ");
  return [
    sign(levelOf(alarm)),
    h("b.name", `${alarm.unit} · ${named(alarm.alarm)}`),
    h("span.raised", `${named(alarm.priority)} · ${dateTime(alarm.at, unitOf(alarm, units))}`),
    h("span.words", { title }, message, advice && [" ", h("b", advice)]),
    alarm.acknowledged && h("span.who", t("Acknowledged by {}", alarm.acknowledged_by)),
  ];
}

new Worker(new URL("ticker.js", import.meta.url)).onmessage = async () => {
  if (watch && !watch.busy) await refreshBanner(false);
  const [first] = watch?.alarms ?? [];
  if (first?.state === "raised") sound(first.priority);
};
