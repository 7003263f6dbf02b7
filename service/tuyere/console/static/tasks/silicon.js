// Hot-metal silicon: the assays, what was predicted for them, and the next two periods.

import { ask, ledgerEntries, pastAnswer } from "../api.js";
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
} from "../charts.js";
import { h, show } from "../dom.js";
import {
  DAY,
  HOUR,
  fixed,
  hourMinute,
  ms,
  percent,
  range,
  shortTime,
  thisMinute,
} from "../format.js";
import { card, figure, flag, sentences, taskCard, withheld } from "../parts.js";
import { t } from "../words.js";

const ARROWS = { up: " ↑", down: " ↓", steady: "" }; // it is steady unless a change is likely
const LIKELY = 0.5; // a greater chance of leaving the band needs attention

export const siliconFigure = (step, unit, name = "") =>
  figure(
    fixed(step.value, 2),
    `%${ARROWS[step.direction]}`,
    `${name} ${t("until {}", hourMinute(step.time, unit))}`,
    range(step, 2),
  );

/** A level and words. The level is null unless silicon will probably leave its band. */
export function bandWarning({ band: aimed, steps }, unit) {
  const cold = steps.find((step) => step.p_low > LIKELY);
  const step = cold ?? steps.find((each) => each.p_high > LIKELY);
  if (!step) return [null];
  const time = hourMinute(step.time, unit);
  return [
    "warning",
    cold
      ? t("A cold hearth is likely: silicon under {} % by {}.", fixed(aimed.low, 2), time)
      : t("A hot hearth is likely: silicon over {} % by {}.", fixed(aimed.high, 2), time),
  ];
}

/** Each chance stands under its period's figure. Older models give none. */
function chances({ band: aimed, steps }) {
  const row = (label, name) => [
    h("span.quiet", label),
    steps.map((step) => h(step[name] > LIKELY ? "b" : "span", `${percent(step[name])} %`)),
  ];
  return (
    aimed && [
      row(t("Chance over {}", fixed(aimed.high, 2)), "p_high"),
      row(t("Chance under {}", fixed(aimed.low, 2)), "p_low"),
    ]
  );
}

export function siliconCard() {
  const [figures, doubts, plot] = [h("div.figures"), h("div"), chart(t("Silicon"))];
  const [state, key] = [h("div.now"), h("div")];
  const panel = card(t("Hot-metal silicon"), "silicon", state, figures, doubts, plot, key);
  return taskCard(panel, async (unit) => {
    const answer = await (unit.past
      ? pastAnswer(unit, "silicon", unit.now - DAY)
      : ask(unit, "silicon", { at: thisMinute(unit) }));
    const { times, values } = await drawSilicon(plot, unit, answer);
    const { result, reason } = answer;
    // The arrows point from this mean, which may lie far from the newest assay.
    const mean = result && t("period mean {}", fixed(result.last, 2));
    const label = times.length > 0 && t("Assay {}", shortTime(times.at(-1), unit));
    show(
      figures,
      label ? figure(fixed(values.at(-1), 2), "%", label, mean) : h("span"),
      result?.steps.map((step) => siliconFigure(step, unit)) ?? withheld(reason),
      result && chances(result),
    );
    const [level, words] = result ? bandWarning(result, unit) : [];
    show(state, level && flag(level, h("b", words)));
    show(doubts, result?.reasons.length > 0 && sentences(result.reasons));
    const aimed = bandOf("si", unit, answer.result);
    const limits = aimed && ["dotted", aimed.source === "plant" ? t("Target") : t("Usual range")];
    const entries = [
      ["dot", t("Measured")],
      ["dashed", t("Forecast")],
      ["band", t("90 % band")],
    ];
    show(key, legend(...entries, ...(limits ? [limits] : [])));
    return answer;
  });
}

/** Draws the last day and the answer's two periods. Returns that day's assays. */
export async function drawSilicon(place, unit, answer) {
  const at = thisMinute(unit);
  const [samples, earlier] = await Promise.all([
    ask(unit, "samples", { from: at - DAY, to: unit.past?.at, signal: "si" }),
    answer.earlier ?? recordedSince(unit, at - DAY),
  ]);
  const assays = withGaps(samples.time, samples.values.si);
  const coming = periods(answer);
  const traces = [
    ...coming.map(({ from, to, low, high }) =>
      band([from, to], { low: [low, low], high: [high, high] }),
    ),
    levels(unit, firstPeriods(earlier, at), "quiet"),
    levels(unit, coming, "ink"),
    line(unit, assays.times, assays.values, { mode: "markers" }),
  ];
  const aimed = bandOf("si", unit, answer.result);
  draw(place, traces, {
    xaxis: timeAxis(unit, at - DAY, coming.at(-1)?.to ?? at + HOUR, 5),
    shapes: [verticalLine(at), ...(aimed ? [aimed.low, aimed.high].map(levelLine) : [])],
    margin: { l: 36 },
  });
  return assays;
}

async function recordedSince(unit, from) {
  const found = [];
  for await (const { answer } of ledgerEntries(unit, "silicon", { from })) found.push(answer);
  return found;
}

/** The first period of each answer, up to `at`. */
const firstPeriods = (answers, at) =>
  answers
    .flatMap((answer) => periods(answer).slice(0, 1))
    .map((each) => ({ ...each, to: Math.min(each.to, at) }));

function periods({ at, result }) {
  const steps = result?.steps ?? [];
  return steps.map((step, n) => ({
    ...step,
    from: ms(n ? steps[n - 1].time : at),
    to: ms(step.time),
  }));
}

/** A prediction is the mean of its period, and so a level line across it. */
const levels = (unit, spans, tone) =>
  line(
    unit,
    spans.flatMap(({ from, to }) => [from, to, to]),
    spans.flatMap(({ value }) => [value, value, null]),
    { dash: "4px,2px", tone },
  );
