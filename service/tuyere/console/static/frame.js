// What surrounds every page: the top bar, the mark of a simulation, and the alerts.

import { soundButton } from "./alarms/sound.js";
import { button, h, link, show } from "./dom.js";
import { dateTime, duration, noDataSince, withOffset } from "./format.js";
import { flag, outageInWords } from "./parts.js";
import { pastLink } from "./past/address.js";
import { askForTime } from "./past/go-to.js";
import { chooseLanguage, language, listed, named, t } from "./words.js";

const MAX_TABS = 8; // of units; a larger plant is reached through its plant page

export function showTop(navigation, unit) {
  const other = language === "en" ? ["中文", "zh-CN"] : ["English", "en"];
  show(
    document.querySelector("#top"),
    h("b.brand", "Tuyere"),
    h("nav", navigation && tabs(navigation, unit)),
    unit && !navigation.isPast && clock(navigation, unit),
    navigation && soundButton(),
    button(other[0], () => chooseLanguage(other[1])),
    navigation && h("span.who", `${navigation.me.name} · ${named(navigation.me.role)}`),
    navigation && button(t("Sign out"), navigation.signOut),
  );
}

function clock({ section }, unit) {
  const time = (unit.data.stale && unit.data.newest) || unit.now;
  const back = button(t("Look back…"), () => askForTime(unit, time), "look-back");
  back.title = t("Look back at {}", unit.name);
  return [
    h("span.clock", h("b", dateTime(unit.now, unit)), unit.timezone),
    section === "unit" && back,
  ];
}

function tabs({ section, units, isPast }, unit) {
  const selected = unit ? [unit.name] : [];
  const shift = unit?.past ? [withOffset(unit.now, unit)] : [];
  const names = units.length > MAX_TABS ? selected : units.map((each) => each.name);
  const all = [
    [t("Plant"), [], section === ""],
    ...names.map((name) => [name, ["unit", name], section === "unit" && name === unit.name]),
    [t("Alarms"), ["alarms"], section === "alarms"],
    [t("Shift report"), ["shift", ...selected, ...shift], section === "shift"],
    [t("Models"), ["models", ...selected], section === "models"],
  ];
  // It comes last, so that the other tabs stay where they are.
  if (["unit", "effects"].includes(section) && unit?.kind === "blast_furnace")
    all.push([t("Changes of matrix"), ["effects", unit.name], section === "effects"]);
  if (!isPast) document.title = `${all.find(([, , current]) => current)[0]} · Tuyere`;
  return all.map(([text, parts, current]) =>
    h("a", { href: link(...parts), "aria-current": current && "page" }, text),
  );
}

/** With the bar of a page as of a past time, or with none. */
export function showPast(bar) {
  document.body.classList.toggle("past", Boolean(bar));
  document.querySelector("#past").replaceChildren(bar ?? "");
}

export function showSimulated(unit, controls) {
  const bar = document.querySelector("#simulated");
  bar.hidden = document.documentElement.dataset.plant === "real" && !unit?.simulated;
  bar.replaceChildren(
    h("b", t("SIMULATED")),
    h("span", t("No real plant is shown.")),
    controls ?? "",
  );
}

/** What is wrong with a unit's data, as pairs of a level and words. */
export function dataFaults(unit) {
  const clocks = Object.entries(unit.data.clock_errors ?? {}).map(([sender, seconds]) => {
    const error = duration(Math.abs(seconds) * 1000);
    return [
      "unknown",
      seconds > 0
        ? t("The clock of {} is {} ahead. Its data is dated by arrival.", sender, error)
        : t("The clock of {} is {} behind. Its data is dated by arrival.", sender, error),
    ];
  });
  const lags = Object.entries(unit.data.behind ?? {}).map(([sender, seconds]) => [
    "unknown",
    t(
      "Data from {} still arrives, but is dated {} earlier. Its clock is probably slow, or in another time zone.",
      sender,
      duration(seconds * 1000),
    ),
  ]);
  return [...silences(unit), ...clocks, ...lags];
}

function silences(unit) {
  const { newest, stale, silent } = unit.data;
  if (!newest)
    return [
      [
        "unknown",
        unit.past ? t("No data is stored from before this time.") : t("No data has arrived yet."),
      ],
    ];
  if (stale) return [["unknown", noDataSince(unit)]];
  return silent.length ? [["unknown", t("No reading from: {}.", listed(silent))]] : [];
}

/** Links out of a gap in the data. */
function waysToData(unit) {
  const { data, next, past } = unit;
  const to = (time, words) =>
    time && h("a.button", { href: pastLink(unit, time, past?.source) }, words);
  if (!data.stale) return null;
  return past
    ? [to(data.newest, t("Data before the gap")), to(next, t("Data after the gap"))]
    : to(data.newest, t("Open the last stored time"));
}

export function showAlerts({ unit, failure, lastReply, refusal }) {
  document.body.classList.toggle("lost", Boolean(failure));
  document.body.classList.toggle("stale", Boolean(failure || unit?.data?.stale));
  const since = lastReply && t("What you see is {} old.", duration(Date.now() - lastReply));
  show(
    document.querySelector("#alerts"),
    failure && flag("alarm", h("b", outageInWords(failure)), " ", since, " ", failure.message),
    refusal && flag("warning", refusal),
    unit && dataFaults(unit).map((fault, n) => flag(...fault, n === 0 && waysToData(unit))),
  );
}
