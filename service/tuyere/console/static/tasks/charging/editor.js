// The matrix editor, in which an operator tries a what-if, modifies advice, or records a matrix.

import { ask, call, unitPath } from "../../api.js";
import { button, h, show } from "../../dom.js";
import { duration, ms, signed } from "../../format.js";
import { decimalField, failureFlag, flag, numberIn, withheld } from "../../parts.js";
import { t } from "../../words.js";
import { absurdities, breaches, entryName, rounded, stepOf, tilted } from "./bounds.js";
import { blankMatrix, isAngles, isWallFirst, matrixGrid } from "./matrix.js";
import { burdenPicture } from "./picture.js";
import { SIGNALS, comparison } from "../forecast.js";

const MAX_FAULTS_SHOWN = 3;
const ARROWS = { ArrowUp: 1, ArrowDown: -1 };

const lastChange = (name, before, after) =>
  h("b", signed(after.value.at(-1) - before.value.at(-1), SIGNALS[name][1] + 1));

/**
 * Once its element is on the page, `begin` draws it. What is typed is never altered: a wrong entry
 * is marked and named, and the form that holds the editor cannot be sent until it is put right.
 * A matrix that `isCharged` already is only warned of if it breaks the bounds, and has no what-if.
 */
export function matrixEditor(unit, known, { start, isCharged } = {}) {
  const { chute, bounds } = unit;
  const present = known ?? blankMatrix(chute);
  const isBound = Boolean(bounds) && !isCharged;
  const byRow = (make) => Object.fromEntries(Object.keys(present).map((row) => [row, make(row)]));
  function faultsOf(matrix, row) {
    const broken = isBound ? breaches(unit, matrix, row) : [];
    return absurdities(unit, matrix, row).map((fault, n) => broken[n] || fault);
  }
  const [inputs, tiltButtons] = [byRow(() => []), byRow(() => [])];
  const typed = () => byRow((row) => inputs[row].map(numberIn));
  let latestRequest = 0;
  const [remark, outcome] = [h("div.remark", { role: "status" }), h("div")];
  const [picture, compared] = [burdenPicture(), comparison(Object.keys(SIGNALS))];
  const run = button(t("Run the what-if"), whatIf, "main");

  function cell(row, n) {
    function onkeydown(event) {
      const stepped = rounded(numberIn(input) + ARROWS[event.key] * stepOf(chute, row));
      // Enter must not send a decision.
      if (event.key === "Enter" || event.key in ARROWS) event.preventDefault();
      if (stepped >= 0) ((input.value = stepped), changed());
    }
    const input = decimalField({
      size: 4,
      "aria-label": entryName(row, n),
      oninput: changed,
      onfocus: () => input.select(),
      onkeydown,
    });
    inputs[row][n] = input;
    const limits = bounds && h("small", `${bounds.lower[row][n]}–${bounds.upper[row][n]}`);
    return h("td", known && h("del", present[row][n]), input, limits);
  }

  function tilts(row) {
    const moved = (sign) => tilted(chute, typed(), row, sign, (each) => faultsOf(each, row));
    const by = (sign, words) => button(words, () => fill({ [row]: moved(sign) }));
    if (!isAngles(row)) return null;
    tiltButtons[row] = isWallFirst(present, chute)
      ? [by(1, t("← Wall")), by(-1, t("Centre →"))]
      : [by(-1, t("← Centre")), by(1, t("Wall →"))];
    return h("td.tilts", { rowspan: 2 }, tiltButtons[row]);
  }

  function fill(rows) {
    for (const [row, values] of Object.entries(rows)) {
      values.forEach((value, n) => (inputs[row][n].value = value));
    }
    changed();
  }

  function changed() {
    latestRequest += 1;
    const matrix = typed();
    const faults = byRow((row) => faultsOf(matrix, row));
    for (const row of Object.keys(present)) {
      inputs[row].forEach((input, n) => {
        input.parentNode.classList.toggle("changed", !!known && matrix[row][n] !== known[row][n]);
        input.setCustomValidity(faults[row][n]);
      });
      for (const each of tiltButtons[row]) each.disabled = faults[row].some(Boolean);
    }
    const listed = (found) => Object.values(found).flat().filter(Boolean);
    run.disabled = listed(faults).length > 0;
    const said = listed(run.disabled ? faults : byRow((row) => breaches(unit, matrix, row)));
    const words = said.slice(0, MAX_FAULTS_SHOWN);
    if (isCharged && !run.disabled) words.push(t("Record it only if it was really charged so."));
    show(remark, said.length > 0 && flag(run.disabled ? "warning" : "notice", words.join(" ")));
    show(outcome, h("p.quiet", t("Run the what-if to see the next four hours under this matrix.")));
    compared.element.hidden = true;
    picture.show(unit, present, run.disabled ? present : matrix);
  }

  async function whatIf() {
    const [request, matrix] = [(latestRequest += 1), typed()];
    try {
      const options = { json: { matrix }, unit, isChange: false };
      const altered = await call("POST", unitPath(unit, "forecast"), options);
      const kept = await ask(unit, "forecast", { at: altered.at });
      if (request !== latestRequest) return;
      const reason = altered.reason ?? kept.reason;
      if (reason) return show(outcome, withheld(reason));
      const ahead = duration(ms(kept.result.time.at(-1)) - ms(kept.at));
      show(
        outcome,
        h("h3", t("What the change does after {}", ahead)),
        Object.values(kept.result.withheld).map(withheld),
      );
      compared.element.hidden = false;
      const { time, signals } = kept.result;
      compared.show(unit, time, signals, altered.result.signals, lastChange);
    } catch (error) {
      show(outcome, failureFlag(error));
    }
  }

  const reset = button(t("Back to the present matrix"), () => fill(present));
  return {
    element: h(
      "div.editor",
      matrixGrid(chute, present, cell, tilts),
      remark,
      picture.element,
      !isCharged && [h("div.buttons", run, reset), h("div.outcome", outcome, compared.element)],
    ),
    begin: () => fill(start ?? present),
    matrix: typed,
  };
}
