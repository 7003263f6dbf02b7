// Tap temperature: the newest heat with its advice, and those before against their measurements.

import { ask } from "../api.js";
import { chart, colour, draw, escaped, legend, timeAxis } from "../charts.js";
import { button, h, show } from "../dom.js";
import { DAY, HOUR, age, fixed, hourMinute, ms, shortTime, signed } from "../format.js";
import { absent, attentionTo, card, figure, taskCard, verdict, withheld } from "../parts.js";
import { named, t } from "../words.js";
import {
  advice,
  band,
  doubtsProbe,
  levelOfWarning,
  plainly,
  remarks,
} from "./tap-temperature/answer.js";
import { dryRun } from "./tap-temperature/dry-run.js";

const MAX_BARS = 12; // smaller contributions share one more bar
const MIN_ROWS = 7; // so that a few bars do not fill the card
const HIT = 10; // °C
const ASKED_AHEAD = 4 * HOUR; // a prediction may be for a tap this far ahead
const MAX_HEAT_AGE = 2 * HOUR; // after its tap; an older heat is not the present one

/** The last day's heats or, if there are none, those of the day before the unit's newest data. */
async function recentHeats(unit) {
  const upTo = (time) => ask(unit, "heats", { from: time - DAY, to: time + ASKED_AHEAD });
  const found = await upTo(unit.now);
  return found.heats.length || !unit.data.newest ? found : upTo(ms(unit.data.newest));
}

/** With their `origin`, if the page is of a past time. */
async function heatsOnShow(unit) {
  if (!unit.past) return recentHeats(unit);
  const query = { at: unit.now, source: unit.past.source };
  const { heats, inputs, ...origin } = await ask(unit, "heats/past", query);
  return { heats, inputs, origin };
}

function predicted(heat, unit, kind) {
  if (!heat) return h("p.quiet", t("No heat has been posted or asked about."));
  if (!heat.answer)
    return withheld({ message: t("No prediction was made for heat {}.", heat.heat) });
  const { result, reason } = heat.answer;
  if (reason) return absent(t("No answer for heat {}", heat.heat), plainly(reason));
  const label = t("Heat {}, predicted for {}", heat.heat, shortTime(heat.time, unit));
  const doubted = doubtsProbe(result);
  return figure(
    fixed(result.value, 0),
    "°C",
    label,
    [doubted && h("div", t("valid only if the probe was wrong")), band(result)],
    `${kind}.${doubted || isPast(heat, unit) ? "old" : ""}`,
  );
}

/** Another probe, or other energy, helps only until the heat is measured or past. */
const isOpen = (heat, unit) => heat.tap_temperature === null && !isPast(heat, unit);
const needsProbe = (heat, unit) => doubtsProbe(heat?.answer?.result) && isOpen(heat, unit);
/** For the energy that the heat got, if that changed after the advice. */
const prediction = (heat) => heat.after_change ?? heat.answer?.result;
const isPast = (heat, unit) => unit.now - ms(heat.time) > MAX_HEAT_AGE;
/** The chart's axis has no dates, and its heats may be years old. */
const upToLast = (heats, unit) =>
  heats.length > 0 && t("up to {}", shortTime(heats.at(-1).time, unit));

export async function summary(unit) {
  const { heats } = await recentHeats(unit);
  const heat = heats.at(-1);
  const { result, reason } = (heat && !isPast(heat, unit) && heat.answer) || {};
  // These are often the same for every heat, so the tile leaves them out.
  const lasting = ["low_skill", "no_advice"];
  const warnings = (result?.warnings ?? []).filter(({ code }) => !lasting.includes(code));
  const attention = reason
    ? [attentionTo(plainly(reason))]
    : warnings.map((each) => [levelOfWarning(each), plainly(each).message]);
  return {
    state: predicted(heat, unit, ""),
    attention,
    title: [t("Recent heats"), " ", upToLast(heats, unit)],
    trend: (place) => drawHeats(place, unit, heats),
  };
}

