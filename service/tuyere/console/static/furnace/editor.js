// The what-if editor, in which an operator also modifies advice.

import { ask, at, call } from "../api.js";
import { button, h, show } from "../dom.js";
import { duration, ms, signed } from "../format.js";
import { complaint, flag, withheld } from "../parts.js";
import { t } from "../words.js";
import { isWithin, nearest, room, stepOf, tilt } from "./bounds.js";
import { ROWS, burdenPicture, isAngles, matrixGrid } from "./matrix.js";
import { SIGNALS, comparison } from "./trends.js";

/** Once its element is on the page, `begin` draws it. */
export function matrixEditor(unit, present, start) {
  let matrix = structuredClone(start);
  let asked = 0;
  const [cells, remark, outcome] = [[], h("div.remark", { role: "status" }), h("div")];
  const [picture, compared] = [burdenPicture(), comparison(Object.keys(SIGNALS))];
  const run = button(t("Run the what-if"), whatIf, "main");

  function cell(row, n) {
    const label = t("{}, position {}", ROWS[row], n + 1);
    const onchange = () => enter(row, n, label, input.valueAsNumber);
    // Enter takes the figure. It must not send a decision.
    const onkeydown = (event) => event.key === "Enter" && (event.preventDefault(), onchange());
    const input = h("input", {
      type: "number",
      step: stepOf(row),
      "aria-label": label,
      onchange,
      onkeydown,
    });
    const [was, limits] = [
      h("del", present[row][n]),
      h("small", `${unit.bounds.lower[row][n]}–${unit.bounds.upper[row][n]}`),
    ];
    const element = h("td", was, input, limits);
    cells.push({ row, n, input, element });
    return element;
  }

  function tilts(row) {
    const by = (degrees, words) =>
      button(words, () => (tilt(matrix, unit.bounds, row, degrees), changed()));
    return h("td.tilts", isAngles(row) && [by(0.5, t("← Wall")), by(-0.5, t("Centre →"))]);
  }

  function enter(row, n, label, wish) {
    if (wish === matrix[row][n]) return;
    matrix[row][n] = nearest(matrix, unit.bounds, row, n, wish);
    const why = t(
      "{} must be from {} to {}, in steps of {}.",
      label,
      ...room(matrix, unit.bounds, row, n),
      stepOf(row),
    );
    changed(matrix[row][n] !== wish && flag("notice", why));
  }

  function changed(said) {
    asked += 1;
    for (const { row, n, input, element } of cells) {
      input.value = matrix[row][n];
      element.classList.toggle("changed", matrix[row][n] !== present[row][n]);
      input.setCustomValidity(
        isWithin(matrix, unit.bounds, row, n) ? "" : t("Outside the unit's bounds."),
      );
    }
    run.disabled = cells.some(({ input }) => !input.validity.valid);
    show(
      remark,
      said,
      run.disabled && flag("warning", t("Bring the marked entries within the unit's bounds.")),
    );
    show(outcome, h("p.quiet", t("Run the what-if to see the next four hours under this matrix.")));
    compared.element.hidden = true;
    picture.show(unit, present, matrix);
  }

  async function whatIf() {
    const own = (asked += 1);
    try {
      const altered = await call("POST", at(unit, "forecast"), { json: { matrix }, unit });
      const kept = await ask(unit, "forecast", { at: altered.at });
      if (own !== asked) return;
      const reason = altered.reason ?? kept.reason;
      if (reason) return show(outcome, withheld(reason));
      const ahead = duration(ms(kept.result.time.at(-1)) - ms(kept.at));
      show(
        outcome,
        h("h3", t("What the change does after {}", ahead)),
        Object.values(kept.result.withheld).map(withheld),
      );
      compared.element.hidden = false;
      compared.show(
        unit,
        kept.result.time,
        kept.result.signals,
        altered.result.signals,
        (name, before, after) =>
          h("b", signed(after.value.at(-1) - before.value.at(-1), SIGNALS[name][1] + 1)),
      );
    } catch (error) {
      show(outcome, complaint(error));
    }
  }

  const reset = button(
    t("Back to the present matrix"),
    () => ((matrix = structuredClone(present)), changed()),
  );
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
    begin: () => changed(),
    matrix: () => matrix,
  };
}
