// Figures and times as they are shown. Times are in the unit's time zone, not the browser's.

import { t } from "./words.js";

export const MINUTE = 60_000;
export const HOUR = 60 * MINUTE;
export const DAY = 24 * HOUR;
export const NOTHING = "–";

export const ms = (time) => (typeof time === "number" ? time : Date.parse(time));

/** The unit's time, rounded down, so that requests and charts change only once a minute. */
export const thisMinute = (unit) => Math.floor(unit.now / MINUTE) * MINUTE;

export function fixed(value, decimals = 1) {
  if (value === null || value === undefined) return NOTHING;
  return (Number(value.toFixed(decimals)) + 0).toFixed(decimals).replace("-", "−");
}

export const signed = (value, decimals = 1) =>
  (Number(value.toFixed(decimals)) > 0 ? "+" : "") + fixed(value, decimals);

/** The decimals that give a figure of this size so many digits. */
export const decimalsFor = (size, digits = 3) =>
  size ? Math.min(Math.max(digits - 1 - Math.floor(Math.log10(Math.abs(size))), 0), 6) : 0;

export const rounded = (value, digits = 3) => fixed(value, decimalsFor(value, digits));

export const range = ({ low, high }, decimals) =>
  t("{} to {}", fixed(low, decimals), fixed(high, decimals));

const clocks = new Map();

/** Local time as 2026-03-01 08:00:00, which is the Swedish locale's format. */
function localTime(time, { timezone }) {
  if (!clocks.has(timezone)) {
    const style = { timeZone: timezone, dateStyle: "short", timeStyle: "medium" };
    clocks.set(timezone, new Intl.DateTimeFormat("sv-SE", style));
  }
  return clocks.get(timezone).format(ms(time));
}

/** As a field for a time holds it. What is only read takes `dateTime`. */
export const wallTime = (time, unit) => localTime(time, unit).slice(0, 16);

const daysOfChange = new Map(); // whether the clocks go back near a day; a chart asks for each point

/** In the hour that comes twice, the offset that tells which one it is. */
function whichPass(time, unit) {
  const start = Math.floor(ms(time) / DAY) * DAY;
  const day = `${unit.timezone} ${start}`;
  if (!daysOfChange.has(day))
    daysOfChange.set(day, utcOffset(start - DAY, unit) > utcOffset(start + 2 * DAY, unit));
  const isTwofold = daysOfChange.get(day) && instantsOf(wallTime(time, unit), unit).length > 1;
  return isTwofold ? ` ${offsetName(ms(time), unit)}` : "";
}

const part = (from, to) => (time, unit) =>
  localTime(time, unit).slice(from, to) + whichPass(time, unit);

export const [hourMinute, hourMinuteSecond, dateTime] = [part(11, 16), part(11), part(0, 16)];

/** With its seconds, if it has any. */
export const exactWallTime = (time, unit) => localTime(time, unit).replace(/:00$/, "");
export const exactTime = (time, unit) => exactWallTime(time, unit) + whichPass(time, unit);

/** With its day, unless that is today, and with its year, if that is long ago. */
export const shortTime = (time, unit) =>
  localTime(time, unit).slice(0, 10) === localTime(unit.now, unit).slice(0, 10)
    ? hourMinute(time, unit)
    : dateTime(time, unit).slice(unit.now - ms(time) < 180 * DAY ? 5 : 0);

/** By how many ms the unit's local time is ahead of UTC. */
export const utcOffset = (time, unit) =>
  Math.round((Date.parse(`${localTime(time, unit).replace(" ", "T")}Z`) - time) / MINUTE) * MINUTE;

function offsetText(time, unit) {
  const offset = utcOffset(time, unit);
  return (offset < 0 ? "-" : "+") + new Date(Math.abs(offset)).toISOString().slice(11, 16);
}

const offsetName = (time, unit) => `UTC${offsetText(time, unit)}`;

export const zoneName = (time, unit) =>
  unit.timezone === "UTC" ? "UTC" : `${unit.timezone}, ${offsetName(time, unit)}`;

/** As 2026-03-01T08:00+08:00, with no more digits than it needs. */
export const withOffset = (time, unit) =>
  new Date(time + utcOffset(time, unit)).toISOString().replace(/(:00)?\.000Z|Z/, "") +
  offsetText(time, unit);

/** When the unit's clocks showed that time: once as a rule, but twice or never when they change. */
export function instantsOf(local, unit) {
  const wall = Date.parse(`${local.replace(" ", "T")}Z`);
  if (Number.isNaN(wall)) return [];
  const times = new Set([wall - DAY, wall + DAY].map((near) => wall - utcOffset(near, unit)));
  return [...times].filter((time) => wallTime(time, unit) === local.slice(0, 16).replace("T", " "));
}

/** Names the first (`n` is 0) or the second of the instants of a time that came twice. */
export function passName(time, n, unit) {
  const words = n ? t("After the clocks went back") : t("Before the clocks went back");
  return `${words} (${offsetName(time, unit)})`;
}

export const percent = (chance) =>
  chance < 0.005 ? "< 1" : chance > 0.995 ? "> 99" : fixed(100 * chance, 0);

export function duration(span) {
  const minutes = Math.round(span / MINUTE);
  if (span < MINUTE) return t("{} s", Math.max(Math.round(span / 1000), 0));
  if (minutes < 60) return t("{} min", minutes);
  if (span >= 2 * DAY) return t("{} d", Math.floor(span / DAY));
  const hours = t("{} h", Math.floor(minutes / 60));
  return minutes % 60 ? `${hours} ${t("{} min", minutes % 60)}` : hours;
}

export const age = (time, unit) => t("{} ago", duration(unit.now - ms(time)));

/** The one age of a unit whose data has stopped. */
export const noDataSince = (unit) =>
  t("No data since {}, {}.", shortTime(unit.data.newest, unit), age(unit.data.newest, unit));
