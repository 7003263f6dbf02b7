// The grade, its reasons, and its last 24 hours.

import { ask, pastAnswer } from "../api.js";
import { chart, colour, dayAxis, draw } from "../charts.js";
import { h, show } from "../dom.js";
import { hourMinute, ms, percent } from "../format.js";
import { SIGNS, card, sentences, sign, status, taskCard, verdict, withheld } from "../parts.js";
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

/** `more` stands beside it. */
export function gradeFigure({ grade, conditions = [], blast_cut }, more) {
  const level = levelOfGrade(grade);
  const names = [...conditions.map(named), ...(blast_cut && grade !== 5 ? [t("Blast cut")] : [])];
  const state = h("span.word", sign(level), h("span.value", grade), named(LABELS[grade]));
  return status("grade", level, state, names.length > 0 && h("b", names.join(" · ")), more);
}

/** A level and words. The level is null unless a blast cut is feared. */
export const earlyWarning = ({ warning }) => [
  warning ? "warning" : null,
  t("Early warning: the blast may have to be cut."),
];

/** Only some models give one. With a warning the first reason has it, and after a cut it is moot. */
const chanceOfCut = ({ risk, warning, grade, blast_cut }) =>
  !(warning || blast_cut || grade === 5) &&
  typeof risk === "number" &&
  h("p.risk", t("Chance of a blast cut within the hour"), h("b", `${percent(risk)} %`));

const coarseRows = ({ coarse }, unit) =>
  coarse &&
  h("p.aside", t("From {}-minute rows, up to {}", coarse.minutes, hourMinute(coarse.newest, unit)));

export function healthCard() {
  const [now, why] = [h("div.now"), h("div")];
  const day = chart(t("The grade in the last 24 h"), "day");
  const history = h("div.day-room", h("h3", t("The grade in the last 24 h")), day);
  const panel = card(t("Health"), "health", now, why, history);
  return taskCard(panel, async (unit, done) => {
    const [answer] = unit.past
      ? [await pastAnswer(unit, "health")]
      : await Promise.all([ask(unit, "health"), drawDay(day, unit)]);
    const { result, reason } = answer;
    show(
      now,
      result ? gradeFigure(result, chanceOfCut(result)) : withheld(reason),
      result?.warning && verdict(...earlyWarning(result)),
    );
    show(why, result && [sentences(result.reasons), coarseRows(result, unit)]);
    if (unit.past) {
      // The grade need not wait while a whole day is replayed.
      day.setAttribute("aria-busy", "true");
      done(answer, unit);
      await drawDay(day, unit, answer.origin.source);
      day.removeAttribute("aria-busy");
    }
    return answer;
  });
}

/** Each grade has a row of its own, withheld answers the lowest, and early warnings the highest. */
export async function drawDay(place, unit, source) {
  const xaxis = dayAxis(unit);
  const [from, to] = xaxis.range;
  const { spells: grades, warnings } = await ask(unit, "health/spells", { from, to, source });
  const tones = { alarm: "alarm", warning: "warning-ink" };
  const rows = [...LABELS.keys()].map((grade) =>
    grade
      ? { tick: grade, words: named(LABELS[grade]), tone: tones[levelOfGrade(grade)] ?? "quiet" }
      : { tick: SIGNS.unknown, words: t("No answer"), tone: "unknown" },
  );
  if (warnings.length)
    rows.push({ tick: SIGNS.warning, words: t("Early warning"), tone: tones.warning });
  const spells = [
    ...grades.map((each) => ({ ...each, row: each.grade ?? 0 })),
    ...warnings.map((each) => ({ ...each, row: LABELS.length })),
  ];
  const color = spells.map((each) => colour(rows[each.row].tone));
  const bars = {
    type: "bar",
    orientation: "h",
    base: spells.map((each) => ms(each.from)),
    x: spells.map((each) => ms(each.to) - ms(each.from)),
    y: spells.map((each) => each.row),
    width: 0.75,
    marker: { color, line: { width: 0.6, color } },
    hovertext: spells.map(
      (each) =>
        `${hourMinute(each.from, unit)}–${hourMinute(each.to, unit)}  ${rows[each.row].words}`,
    ),
    hoverinfo: "text",
  };
  draw(place, [bars], {
    barmode: "overlay",
    xaxis,
    yaxis: {
      range: [-0.6, rows.length - 0.4],
      tickvals: [...rows.keys()],
      ticktext: rows.map((row) => row.tick),
    },
    margin: { l: 24 },
  });
}
