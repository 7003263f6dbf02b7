// The grade, its reasons, and its last 24 hours.

import { ask } from "../api.js";
import { chart, colour, dayAxis, draw } from "../charts.js";
import { h, show } from "../dom.js";
import { hourMinute, ms } from "../format.js";
import { SIGNS, card, sentences, sign, taskCard, withheld } from "../parts.js";
import { named, t } from "../words.js";

/** By grade. Grade 5 (off blast) is a state of its own, not a level between 4 and 6. */
export const LABELS = [
  null,
  "fault",
  "severe upset",
  "moderate upset",
  "mild upset",
  "off blast",
  "poor",
  "fair",
  "good",
  "excellent",
];

export const levelOfGrade = (grade) =>
  grade <= 3 ? "alarm" : grade === 4 || grade === 6 ? "warning" : grade === 5 ? "notice" : null;

export function gradeFigure({ grade, conditions = [], blast_cut }) {
  const level = levelOfGrade(grade);
  const names = [...conditions.map(named), ...(blast_cut && grade !== 5 ? [t("Blast cut")] : [])];
  return h(
    `div.grade.${level ?? ""}`,
    h("span.value", grade),
    h(
      "div",
      h("span.words", sign(level), named(LABELS[grade])),
      h("div.conditions", names.join(" · ")),
    ),
  );
}

export function healthCard() {
  const [now, day] = [h("div.now"), chart(t("The grade in the last 24 h"), "day")];
  const panel = card(t("Health"), "health", now, h("h3", t("The grade in the last 24 h")), day);
  return taskCard(panel, async (unit) => {
    const [answer] = await Promise.all([ask(unit, "health"), drawDay(day, unit)]);
    show(
      now,
      answer.result
        ? [gradeFigure(answer.result), sentences(answer.result.reasons)]
        : withheld(answer.reason),
    );
    return answer;
  });
}

/** Each grade has a row of its own, and withheld answers the lowest. */
export async function drawDay(place, unit) {
  const xaxis = dayAxis(unit);
  const [from, to] = xaxis.range;
  const { spells } = await ask(unit, "health/spells", { from, to });
  const tones = { alarm: "alarm", warning: "warning-ink" };
  const tone = (grade) => (grade ? (tones[levelOfGrade(grade)] ?? "quiet") : "unknown");
  const color = spells.map((each) => colour(tone(each.grade)));
  const words = ({ grade }) => (grade ? named(LABELS[grade]) : t("No answer"));
  const bars = {
    type: "bar",
    orientation: "h",
    base: spells.map((each) => ms(each.from)),
    x: spells.map((each) => ms(each.to) - ms(each.from)),
    y: spells.map((each) => each.grade ?? 0),
    width: 0.75,
    marker: { color, line: { width: 0.6, color } },
    hovertext: spells.map(
      (each) => `${hourMinute(each.from, unit)}–${hourMinute(each.to, unit)}  ${words(each)}`,
    ),
    hoverinfo: "text",
  };
  const rows = [...LABELS.keys()];
  draw(place, [bars], {
    barmode: "overlay",
    xaxis,
    yaxis: {
      range: [-0.6, 9.6],
      tickvals: rows,
      ticktext: rows.map((row) => row || SIGNS.unknown),
    },
    margin: { l: 24 },
  });
}
