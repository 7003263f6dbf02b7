// Iron temperature and Si against their bands: as measured, as expected, and with the advice.

import { ask } from "../../api.js";
import {
  band,
  bandOf,
  chart,
  draw,
  legend,
  levelLine,
  line,
  timeAxis,
  verticalLine,
  withGaps,
} from "../../charts.js";
import { h, show } from "../../dom.js";
import { HOUR, fixed, hourMinute, ms, range, thisMinute } from "../../format.js";
import { attentionTo, figure, flag } from "../../parts.js";
import { named, t } from "../../words.js";

/** Each one's unit and decimals. */
export const MEASUREMENTS = { hot_metal_temperature: ["°C", 0], si: ["%", 2] };
const [BACK, AHEAD] = [16 * HOUR, 8 * HOUR];
const MAX_DIP = 80; // K under the median of the iron's readings

export const readingsOf = (unit) =>
  ask(unit, "samples", {
    from: thisMinute(unit) - BACK,
    to: unit.past?.at,
    signal: Object.keys(MEASUREMENTS),
  });

const advised = (result) => result?.advice?.action === "adjust" && result.advice.expected;

export function courses() {
  const rows = Object.keys(MEASUREMENTS).map((name) => {
    const [now, plot, later] = [h("div"), chart(named(name)), h("div.later")];
    return { name, now, plot, later, element: h("div.trend", now, plot, later) };
  });
  const key = h("div.heads");
  return {
    element: [key, ...rows.map((row) => row.element)],
    async show(unit, result) {
      const readings = await readingsOf(unit);
      // Many plants measure only one of the two.
      for (const { name, element } of rows) {
        const isKnown = result?.signals[name] || result?.withheld[name];
        element.hidden = !isKnown && !readings.values[name]?.some((value) => value !== null);
      }
      const sources = rows.map(({ name }) => bandOf(name, unit, result?.signals[name])?.source);
      const entries = [
        ["dot", t("Measured")],
        result && ["dashed", t("Forecast")],
        result && ["band", t("90 % band")],
        advised(result) && ["solid", t("With the advice")],
        sources.includes("plant") && ["dotted", t("Target")],
        sources.includes("training") && ["dotted", t("Usual range")],
      ];
      const horizon = h("span", result && t("At {}", hourMinute(result.time.at(-1), unit)));
      const isShown = rows.some((row) => !row.element.hidden);
      show(key, isShown && [legend(...entries.filter(Boolean)), horizon]);
      for (const row of rows) showCourse(row, unit, readings, result);
    },
  };
}

function showCourse({ name, now, plot, later }, unit, readings, result) {
  const [measure, decimals] = MEASUREMENTS[name];
  const [course, reason] = [result?.signals[name], result?.withheld[name]];
  const { times, values } = drawCourse(plot, name, unit, readings, result);
  const last = fixed(values.at(-1), decimals);
  const time = times.length ? hourMinute(times.at(-1), unit) : "";
  if (!course) {
    const when = time ? t("read at {}", time) : t("No data");
    show(now, figure(last, measure, named(name), when, "old"));
    return show(later, reason && flag(...attentionTo(reason)));
  }
  const read = time && t("{} read at {}", last, time);
  show(now, figure(fixed(course.now, decimals), measure, named(name), read));
  const ends = { low: course.low.at(-1), high: course.high.at(-1) };
  const changed = advised(result)?.with?.[name];
  show(
    later,
    figure(
      fixed(course.value.at(-1), decimals),
      null,
      null,
      [
        range(ends, decimals),
        changed &&
          h("b", t("with the advice {}", fixed(withAdvice(name, result).at(-1), decimals))),
      ],
      "small",
    ),
  );
}

/** The advice is up to an hour older than the forecast, so its effect is added to the forecast. */
function withAdvice(name, result) {
  const expected = advised(result);
  const [before, after] = [expected.without[name].value, expected.with[name].value];
  return result.signals[name].value.map((value, n) => value + after[n] - before[n]);
}

/** A failed probe would flatten the chart, so it stands as an arrow at the lower edge. */
function dots(name, unit, { times, values }) {
  const sorted = values.filter((value) => value !== null).toSorted((a, b) => a - b);
  const floor = name === "si" ? 0 : sorted[sorted.length >> 1] - MAX_DIP;
  const isCut = (value) => value !== null && value < floor;
  const drawn = values.map((value) => (isCut(value) ? floor : value));
  const trace = line(unit, times, drawn, {
    mode: "markers",
    customdata: values,
    hovertemplate: "%{text}  <b>%{customdata}</b><extra></extra>",
  });
  trace.marker.symbol = values.map((value) => (isCut(value) ? "triangle-down-open" : "circle"));
  return trace;
}

/** Returns the readings that it has drawn. */
export function drawCourse(place, name, unit, readings, result) {
  const at = thisMinute(unit);
  const measured = withGaps(readings.time, readings.values[name]);
  const traces = [dots(name, unit, measured)];
  const course = result?.signals[name];
  if (course) {
    const times = [ms(result.time[0]) - HOUR, ...result.time];
    const fromNow = (values) => [course.now, ...values];
    traces.unshift(band(result.time, course));
    traces.push(line(unit, times, fromNow(course.value), { dash: "6px,4px" }));
    if (advised(result)?.with?.[name])
      traces.push(line(unit, times, fromNow(withAdvice(name, result)), { width: 2.5 }));
  }
  const aimed = bandOf(name, unit, result?.signals[name]);
  draw(place, traces, {
    xaxis: timeAxis(unit, at - BACK, at + AHEAD, 4),
    shapes: [verticalLine(at), ...(aimed ? [aimed.low, aimed.high].map(levelLine) : [])],
  });
  return measured;
}
