// How a task's versions have done in service, each beside the naive answer.

import { h, table } from "../dom.js";
import { decimalsFor, fixed, range, rounded, shortTime } from "../format.js";
import { SIGNALS } from "../tasks/forecast.js";
import { MEASUREMENTS } from "../tasks/heat-level/courses.js";
import { flag } from "../parts.js";
import { joined, named, t } from "../words.js";

const UNITS_OF_MEASURE = { ...SIGNALS, ...MEASUREMENTS, tap_temperature: ["°C"] };

export function scorecardOf({ naive, retraining, live, shadow }, unit) {
  const cards = [
    ...live.map((each) => [t("As live"), each]),
    ...shadow.map((each) => [t("As shadow"), each]),
  ];
  const empty = t("Nothing is scored yet. Answers that were calculated afterwards do not count.");
  if (!cards.length) return h("p.quiet", empty);
  const about = naive
    ? t("Naive is {}.", naive)
    : t("No stored data can prove this task's answers right or wrong.");
  // Inputs drift in most weeks, and that alone needs no attention.
  const level = retraining?.due === false ? "notice" : "warning";
  return [
    retraining && retrainingFlag(retraining),
    h("p.quiet", about),
    cards.map(([role, card]) => version(role, card, naive, unit, level)),
  ];
}

const retrainingFlag = ({ due, message, command }) =>
  due
    ? flag("warning", message, h("br"), t("To train it again: "), h("code", command))
    : h("p", message);

function version(role, card, naive, unit, level) {
  const codes = Object.entries(card.reasons).map(([code, count]) => `${named(code)} ${count}`);
  const counted = t(
    "Answers from {} to {}: {}. Withheld: {} %.",
    shortTime(card.first, unit),
    shortTime(card.last, unit),
    card.answers,
    card.withheld,
  );
  return h(
    "div.version",
    h("h3", role, " ", h("code", card.version), ` · ${card.method}`),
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
  const columns = Object.keys(measures).flatMap((measure) =>
    candidates.map((who) => [measure, who]),
  );
  const cell = (row, [measure, who]) => {
    const text = fixed(row[who][measure], measure === "mae" ? decimalsFor(row.naive.mae) : 0);
    return who === "naive" ? h("span.quiet", text) : h("b", text);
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
          h("span.quiet", ` ±${row.tolerance} ${UNITS_OF_MEASURE[row.signal]?.[0] ?? ""}`),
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