export function tapTemperatureCard() {
  const [headline, figures, advised] = [h("div"), h("div.figures"), h("div.to-target")];
  const [notes, sum, errors] = [h("div"), h("p.quiet"), h("div.figures")];
  let shown; // the heat that a dry run starts from
  const tryOut = button(t("Dry run…"), () => dryRun(shown));
  const bars = chart(t("What the prediction rests on"), "fills");
  const history = chart(t("Recent heats"), "fills");
  const answer = h("div.answer", figures, advised);
  const main = card(t("Tap temperature"), "heat", headline, answer, notes, tryOut);
  const parts = card(t("What the prediction rests on"), "contributions", sum, bars);
  const key = legend(
    ["ring", t("Predicted, with its 90 % band")],
    ["dot", t("Measured")],
    ["outside", t("Measured outside the band")],
    ["solid", t("Target temperature")],
  );
  const recent = card(t("Recent heats"), "recent", errors, history, key);
  async function fill(unit) {
    const { heats, inputs, origin } = await heatsOnShow(unit);
    const heat = heats.at(-1);
    const result = heat?.answer?.result;
    shown = { unit, heat: heats.findLast((each) => each.answer), inputs };
    tryOut.hidden = !shown.heat;
    show(headline, needsProbe(heat, unit) && verdict("warning", t("Take another probe")));
    show(figures, predicted(heat, unit, "huge"), heat && measured(heat, unit));
    show(advised, result && advice(result, isOpen(heat, unit)));
    advised.classList.toggle("due", Boolean(result?.to_target) && !unit.past && isOpen(heat, unit));
    show(notes, result && remarks(result));
    const isMean = heat?.answer?.model?.method === "mean";
    parts.element.hidden = !result;
    show(sum, result && caption(result, isMean));
    bars.hidden = !result || isMean;
    if (!bars.hidden) drawContributions(bars, result);
    show(recent.aside, upToLast(heats, unit));
    show(errors, errorFigures(heats));
    key.lastChild.hidden = !heats.some(targetOf);
    drawHeats(history, unit, heats);
    return { ...heat?.answer, origin };
  }
  return taskCard(main, fill, parts, recent);
}

const targetOf = (heat) => heat.answer?.result?.target;

const caption = ({ usual }, isMean) =>
  isMean
    ? t("Only the temperatures of earlier heats. None of this heat's figures is used.")
    : t(
        "A usual heat is predicted at {} °C, and each bar adds to that. A bar is no advice on what to change.",
        fixed(usual, 0),
      );

function measured(heat, unit) {
  const { tap_temperature: value, time, after_change: moved } = heat;
  if (value === null) return figure(fixed(null), "°C", t("Measured"), t("not yet"));
  const miss = prediction(heat) && signed(value - prediction(heat).value, 0);
  const detail = [
    miss && !moved && t("{} °C from the prediction", miss),
    moved && t("{} °C from the prediction for the energy that it got", miss),
    h("div", age(time, unit)),
  ];
  return figure(fixed(value, 0), "°C", t("Measured"), detail, isPast(heat, unit) ? "old" : "");
}

function drawContributions(place, { contributions, drift }) {
  // An input that the model does not use has exactly 0.
  const sorted = Object.entries(contributions)
    .filter(([, each]) => each)
    .sort(([, a], [, b]) => Math.abs(b) - Math.abs(a));
  const rest = sorted.slice(MAX_BARS).reduce((total, [, each]) => total + each, 0);
  const rows = [
    ...sorted.slice(0, MAX_BARS).map(([name, each]) => [named(name), each]),
    ...(sorted.length > MAX_BARS ? [[t("All other inputs"), rest]] : []),
    ...(drift || !sorted.length ? [[t("The heats before"), drift]] : []),
  ];
  const reach = 1.45 * Math.max(1, ...rows.map(([, each]) => Math.abs(each)));
  const trace = {
    type: "bar",
    orientation: "h",
    x: rows.map(([, each]) => each),
    y: [...rows.keys()],
    text: rows.map(([, each]) => signed(each)),
    textposition: "outside",
    textfont: { color: colour("ink"), size: 15 },
    marker: { color: colour("ore") },
    hoverinfo: "skip",
  };
  draw(place, [trace], {
    xaxis: {
      range: [-reach, reach],
      ticksuffix: " °C",
      zeroline: true,
      zerolinecolor: colour("ink"),
    },
    yaxis: {
      range: [Math.max(rows.length, MIN_ROWS) - 0.5, -0.5],
      tickvals: trace.y,
      ticktext: rows.map(([name]) => escaped(name)),
      showgrid: false,
      tickfont: { size: 15 },
    },
  });
}

