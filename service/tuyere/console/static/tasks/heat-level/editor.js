// A change of the coal rate, as a decision's dialog shows it and as an operator modifies it.

import { button, h, show } from "../../dom.js";
import { fixed, signed } from "../../format.js";
import { decimalField, figure, flag, numberIn } from "../../parts.js";
import { named, t } from "../../words.js";
import { MEASUREMENTS } from "./courses.js";

/** In t/h. A second decimal is shown only where a set point has one. */
export const rate = (value) => fixed(value, 2).replace(/0$/, "");

export function theChange({ present, gain, coal_rate }, chosen = coal_rate) {
  const effects = Object.entries(MEASUREMENTS).map(
    ([name, [measure, decimals]]) =>
      name in gain &&
      figure(signed(gain[name] * (chosen - present), decimals), measure, named(name), "", "small"),
  );
  return h(
    "div.coal-change",
    figure(`${rate(present)} → ${rate(chosen)}`, "t/h", named("coal_rate")),
    h("h3", t("Once it has taken full effect")),
    h("div.figures", effects),
  );
}

/** What is typed is never altered: a wrong entry is named, and the dialog cannot be sent. */
export function coalEditor(advice) {
  const { low, high, step } = advice.limits;
  const outcome = h("div", { role: "status" });
  const input = decimalField({ size: 6, oninput: changed });
  const typed = () => numberIn(input);

  function changed() {
    const isAllowed = low <= typed() && typed() <= high;
    const fault = t("Give a rate from {} to {} t/h, with a point for decimals.", low, high);
    input.setCustomValidity(isAllowed ? "" : fault);
    show(outcome, isAllowed ? theChange(advice, typed()) : flag("warning", fault));
  }

  function move(steps) {
    const from = Number.isNaN(typed()) ? advice.coal_rate : typed();
    input.value = rate(Math.min(Math.max(from + steps * step, low), high));
    changed();
  }

  input.value = rate(advice.coal_rate);
  changed();
  const field = h("label.inline", `${named("coal_rate")}, t/h`, input);
  const steps = [-1, 1].map((n) => button(`${n > 0 ? "+" : "−"}${step}`, () => move(n)));
  return { element: h("div.editor", h("div.buttons", field, steps), outcome), rate: typed };
}
