// Hot-metal silicon: the assays, what was predicted for them, and the next two periods.

import { ask } from "../api.js";
import { band, chart, draw, legend, line, timeAxis, upright } from "../charts.js";
import { h, show } from "../dom.js";
import { DAY, HOUR, MINUTE, fixed, hourMinute, ms, range, when } from "../format.js";
import { card, figure, source, withheld } from "../parts.js";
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
  const [figures, plot] = [h("div.figures"), chart(t("Silicon"))];
  const key = legend(["dot", t("Measured")], ["dashed", t("Predicted")], ["band", t("90 % band")]);
  const own = card(t("Hot-metal silicon"), "silicon", figures, plot, key);
  return {
    element: own.element,
    refresh: (unit) =>
      own.update(async () => {
        const at = Math.floor(unit.now / MINUTE) * MINUTE;
        const [answer, samples, ledger] = await Promise.all([
          ask(unit, "silicon", { at }),
          ask(unit, "samples", { from: at - DAY, signal: "si" }),
          ask(unit, "ledger/silicon", { from: at - DAY }),
        ]);
        const assays = samples.values.si ?? [];
        const newest = assays.findLastIndex((value) => value !== null);
        const measured = newest < 0 ? null : t("Assay {}", when(samples.time[newest], unit));
        show(own.aside, source(answer));
        show(
          figures,
          measured && figure(fixed(assays[newest], 2), "%", measured),
          answer.result?.steps.map((step) => siliconFigure(step, unit)) ?? withheld(answer.reason),
        );
        const earlier = ledger.entries.flatMap((entry) => periods(entry.answer).slice(0, 1));
        const coming = periods(answer);
        const traces = [
          ...coming.map((each) =>
            band([each.from, each.to], { low: [each.low, each.low], high: [each.high, each.high] }),
          ),
          levels(
            unit,
            earlier.map((each) => ({ ...each, to: Math.min(each.to, at) })),
            "quiet",
          ),
          levels(unit, coming, "ink"),
          line(unit, samples.time, assays, { mode: "markers" }),
        ];
        draw(plot, traces, {
          xaxis: timeAxis(unit, at - DAY, coming.at(-1)?.to ?? at + HOUR, 5),
          shapes: [upright(at)],
          margin: { l: 36 },
        });
      }),
  };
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
