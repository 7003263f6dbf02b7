// A furnace's changes of matrix, each with what followed, and charts of the chosen one.

import { call, unitPath } from "../api.js";
import { chart, colour, draw, legend, line, timeAxis, verticalLine } from "../charts.js";
import { h, link, show, table } from "../dom.js";
import { DAY, HOUR, MINUTE, NOTHING, dateTime, fixed, ms, signed } from "../format.js";
import { card, flag, sign, unitChooser } from "../parts.js";
import { pastLink } from "../past/address.js";
import { LABELS, levelOfGrade } from "../tasks/health.js";
import { named, t } from "../words.js";

/** Each figure's label, unit and decimals. */
const MEASURES = {
  eta_co: [named("eta_co"), "%", 2],
  pressure_drop: [named("pressure_drop"), "kPa", 1],
  top_temperature: [named("top_temperature"), "°C", 0],
  cooling_water_rise: [t("Wall heat"), "K", 2],
  upset_percent: [t("Grades 1–4"), t("% of the time"), 1],
};
const SPANS = { 90: t("90 days"), 365: t("A year") };
const GRADED_BY = { plant: t("The plant's own grades"), ledger: t("Tuyere's grades at the time") };
const [BEFORE, AFTER] = [24 * HOUR, 33 * HOUR]; // a change, on its charts
const MAX_LISTED = 200;

/** `detail` is the number of days to list. They end with the unit's newest data. */
export function effectsPage({ units, unit, detail }) {
  const days = Object.hasOwn(SPANS, detail) ? detail : "90";
  const [list, about, grades] = [h("div"), h("div.about"), h("div")];
  const plots = Object.entries(MEASURES).map(([name, [label]]) => ({
    name,
    heading: h("h3"),
    place: chart(label),
  }));
  for (const each of plots) each.element = h("div", each.heading, each.place);
  const key = legend(
    ["thin", t("Hourly means")],
    ["solid", t("Mean before and after")],
    ["band", t("Usual wander")],
    ["upright", t("The change")],
  );
  const charts = h("div.plots", ...plots.map((each) => each.element), grades);
  const method = t(
    "Each change is judged by the means of the day before it, and of the day that begins 8 hours after it. The usual wander is the same difference at times with no change: 1 in 20 of those goes beyond it. The pressure drop is taken at equal blast, and wall heat is the rise of the cooling water.",
  );
  const changes = card(t("Changes of matrix"), "changes", list, h("p.aside", method));
  const panel = card(t("The chosen change"), "chosen", about, key, charts);
  panel.element.hidden = true;
  let [effects, chosen, fetched] = [[], null, null];

  function choose(time) {
    chosen = time;
    paint();
    panel.element.scrollIntoView({ block: "nearest" });
  }

  function paint() {
    const effect = effects.find(({ time }) => time === chosen) ?? firstShown(effects);
    const recorded = (name) => effects.some(({ figures }) => figures[name]);
    const names = Object.keys(MEASURES).filter(recorded);
    const headings = names.map((name) => `#${MEASURES[name].slice(0, 2).join("\n")}`);
    const rows = effects.map((each) => [
      summary(each, unit, each === effect, choose),
      ...names.map((name) => figureCell(name, each.figures[name])),
    ]);
    const none = t("No change of matrix was recorded in this time.");
    show(list, table([t("Change"), ...headings], rows, none));
    panel.element.hidden = !effect;
    if (!effect) return;
    const then = { href: pastLink(unit, effect.time), title: t("Look back at {}", unit.name) };
    show(panel.aside, h("a", then, dateTime(effect.time, unit)));
    show(
      about,
      h("p", effect.description.join(" ")),
      h("p", h("b", effect.message)),
      marks(effect),
    );
    for (const { name, element } of plots) element.hidden = !effect.figures[name];
    for (const each of plots) if (!each.element.hidden) plot(each, effect, unit);
    show(grades, effect.grades && gradesTable(effect.grades));
  }

  const furnaces = units.filter(({ kind }) => kind === "blast_furnace");
  const chooser = unitChooser(
    furnaces,
    unit,
    (name) => (location.hash = link("effects", name, days)),
  );
  const tabs = Object.entries(SPANS).map(([each, words]) =>
    h(
      "a",
      { href: link("effects", unit.name, each), "aria-current": each === days && "page" },
      words,
    ),
  );
  const title = h("div.title", h("h1", t("What followed each change")), chooser, h("nav", tabs));
  return {
    element: h("div.effects", title, changes.element, panel.element),
    refresh: (local) =>
      changes.update(async () => {
        // Months of samples take the service a while, and the figures move only by the hour.
        const { matrices } = await call("GET", unitPath(unit, "matrices"));
        const state = JSON.stringify([matrices.at(-1), Math.floor(local.now / (10 * MINUTE))]);
        if (fetched === state) return;
        if (!list.firstChild) show(list, h("p.quiet", t("Reading the history…")));
        const from = Math.min(ms(local.data.newest ?? local.now), local.now) - days * DAY;
        const query = { from, to: from + (Number(days) + 30) * DAY, limit: `${MAX_LISTED}` };
        if (query.to > local.now) delete query.to;
        const path = unitPath(unit, "matrices", "effects");
        effects = (await call("GET", path, { query, unit, slow: true })).effects.toReversed();
        fetched = state;
        const since = effects.length < MAX_LISTED ? from : effects.at(-1).time;
        show(changes.aside, t("since {}", dateTime(since, unit)));
        paint();
      }),
  };
}

