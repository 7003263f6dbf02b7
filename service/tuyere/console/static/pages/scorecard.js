// How a task's versions have done in service, each beside the naive answer.

import { h, table } from "../dom.js";
import { decimalsFor, fixed, range, rounded, shortTime } from "../format.js";
import { SIGNALS } from "../tasks/forecast.js";
import { MEASUREMENTS } from "../tasks/heat-level/courses.js";
import { flag } from "../parts.js";
import { joined, named, t } from "../words.js";

const UNITS_OF_MEASURE = { ...SIGNALS, ...MEASUREMENTS, tap_temperature: ["°C"] };

/** The decimals that give each of the figures so many digits, or one fewer. A 0 needs none. */
function sharedDecimals(figures, digits = 3) {
  const each = figures.filter(Boolean).map((figure) => decimalsFor(figure, digits));
  return each.length ? Math.max(Math.min(...each), Math.max(...each) - 1) : 0;
}

export const sideBySide = (figures, digits) =>
  figures.map((figure) => fixed(figure, sharedDecimals(figures, digits)));

/** `models` says which versions are in place now. */
export function scorecardOf({ naive, retraining, ...byRole }, models, unit) {
  const titles = {
    live: [t("As live"), t("Formerly live")],
    shadow: [t("As shadow"), t("Formerly shadow")],
  };
  const empty = t("Nothing is scored yet. Answers that were calculated afterwards do not count.");
  if (!byRole.live.length && !byRole.shadow.length) return h("p.quiet", empty);
  const [present, former] = [[], []];
  for (const [role, [now, before]] of Object.entries(titles)) {
    const refusals = models.not_loaded.filter((each) => each.role === role);
    const inPlace = [models[role], ...refusals.map((each) => each.answering)];
    const hasCard = byRole[role].some((card) => card.version === models[role]);
    if (models[role] && !hasCard && !refusals.length)
      present.push([now, { version: models[role] }]);
    for (const card of byRole[role])
      if (inPlace.includes(card.version)) present.push([now, card]);
      else former.push([before, card]);
  }
  const about = naive
    ? t("Naive is {}.", naive)
    : t("No stored data can prove this task's answers right or wrong.");
  // Inputs drift in most weeks, and that alone needs no attention.
  const level = retraining?.due === false ? "notice" : "warning";
  return [
    retraining && retrainingFlag(retraining),
    h("p.quiet", about),
    [...present, ...former].map(([role, card]) => version(role, card, naive, unit, level)),
  ];
}

const retrainingFlag = ({ due, message, command }) =>
  due
    ? flag("warning", message, h("br"), t("To train it again: "), h("code", command))
    : h("p", message);

function version(role, card, naive, unit, level) {
  const title = h("h3", role, " ", h("code", card.version), card.method && ` · ${card.method}`);
  if (!card.answers)
    return h("div.version", title, h("p", t("It has given no answer in this time.")));
  const codes = Object.entries(card.reasons).map(([code, count]) => `${named(code)} ${count}`);
  const counted = t(
    "Answers: {}, from {} to {}. Withheld: {} %.",
    card.answers,
    shortTime(card.first, unit),
    shortTime(card.last, unit),
    card.withheld,
  );
  return h(
    "div.version",
    title,
    h("p", counted, codes.length > 0 && t(" Of those: {}.", joined(codes))),
    naive && scores(card.against_live?.length ? card.against_live : card.scores),
    card.drift.filter((each) => each.drifted).map((each) => flag(level, drift(each))),
  );
}

/** One row a target, with the candidates side by side under each measure. */
function scores(rows) {
  const labels = {
    model: t("Model"),
    shadow: t("Shadow model"),
    live: t("Live model"),
    naive: t("Naive"),
  };
  const candidates = Object.keys(labels).filter((each) => each in (rows[0] ?? {}));
  const measures = {
    mae: t("Mean error"),
    hit_rate: t("Hits, %"),
    coverage: t("Inside the band, %"),
  };
  const columns = Object.keys(measures)
    .flatMap((measure) => candidates.map((who) => [measure, who]))
    .filter(([measure, who]) => rows.some((row) => row[who][measure] !== null));
  // Only a figure that is better than all beside it is bold. A wider band is no better.
  const cell = (row, [measure, who]) => {
    const [figures, place] = [
      candidates.map((each) => row[each][measure]),
      candidates.indexOf(who),
    ];
    const alike = rows.filter((each) => each.signal === row.signal);
    const errors = alike.flatMap((each) => candidates.map((other) => each[other].mae));
    const texts = figures.map((each) =>
      fixed(each, measure === "mae" ? sharedDecimals(errors) : 0),
    );
    const better = { mae: -1, hit_rate: 1, coverage: 0 }[measure];
    const isBest = figures.every(
      (other, n) =>
        n === place || (texts[n] !== texts[place] && better * (figures[place] - other) > 0),
    );
    return isBest ? h("b", texts[place]) : texts[place];
  };
  return table(
    [
      t("Target"),
      `#${t("Rows")}`,
      ...columns.map(([measure, who]) => `#${measures[measure]}\n${labels[who]}`),
    ],
    rows.map((row) => [
      [
        row.target,
        row.tolerance > 0 &&
          h("span.quiet", ` ±${row.tolerance}\u00a0${UNITS_OF_MEASURE[row.signal]?.[0] ?? ""}`),
      ],
      row.rows,
      ...columns.map((each) => cell(row, each)),
    ]),
    t("None of its answers can be checked yet."),
  );
}

/** An input drifts by its median, or by the share of it that is new to the model. */
function drift({ signal, median, outside, training_low: low, training_high: high, unit }) {
  const [name, share] = [named(signal), fixed(outside, 0)];
  if (low <= median && median <= high)
    return t("Drift: {} was outside its training range for {} % of the answers.", name, share);
  const now = `${rounded(median, 4)} ${unit}`.trim();
  const usual = range({ low, high }, decimalsFor(high, 4));
  return t("Drift: {} is about {}, and was mostly {} in training.", name, now, usual);
}
