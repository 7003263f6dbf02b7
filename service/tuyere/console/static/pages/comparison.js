// A version against the live one, on rows that neither has learned from.

import { h, table } from "../dom.js";
import { flag } from "../parts.js";
import { t } from "../words.js";
import { sideBySide } from "./scorecard.js";

export function comparisonOf({ verdict, message, scores }) {
  const measures = { mae: t("Mean error"), wrong: t("Wrong, %") };
  const figures = [t("Rows"), t("This version"), t("Live model"), t("Naive")];
  const rows = scores.map(({ target, measure, rows, candidate, live, naive }) => [
    target,
    measures[measure],
    rows,
    ...sideBySide([candidate, live, naive]),
  ]);
  return [
    verdict === "worse" ? flag("warning", message) : h("p", message),
    rows.length > 0 && table([t("Target"), "", ...figures.map((each) => `#${each}`)], rows),
  ];
}
