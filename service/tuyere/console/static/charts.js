// Charts, in the page's own greys. Time runs along a plain axis of milliseconds, labelled in the
// unit's local time, so that a change of the clocks does not distort a line.

import { h } from "./dom.js";
import { DAY, HOUR, MINUTE, hourMinute, ms, thisMinute, utcOffset, wallTime } from "./format.js";

const style = getComputedStyle(document.documentElement);
export const colour = (name) => style.getPropertyValue(`--${name}`).trim();

/** Plotly reads HTML tags in its labels, so a user's text must be escaped. */
export const escaped = (text) => text.replace(/[&<>]/g, (mark) => `&#${mark.charCodeAt(0)};`);

export const chart = (label, kind = "") =>
  h(`div.chart.${kind}`, { role: "img", "aria-label": label });

const drawn = new Map(); // each chart's content
const sizes = new ResizeObserver((changed) => changed.forEach(({ target }) => fit(target)));
// No observer is told of the size on paper.
matchMedia("print").addEventListener("change", () => [...drawn.keys()].forEach(fit));

/** As many as have room at that height. */
const ticksFor = (height) => Math.min(Math.max(Math.round(height / 32), 3), 6);

/** A chart may have given up all its height, and Plotly fails under 10 px. */
const sizeOf = (place) => ({ width: place.clientWidth, height: Math.max(place.clientHeight, 40) });

function fit(place) {
  const [{ width, height }, { layout }] = [sizeOf(place), place];
  if (width && (layout.width !== width || layout.height !== height)) {
    Plotly.relayout(place, { width, height, "yaxis.nticks": ticksFor(height) });
  }
}

/** The observer would keep each chart that has left the page, and its whole page with it. */
function forgetRemoved() {
  for (const place of drawn.keys()) {
    if (place.isConnected) continue;
    drawn.delete(place);
    sizes.unobserve(place);
    Plotly.purge(place);
  }
}

let loading;

/** Plotly is 5 MB, so only a chart waits for it. If it does not come, the next chart asks again. */
function loadPlotly() {
  loading ??= new Promise((resolve) => {
    const script = document.createElement("script");
    script.src = new URL("plotly.min.js", import.meta.url);
    script.onload = script.onerror = () => {
      loading = null;
      script.remove();
      resolve();
    };
    document.head.append(script);
  });
  return loading;
}

export function draw(place, traces, options = {}) {
  if (window.Plotly) plot(place, traces, options);
  else loadPlotly().then(() => window.Plotly && plot(place, traces, options));
}

function plot(place, traces, { xaxis, yaxis, margin, ...rest }) {
  forgetRemoved();
  const content = JSON.stringify([traces, xaxis, yaxis, rest]);
  if (!place.clientWidth || drawn.get(place) === content) return;
  drawn.set(place, content);
  const axis = { fixedrange: true, zeroline: false, gridcolor: colour("grid"), automargin: true };
  // Plotly would make up a scale for a chart that has no values.
  const scaled = yaxis?.tickvals || traces.some(({ y }) => y.some((value) => value !== null));
  const layout = {
    ...sizeOf(place),
    margin: { l: 44, r: 12, t: 4, b: 22, pad: 3, ...margin },
    font: {
      family: style.fontFamily,
      size: 0.82 * parseFloat(style.fontSize),
      color: colour("quiet"),
    },
    paper_bgcolor: "rgba(0,0,0,0)",
    plot_bgcolor: "rgba(0,0,0,0)",
    hoverlabel: { bgcolor: colour("ink"), bordercolor: colour("ink"), font: { color: "#fff" } },
    showlegend: false,
    dragmode: false,
    xaxis: { ...axis, ...xaxis },
    yaxis: { ...axis, nticks: ticksFor(place.clientHeight), visible: Boolean(scaled), ...yaxis },
    ...rest,
  };
  Plotly.react(place, traces, layout, { displayModeBar: false });
  sizes.observe(place);
}

const TICKS = [1, 2, 5, 10, 15, 30, 60, 120, 240, 360, 720].map((minutes) => minutes * MINUTE);

export function timeAxis(unit, from, to, maxTicks = 7) {
  const step = TICKS.find((each) => (to - from) / each <= maxTicks) ?? TICKS.at(-1);
  const tickvals = [];
  const quarter = Math.min(step, HOUR / 4); // every zone is whole quarters of an hour from UTC
  for (let time = Math.ceil(from / quarter) * quarter; time <= to; time += quarter) {
    if ((time + utcOffset(time, unit)) % step === 0) tickvals.push(time);
  }
  return {
    range: [from, to],
    tickvals,
    ticktext: tickvals.map((time) => wallTime(time, unit).slice(11)),
    tickangle: 0,
  };
}

/** The 24 hours up to the present minute. */
export function dayAxis(unit) {
  const to = thisMinute(unit);
  return timeAxis(unit, to - DAY, to, 5);
}

export const verticalLine = (x, dash = "solid") => ({
  type: "line",
  yref: "paper",
  ...{ x0: x, x1: x, y0: 0, y1: 1 },
  line: { color: colour("quiet"), width: 1, dash },
});

export const levelLine = (y) => ({
  type: "line",
  xref: "paper",
  ...{ x0: 0, x1: 1, y0: y, y1: y },
  line: { color: colour("quiet"), width: 1, dash: "1px,3px" },
});

/** The band that a forecast of that signal names, or else the plant's own target. */
export function bandOf(name, unit, forecast) {
  const [low, high] = unit.targets[name] ?? [];
  return forecast?.band ?? (unit.targets[name] && { low, high, source: "plant" });
}

export function line(unit, times, values, { dash, width = 2, tone = "ink", ...rest } = {}) {
  return {
    x: times.map(ms),
    y: values,
    text: times.map((time) => hourMinute(time, unit)),
    hovertemplate: "%{text}  <b>%{y:.4~r}</b><extra></extra>",
    mode: "lines",
    line: { color: colour(tone), width, dash },
    marker: { color: colour(tone), size: 6 },
    ...rest,
  };
}

export function band(times, { low, high }) {
  const x = times.map(ms);
  return {
    x: [...x, ...x.toReversed()],
    y: [...high, ...low.toReversed()],
    mode: "none",
    fill: "toself",
    fillcolor: colour("band"),
    hoverinfo: "skip",
  };
}

/** The times and values that are known, with a break wherever the wait was unusually long. */
export function withGaps(times, values = []) {
  const known = values.flatMap((value, n) => (value === null ? [] : [[ms(times[n]), value]]));
  const waits = known.slice(1).map(([time], n) => time - known[n][0]);
  const usual = waits.toSorted((a, b) => a - b)[waits.length >> 1] ?? 0;
  const longest = Math.max(5 * MINUTE, 3 * usual);
  const points = known.flatMap((point, n) =>
    waits[n - 1] > longest ? [[point[0], null], point] : [point],
  );
  return { times: points.map(([time]) => time), values: points.map(([, value]) => value), usual };
}

const swatch = ([kind, words]) => h("span", h(`i.${kind}`), words);

/** Each entry is the class of its swatch, and its words. */
export const legend = (...entries) => h("p.legend", entries.map(swatch));
