// The forecast: five signals, as measured and as expected.

import { ask, pastAnswer } from "../api.js";
import { band, chart, draw, legend, line, timeAxis, verticalLine, withGaps } from "../charts.js";
import { h, show } from "../dom.js";
import { HOUR, MINUTE, age, fixed, hourMinute, ms, range, thisMinute } from "../format.js";
import { attentionTo, card, figure, flag, sentences, taskCard, withheld } from "../parts.js";
import { named, t } from "../words.js";

/** Each one's unit and decimals. */
export const SIGNALS = {
  top_pressure: ["kPa", 1],
  pressure_drop: ["kPa", 1],
  permeability: ["m³/min/kPa", 1],
  eta_co: ["%", 1],
  top_temperature: ["°C", 0],
};
// The past shows the blast too, for its cuts. In the control room it stands on another screen.
const MEASURED = { ...SIGNALS, blast_volume: ["m³/min", 0] };
const BACK = 8 * HOUR;
const AHEAD = 4 * HOUR;
const RECENT = 5 * MINUTE; // an older value shows its age, even if the next is not yet due
const MAX_MARKERS = 48; // more values than this are drawn as a plain line

export function forecastCard({ isPast }) {
  const names = Object.keys(isPast ? MEASURED : SIGNALS);
  const rows = names.map((name) => ({
    name,
    hasTimes: name === names.at(-1),
    now: h("div"),
    plot: chart(named(name)),
    later: h("div.later"),
  }));
  const key = legend(["solid", t("Measured")], ["dashed", t("Forecast")], ["band", t("90 % band")]);
  const [doubts, horizon] = [h("div"), h("span")];
  const heads = h("div.heads", key, horizon);
  const panel = card(
    t("The next four hours"),
    "trends",
    doubts,
    heads,
    rows.map((row) => h("div.trend", row.now, row.plot, row.later)),
  );
  return taskCard(panel, async (unit) => {
    const at = thisMinute(unit);
    const span = { from: at - BACK, to: unit.past?.at };
    const [samples, answer] = await Promise.all([
      ask(unit, "samples", { ...span, signal: names, step: "1min" }),
      unit.past ? pastAnswer(unit, "forecast") : ask(unit, "forecast", { at }),
    ]);
    const { reason, result } = answer;
    show(
      doubts,
      reason && withheld(reason),
      result?.reasons.length > 0 && sentences(result.reasons),
    );
    heads.hidden = !result;
    show(horizon, result && t("At {}", hourMinute(result.time.at(-1), unit)));
    for (const row of rows)
      showTrend(row, unit, at, withGaps(samples.time, samples.values[row.name]), result);
    return answer;
  });
}

function showTrend({ name, hasTimes, now, plot, later }, unit, at, measured, forecast) {
  const [measure, decimals] = MEASURED[name];
  const [time, value] = [measured.times.at(-1), measured.values.at(-1)];
  const isApart = ms(unit.data.newest) - time > Math.max(RECENT, 1.5 * measured.usual);
  const isOld = time === undefined || unit.data.stale || isApart;
  // The page's alert gives the age of signals that stopped together.
  const hasOwnAge = isApart || (!unit.data.stale && unit.now - time > RECENT);
  const since = time === undefined ? t("No data") : hasOwnAge && age(time, unit);
  show(now, figure(fixed(value, decimals), measure, named(name), since, isOld ? "old" : ""));

  const mode = measured.times.length <= MAX_MARKERS ? "lines+markers" : "lines";
  const traces = [line(unit, measured.times, measured.values, { width: 1.5, mode })];
  const trend = forecast?.signals[name];
  if (trend) {
    traces.unshift(band(forecast.time, trend));
    traces.push(line(unit, forecast.time, trend.value, { dash: "6px,4px" }));
    const last = { low: trend.low.at(-1), high: trend.high.at(-1) };
    const kept = forecast.persistence.includes(name) && h("div", t("last value held"));
    const detail = [range(last, decimals), kept];
    show(later, figure(fixed(trend.value.at(-1), decimals), null, null, detail, "small"));
  } else {
    const reason = forecast?.withheld[name];
    show(later, reason && flag(...attentionTo(reason)));
  }
  draw(plot, traces, {
    xaxis: { ...timeAxis(unit, at - BACK, at + AHEAD, 4), showticklabels: hasTimes },
    margin: hasTimes ? {} : { b: 4 },
    shapes: [verticalLine(at)],
  });
}

const comparedTraces = (unit, times, before, after) => [
  band(times, before),
  line(unit, times, before.value, { dash: "6px,4px", tone: "quiet" }),
  line(unit, times, after.value),
];

/** A forecast under the present matrix and under another, a small chart for each signal. */
export function comparison(names) {
  const parts = names.map((name) => ({
    name,
    heading: h("h4"),
    plot: chart(named(name), "small"),
  }));
  const key = legend(
    ["dashed", t("Present matrix")],
    ["band", t("Its 90 % band")],
    ["solid", t("Changed matrix")],
  );
  const multiples = parts.map(({ heading, plot }) => h("div", heading, plot));
  return {
    element: h("div.comparison", h("div.multiples", multiples), key),
    /** `without` and `changed` hold each signal's trend. */
    show(unit, times, without, changed, heading) {
      for (const { name, heading: place, plot } of parts) {
        const [before, after] = [without[name], changed[name]];
        const [title, hasBoth] = [`${named(name)}, ${SIGNALS[name][0]}`, before && after];
        show(place, title, hasBoth && heading?.(name, before, after));
        const traces = hasBoth ? comparedTraces(unit, times, before, after) : [];
        draw(plot, traces, {
          xaxis: timeAxis(unit, ms(times[0]), ms(times.at(-1)), 2.5),
          margin: { l: 36, r: 16 },
        });
      }
    },
  };
}
