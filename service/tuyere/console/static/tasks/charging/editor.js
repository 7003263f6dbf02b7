// The what-if editor, in which an operator also modifies advice.

import { ask, call, unitPath } from "../../api.js";
import { button, h, show } from "../../dom.js";
import { duration, ms, signed } from "../../format.js";
import { failureFlag, flag, withheld } from "../../parts.js";
import { t } from "../../words.js";
import { entryName, faultsOf, numberIn, stepOf, tilted } from "./bounds.js";
import { ROWS, burdenPicture, isAngles, matrixGrid } from "./matrix.js";
import { SIGNALS, comparison } from "../forecast.js";

const MAX_FAULTS_SHOWN = 3;
const ARROWS = { ArrowUp: 1, ArrowDown: -1 };

const lastChange = (name, before, after) =>
  h("b", signed(after.value.at(-1) - before.value.at(-1), SIGNALS[name][1] + 1));

/**
 * Once its element is on the page, `begin` draws it. What is typed is never altered: a wrong entry
 * is marked and named, and the form that holds the editor cannot be sent until it is put right.
 */
export function matrixEditor(unit, present, start) {
  const byRow = (make) => Object.fromEntries(Object.keys(ROWS).map((row) => [row, make(row)]));
  const [inputs, tiltButtons] = [byRow(() => []), byRow(() => [])];
  const typed = () => byRow((row) => inputs[row].map((input) => numberIn(input.value)));
  let latestRequest = 0;
  const [remark, outcome] = [h("div.remark", { role: "status" }), h("div")];
  const [picture, compared] = [burdenPicture(), comparison(Object.keys(SIGNALS))];
  const run = button(t("Run the what-if"), whatIf, "main");

  function cell(row, n) {
    function onkeydown(event) {
      const stepped = numberIn(input.value) + ARROWS[event.key] * stepOf(row);
      // Enter must not send a decision.
      if (event.key === "Enter" || event.key in ARROWS) event.preventDefault();
      if (stepped >= 0) ((input.value = stepped), changed());
    }
    // A number field drops what it does not know, and so turns 38,5 into 385.
    const input = h("input", {
      inputmode: "decimal",
      autocomplete: "off",
      size: 4,
      "aria-label": entryName(row, n),
      oninput: changed,
      onkeydown,
    });
    inputs[row][n] = input;
    const limits = h("small", `${unit.bounds.lower[row][n]}–${unit.bounds.upper[row][n]}`);
    return h("td", h("del", present[row][n]), input, limits);
  }

  function tilts(row) {
    const by = (degrees, words) =>
      button(words, () => fill({ [row]: tilted(typed()[row], unit.bounds, row, degrees) }));
    if (isAngles(row)) tiltButtons[row] = [by(0.5, t("← Wall")), by(-0.5, t("Centre →"))];
    return h("td.tilts", tiltButtons[row]);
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
    const faults = byRow((row) => faultsOf(matrix[row], unit.bounds, row));
    for (const row of Object.keys(ROWS)) {
      inputs[row].forEach((input, n) => {
        input.parentNode.classList.toggle("changed", matrix[row][n] !== present[row][n]);
        input.setCustomValidity(faults[row][n]);
      });
      for (const each of tiltButtons[row]) each.disabled = faults[row].some(Boolean);
    }
    const listed = Object.values(faults).flat().filter(Boolean).slice(0, MAX_FAULTS_SHOWN);
    run.disabled = listed.length > 0;
    show(remark, run.disabled && flag("warning", listed.join(" ")));
    show(outcome, h("p.quiet", t("Run the what-if to see the next four hours under this matrix.")));
    compared.element.hidden = true;
    picture.show(unit, present, run.disabled ? present : matrix);
  }

  async function whatIf() {
    const [request, matrix] = [(latestRequest += 1), typed()];
    try {
      const altered = await call("POST", unitPath(unit, "forecast"), { json: { matrix }, unit });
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
      matrixGrid(cell, tilts),
      remark,
      picture.element,
      h("div.buttons", run, reset),
      outcome,
      compared.element,
    ),
    begin: () => fill(start),
    matrix: typed,
  };
}
