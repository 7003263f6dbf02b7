// Hot-metal silicon: the assays, what was predicted for them, and the next two periods.

import { ask, ledgerEntries } from "../api.js";
import { band, chart, draw, legend, line, timeAxis, verticalLine, withGaps } from "../charts.js";
import { h, show } from "../dom.js";
import { DAY, HOUR, fixed, hourMinute, ms, range, shortTime, thisMinute } from "../format.js";
import { card, figure, sentences, taskCard, withheld } from "../parts.js";
import { t } from "../words.js";

const ARROWS = { up: "↑", down: "↓", steady: "→" };

export const siliconFigure = (step, unit, name = "") =>
  figure(
    fixed(step.value, 2),
    `% ${ARROWS[step.direction]}`,
    `${name} ${t("until {}", hourMinute(step.time, unit))}`,
    range(step, 2),
  );

export function siliconCard() {
  const [figures, doubts, plot] = [h("div.figures"), h("div"), chart(t("Silicon"))];
  const key = legend(["dot", t("Measured")], ["dashed", t("Predicted")], ["band", t("90 % band")]);
  const panel = card(t("Hot-metal silicon"), "silicon", figures, doubts, plot, key);
  return taskCard(panel, async (unit) => {
    const answer = await ask(unit, "silicon", { at: thisMinute(unit) });
    const { times, values } = await drawSilicon(plot, unit, answer);
    const { result, reason } = answer;
    // The arrows point from this mean, which may lie far from the newest assay.
    const mean = result && t("period mean {}", fixed(result.last, 2));
    const label = times.length > 0 && t("Assay {}", shortTime(times.at(-1), unit));
    show(
      figures,
      label && figure(fixed(values.at(-1), 2), "%", label, mean),
      result?.steps.map((step) => siliconFigure(step, unit)) ?? withheld(reason),
    );
    show(doubts, result?.reasons.length > 0 && sentences(result.reasons));
    return answer;
  });
}

/** Draws the last day and the answer's two periods. Returns that day's assays. */
export async function drawSilicon(place, unit, answer) {
  const at = thisMinute(unit);
  const [samples, earlier] = await Promise.all([
    ask(unit, "samples", { from: at - DAY, signal: "si" }),
    earlierPeriods(unit, at),
  ]);
  const assays = withGaps(samples.time, samples.values.si);
  const coming = periods(answer);
  const traces = [
    ...coming.map(({ from, to, low, high }) =>
      band([from, to], { low: [low, low], high: [high, high] }),
    ),
    levels(unit, earlier, "quiet"),
    levels(unit, coming, "ink"),
    line(unit, assays.times, assays.values, { mode: "markers" }),
  ];
  draw(place, traces, {
    xaxis: timeAxis(unit, at - DAY, coming.at(-1)?.to ?? at + HOUR, 5),
    shapes: [verticalLine(at)],
    margin: { l: 36 },
  });
  return assays;
}

/** The first period of each answer of the last day, up to `at`. */
async function earlierPeriods(unit, at) {
  const found = [];
  for await (const { answer } of ledgerEntries(unit, "silicon", { from: at - DAY }))
    found.push(...periods(answer).slice(0, 1));
  return found.map((each) => ({ ...each, to: Math.min(each.to, at) }));
}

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