const isCompared = ({ figures }) => Object.values(figures).some((each) => each?.change != null);
const firstShown = (effects) => effects.find(isCompared) ?? effects[0];

const marks = ({ confounders }) => confounders.map(({ message }) => flag("notice", message));

function summary(effect, unit, isChosen, choose) {
  const attributes = {
    type: "button",
    "aria-pressed": `${isChosen}`,
    onclick: () => choose(effect.time),
  };
  const badges = effect.confounders.map(({ code, message }) =>
    h("span.badge.hollow", { title: message }, MARKS[code]),
  );
  return h(
    "button.change",
    attributes,
    h("span.when", h("b", dateTime(effect.time, unit)), badges),
    effect.description.join(" "),
  );
}

const MARKS = {
  unfinished: t("Not finished"),
  next_change: t("Changed again"),
  previous_change: t("Soon after another"),
  stop: t("Stop"),
  cut: t("Blast cut"),
  blast: t("Blast changed"),
  blast_unknown: t("Blast unknown"),
  missing_data: t("Data missing"),
  came_back: t("Came back"),
  frequent_changes: t("Frequent changes"),
};

function figureCell(name, figure) {
  if (!figure || (figure.before ?? figure.after) === null) return h("span.quiet", NOTHING);
  const [{ before, after, change, wander, verdict }, [, , decimals]] = [figure, MEASURES[name]];
  const size = fixed(wander, decimals);
  return h(
    `div.effect.${verdict ?? ""}`,
    h("b", change === null ? NOTHING : signed(change, decimals)),
    h("small", `${fixed(before, decimals)} → ${fixed(after, decimals)}`),
    verdict && h("small", verdict === "beyond" ? t("Beyond ±{}", size) : t("Within ±{}", size)),
  );
}

/** The band is where the mean after would have been, 19 times in 20, with no change. */
function plot({ name, heading, place }, effect, unit) {
  const [[label, measure], { before, after, wander }] = [MEASURES[name], effect.figures[name]];
  show(heading, `${label}, ${measure}`);
  const level = (span, value, more) =>
    span && value !== null && line(unit, [span.from, span.to], [value, value], more);
  const hourly = effect.hourly.time.map((end) => ms(end) - HOUR / 2);
  const traces = [
    wander !== null && {
      x: [effect.after.from, effect.after.to, effect.after.to, effect.after.from].map(ms),
      y: [-1, -1, 1, 1].map((side) => Math.max(before + side * wander, 0)),
      mode: "none",
      fill: "toself",
      fillcolor: colour("band"),
      hoverinfo: "skip",
    },
    line(unit, hourly, effect.hourly.values[name], { width: 1, tone: "quiet" }),
    level(effect.before, before, { width: 3 }),
    level(effect.after, after, { width: 3 }),
  ];
  const at = ms(effect.time);
  const from = Math.min(at - BEFORE, ...hourly.slice(0, 1));
  draw(place, traces.filter(Boolean), {
    xaxis: timeAxis(unit, from, at + AFTER, 5),
    shapes: [verticalLine(at, "dot")],
  });
}

function gradesTable({ source, before, after }) {
  const rows = Object.keys({ ...before, ...after })
    .toReversed()
    .map((grade) => [
      [`${grade} ${named(LABELS[grade])} `, sign(levelOfGrade(Number(grade)))],
      ...[before, after].map((hours) => fixed(hours[grade], 1)),
    ]);
  return table([GRADED_BY[source], `#${t("Before, h")}`, `#${t("After, h")}`], rows);
}
