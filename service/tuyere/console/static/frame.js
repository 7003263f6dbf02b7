// What surrounds every page: the top bar, the mark of a simulation, and the alerts.

import { button, h, link, show } from "./dom.js";
import { age, dated, duration, when } from "./format.js";
import { flag } from "./parts.js";
import { chooseLanguage, language, listed, named, t } from "./words.js";

const MOST_TABS = 8; // of units; a larger plant is reached through its plant page

export function showTop(place, unit) {
  const other = language === "en" ? ["中文", "zh-CN"] : ["English", "en"];
  show(
    document.querySelector("#top"),
    h("b.brand", "Tuyere"),
    h("nav", place && tabs(place, unit)),
    unit && h("span.clock", h("b", dated(unit.now, unit)), unit.timezone),
    button(other[0], () => chooseLanguage(other[1])),
    place && h("span.who", `${place.me.name} · ${named(place.me.role)}`),
    place && button(t("Sign out"), place.signOut),
  );
}

function tabs({ section, units }, unit) {
  const own = unit ? [unit.name] : [];
  const names = units.length > MOST_TABS ? own : units.map((each) => each.name);
  const all = [
    [t("Plant"), [], section === ""],
    ...names.map((name) => [name, ["unit", name], section === "unit" && name === unit.name]),
    [t("Shift report"), ["shift", ...own], section === "shift"],
    [t("Models"), ["models", ...own], section === "models"],
  ];
  document.title = `${all.find(([, , current]) => current)[0]} · Tuyere`;
  return all.map(([text, parts, current]) =>
    h("a", { href: link(...parts), "aria-current": current && "page" }, text),
  );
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
  const { newest, stale, silent } = unit.data;
  if (!newest) return [["unknown", t("No data has arrived yet.")]];
  if (stale)
    return [["unknown", t("No data since {}, {}.", when(newest, unit), age(newest, unit))]];
  return silent.length ? [["unknown", t("No reading from: {}.", listed(silent))]] : [];
}

export function showAlerts({ unit, failure, heard }) {
  document.body.classList.toggle("lost", Boolean(failure));
  document.body.classList.toggle("stale", Boolean(failure || unit?.data?.stale));
  const since = heard && t("What you see is {} old.", duration(Date.now() - heard));
  show(
    document.querySelector("#alerts"),
    failure &&
      flag("alarm", h("b", t("No connection to the service.")), " ", since, " ", failure.message),
    unit && dataFaults(unit).map((fault) => flag(...fault)),
  );
}
