// Charging advice: the advised matrix, its expected effect, and the operators' decisions.

import { decisionDialogs, headline, lastDecisions, logTable } from "../../advice.js";
import { ask, pastAnswer } from "../../api.js";
import { button, h, show } from "../../dom.js";
import { range, shortTime, signed } from "../../format.js";
import { card, figure, sentences, taskCard, withheld } from "../../parts.js";
import { named, t } from "../../words.js";
import { decide, modify, recordCharged, whatIf } from "./decisions.js";
import { burdenPicture, matrixTable, sameMatrix } from "./matrix.js";
import { comparison } from "../forecast.js";

export const CHARGING = { prefix: [], applied: "charged" };

export function chargingCard({ may, refresh }) {
  const [verdict, grid, effects] = [h("div"), h("div"), h("div.figures")];
  const [actions, log] = [h("div.buttons"), h("div.log")];
  const picture = burdenPicture();
  const compared = comparison(["eta_co", "pressure_drop", "top_temperature"]);
  const expected = h(
    "div.expected",
    h("h3", t("Once the burden has descended")),
    effects,
    h("h3", t("The first four hours, with and without the change")),
    compared.element,
  );
  const panel = card(
    t("Charging advice"),
    "advice",
    verdict,
    grid,
    picture.element,
    expected,
    actions,
    log,
  );
  /** What the card shows. A button reads this when it is pressed. */
  let shown;
  const dialogs = decisionDialogs(CHARGING, refresh);

  function buttons({ advice, present }, last) {
    const act =
      (action, ...more) =>
      () =>
        action(shown, ...more);
    const decidable = may.decide && advice?.action === "adjust";
    const uncharged =
      last?.decision !== "rejected" &&
      last?.matrix &&
      !last.charged &&
      !sameMatrix(last.matrix, present) &&
      sameMatrix(last.advice.present, present);
    return [
      decidable && button(t("Accept"), act(decide, dialogs, "accepted"), "main"),
      may.decide && advice && button(t("Modify"), act(modify, dialogs)),
      decidable && button(t("Reject"), act(decide, dialogs, "rejected")),
      may.decide && uncharged && button(t("Record as charged"), act(recordCharged, refresh)),
      present && button(t("What if…"), act(whatIf)),
    ];
  }

  return taskCard(panel, async (unit) => {
    const [answer, decisions, { matrices }] = await Promise.all([
      unit.past ? pastAnswer(unit, "charging") : ask(unit, "recommendation"),
      lastDecisions(unit, CHARGING),
      ask(unit, "matrices", { to: unit.past?.at }),
    ]);
    const advice = answer.result;
    const present = advice?.present ?? matrices.at(-1)?.matrix;
    const proposed = advice?.matrix ?? present;
    panel.element.classList.toggle("unused", !answer.model && !present);
    shown = { unit, advice, present, last: decisions.at(-1) };
    dialogs.update(advice, answer.reason);
    show(
      verdict,
      advice
        ? [headline(unit, advice, decisions, whatToDo(advice)), sentences(advice.reasons)]
        : withheld(answer.reason),
    );
    show(grid, present && matrixTable(present, proposed));
    picture.element.hidden = !present;
    if (present) picture.show(unit, present, proposed);
    expected.hidden = advice?.action !== "adjust";
    if (!expected.hidden) {
      const { settled, saving, forecast } = advice.expected;
      show(effects, settledFigures(settled, saving));
      compared.show(unit, forecast.time, forecast.without, forecast.with);
    }
    show(actions, !unit.past && buttons(shown, present && shown.last));
    show(log, decisions.length > 0 && logTable(unit, decisions, (each) => outcome(each, unit)));
    return answer;
  });
}

function whatToDo({ going_back, action }) {
  if (going_back) return t("Go back");
  return action === "adjust" ? t("Adjust the matrix") : t("Hold the matrix");
}

function settledFigures(settled, saving) {
  const shown = [
    [settled.eta_co, t("points"), named("eta_co"), 2],
    [settled.pressure_drop, "kPa", named("pressure_drop"), 1],
    [settled.top_temperature, "°C", named("top_temperature"), 0],
    [saving.coke_kg_per_t, "kg/t", t("Coke saved, roughly"), 1],
  ];
  return shown.map(
    ([each, measure, label, decimals]) =>
      each && figure(signed(each.value, decimals), measure, label, range(each, decimals), "small"),
  );
}

function outcome({ decision, charged }, unit) {
  if (charged) return t("charged {}", shortTime(charged.time, unit));
  return decision !== "rejected" && t("not charged yet");
}
