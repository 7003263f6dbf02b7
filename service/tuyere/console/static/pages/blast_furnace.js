// A blast furnace.

import { lastDecisions, waits } from "../advice.js";
import { ask } from "../api.js";
import { CHARGING, chargingCard } from "../tasks/charging/card.js";
import { drawDay, earlyWarning, gradeFigure, healthCard, levelOfGrade } from "../tasks/health.js";
import { bandWarning, drawSilicon, siliconCard, siliconFigure } from "../tasks/silicon.js";
import { forecastCard } from "../tasks/forecast.js";
import { attentionTo, unitPage, withheld } from "../parts.js";
import { listed, t } from "../words.js";

export const page = unitPage(healthCard, forecastCard, siliconCard, chargingCard);

export async function summary(unit) {
  const answers = await Promise.all(
    ["health", "silicon", "recommendation"].map((path) => ask(unit, path)),
  );
  const [health, silicon, advice] = answers;
  const attention = answers.flatMap(({ reason }) =>
    reason && !unit.data.stale ? [attentionTo(reason)] : [],
  );
  if (health.result) {
    const { grade, reasons, ignored } = health.result;
    attention.push([levelOfGrade(grade), reasons[0]]);
    attention.push(earlyWarning(health.result));
    if (ignored.length)
      attention.push(["unknown", t("Bad signals, not used: {}.", listed(ignored))]);
  }
  if (advice.result && waits(advice.result, await lastDecisions(unit, CHARGING))) {
    attention.push(["notice", t("Charging advice waits for a decision.")]);
  }
  if (silicon.result) attention.push(bandWarning(silicon.result, unit));
  const next = silicon.result && siliconFigure(silicon.result.steps[0], unit, t("Silicon"));
  // Many plants start with a silicon model alone.
  if (!health.model && silicon.model) {
    const trend = (place) => drawSilicon(place, unit, silicon);
    return {
      state: next ?? withheld(silicon.reason),
      attention,
      title: t("Hot-metal silicon"),
      trend,
    };
  }
  return {
    state: [health.result ? gradeFigure(health.result) : withheld(health.reason), next],
    attention,
    title: t("The grade in the last 24 h"),
    trend: (place) => drawDay(place, unit),
  };
}