function isOutside(heat) {
  const { low, high } = prediction(heat) ?? {};
  return heat.tap_temperature < low || heat.tap_temperature > high;
}

/** The naive answer is the mean of the heats on show before each one. */
function errorFigures(heats) {
  const known = heats.filter((each) => each.tap_temperature !== null);
  const mean = (values) => values.reduce((a, b) => a + b, 0) / values.length;
  const rows = known.flatMap((heat, n) => {
    const naive = mean(known.slice(Math.max(n - 20, 0), n).map((each) => each.tap_temperature));
    return prediction(heat) && n ? [{ heat, model: prediction(heat).value, naive }] : [];
  });
  if (!rows.length) return null;
  const error = (of) =>
    fixed(mean(rows.map((row) => Math.abs(row[of] - row.heat.tap_temperature))));
  const inside = rows.filter((row) => !isOutside(row.heat)).length;
  const aimed = known.filter(targetOf);
  const hits = aimed.filter((each) => Math.abs(each.tap_temperature - targetOf(each)) <= HIT);
  const onTarget = t("Within ±{} °C of the target", HIT);
  return [
    figure(error("model"), "°C", t("Mean error"), null, "small"),
    figure(error("naive"), "°C", t("Naive: the mean of the heats before"), null, "small"),
    figure(t("{} of {}", inside, rows.length), null, t("Inside the band"), null, "small"),
    aimed.length > 0 &&
      figure(t("{} of {}", hits.length, aimed.length), null, onTarget, null, "small"),
  ];
}

function drawHeats(place, unit, heats) {
  const points = (some, value, marker) => ({
    mode: "markers",
    x: some.map((each) => ms(each.time)),
    y: some.map(value),
    text: some.map((each) => `${escaped(each.heat)}, ${hourMinute(each.time, unit)}`),
    hovertemplate: "%{text}  <b>%{y:.0f} °C</b><extra></extra>",
    marker: { size: 10, color: colour("ink"), ...marker },
  });
  const answered = heats.filter(prediction);
  const known = heats.filter((each) => each.tap_temperature !== null);
  const results = answered.map(prediction);
  const error_y = {
    array: results.map((r) => r.high - r.value),
    arrayminus: results.map((r) => r.value - r.low),
    symmetric: false,
    color: colour("coke"),
    thickness: 7,
    width: 0,
  };
  const reading = (each) => each.tap_temperature;
  const said = (each) => prediction(each).value;
  const dash = { symbol: "line-ew-open", size: 15, line: { width: 2 } };
  const inside = known.filter((each) => !isOutside(each));
  const triangle = { symbol: "triangle-up", size: 13, color: colour("warning-ink") };
  const traces = [
    { ...points(answered, said, { symbol: "circle-open", line: { width: 2 } }), error_y },
    points(inside, reading, { size: 8 }),
    points(known.filter(isOutside), reading, triangle),
    points(heats.filter(targetOf), targetOf, dash),
  ];
  const [first, last] = [heats[0], heats.at(-1)].map((each) => ms(each?.time ?? unit.now));
  draw(place, traces, {
    xaxis: timeAxis(unit, first - HOUR / 2, last + HOUR / 2, place.clientWidth / 90),
    yaxis: { ticksuffix: " °C" },
  });
}
