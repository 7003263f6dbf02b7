// A blast furnace.

import { lastDecisions, waits } from "../advice.js";
import { ask } from "../api.js";
import { h } from "../dom.js";
import { CHARGING, chargingCard } from "../tasks/charging/card.js";
import { drawDay, earlyWarning, gradeFigure, healthCard, levelOfGrade } from "../tasks/health.js";
import { COAL, hearthWarning, heatLevelCard, heatLevelOf } from "../tasks/heat-level/card.js";
import { drawCourse, readingsOf } from "../tasks/heat-level/courses.js";
import { bandWarning, drawSilicon, siliconCard, siliconFigure } from "../tasks/silicon.js";
import { forecastCard } from "../tasks/forecast.js";
import { attentionTo, figure, unitPage, withheld } from "../parts.js";
import { listed, named, t } from "../words.js";

/** The page has one forecast of Si: the heat level's if that has a model, or else silicon's. */
function hearthCard(context) {
  let answer;
  const [level, silicon] = [heatLevelCard(context, () => answer), siliconCard()];
  const element = h("div.either", silicon.element);
  let chosen = silicon;
  return {
    element,
    async refresh(unit) {
      answer = heatLevelOf(unit);
      // If the request fails, the card that is there stays.
      const wanted = await answer.then(
        ({ model }) => (model ? level : silicon),
        () => chosen,
      );
      if (wanted !== chosen) element.replaceChildren(...(chosen = wanted).element);
      await chosen.refresh(unit);
    },
  };
}

export const page = unitPage(healthCard, hearthCard, forecastCard, chargingCard);

/** What a tile says of the hearth, by the same choice of task. */
async function hearthSummary(unit) {
  const level = await heatLevelOf(unit);
  if (!level.model) {
    const answer = await ask(unit, "silicon");
    const { result } = answer;
    return {
      answer,
      state: result && siliconFigure(result.steps[0], unit, t("Silicon")),
      attention: result ? [bandWarning(result, unit)] : [],
      title: t("Hot-metal silicon"),
      trend: (place) => drawSilicon(place, unit, answer),
    };
  }
  const { result } = level;
  const [name, attention] = [result?.judged_by ?? "si", []];
  if (result) {
    const [urgency, outlook] = hearthWarning(result, unit);
    attention.push([urgency, t("{}: {}", t("Heat level"), outlook)]);
    if (result.no_advice && !unit.data.stale) attention.push(attentionTo(result.no_advice));
    if (result.advice && waits(result.advice, await lastDecisions(unit, COAL)))
      attention.push(["notice", t("Coal advice waits for a decision.")]);
  }
  return {
    answer: level,
    state:
      result && figure(named(result.state), "", t("Heat level"), named(result.heading), "worded"),
    attention,
    title: named(name),
    trend: async (place) => drawCourse(place, name, unit, await readingsOf(unit), result),
  };
}

export async function summary(unit) {
  const [health, hearth, advice] = await Promise.all([
    ask(unit, "health"),
    hearthSummary(unit),
    ask(unit, "recommendation"),
  ]);
  const attention = [health, hearth.answer, advice].flatMap(({ reason }) =>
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
  attention.push(...hearth.attention);
  // Many plants start with a model of the hearth alone.
  if (!health.model && hearth.answer.model)
    return { ...hearth, state: hearth.state ?? withheld(hearth.answer.reason), attention };
  return {
    state: [health.result ? gradeFigure(health.result) : withheld(health.reason), hearth.state],
    attention,
    title: t("The grade in the last 24 h"),
    trend: (place) => drawDay(place, unit),
  };
}
