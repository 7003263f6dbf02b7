// Charging advice: the advised matrix, its expected effect, and the operators' decisions.

import {
  adviceBox,
  decisionButtons,
  decisionDialogs,
  decisionOn,
  lastDecisions,
  logLines,
} from "../../advice.js";
import { ask, pastAnswer } from "../../api.js";
import { button, h, show } from "../../dom.js";
import { dateTime, range, shortTime, signed } from "../../format.js";
import { card, figure, flag, isLike, sentences, taskCard } from "../../parts.js";
import { named, t } from "../../words.js";
import { decide, modify, recordCharged, recordMatrix, whatIf } from "./decisions.js";
import { fits, matrixTable, sameMatrix } from "./matrix.js";
import { burdenPicture } from "./picture.js";
import { comparison } from "../forecast.js";

export const CHARGING = { prefix: [], applied: "charged" };

/** The reason that the card shows as figures. */
const IN_FIGURES = t(
  "Expected once the burden has descended: η_CO {} points, pressure drop {} kPa, top {} °C.",
  ..."|||",
);

export function chargingCard({ may, refresh }) {
  const [grid, effects, picture] = [h("div"), h("div.figures"), burdenPicture()];
  const box = adviceBox(grid);
  const compared = comparison(["eta_co", "pressure_drop", "top_temperature"]);
  const soon = h(
    "div.soon",
    h("h3", t("The first four hours, with and without the change")),
    compared.element,
  );
  const expected = h("div.expected", h("h3", t("Once the burden has descended")), effects);
  const pictures = h("div.pictures", picture.element, soon);
  const panel = card(t("Charging advice"), "advice", box.element, expected, pictures);
  /** What the card shows. A button reads this when it is pressed. */
  let shown;
  const dialogs = decisionDialogs(CHARGING, refresh);

  const press = (decision) =>
    decision === "modified" ? modify(shown, dialogs) : decide(shown, dialogs, decision);

  function buttons({ advice, present }, decisions) {
    const act = (action) => () => action(shown, refresh);
    const last = present && decisions.at(-1);
    const uncharged =
      last?.decision !== "rejected" &&
      last?.matrix &&
      !last.charged &&
      !sameMatrix(last.matrix, present) &&
      sameMatrix(last.advice.present, present);
    return [
      may.decide && advice && decisionButtons(advice, decisions, press),
      may.decide && uncharged && button(t("Record as charged"), act(recordCharged)),
      may.decide && !uncharged && button(t("Record a matrix"), act(recordMatrix)),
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
    const newest = advice?.present ?? matrices.at(-1)?.matrix;
    const present = newest && fits(newest, unit.chute) ? newest : undefined;
    const decided = decisionOn(advice, decisions);
    const chosen = decided?.decision === "rejected" ? newest : decided?.matrix;
    const proposed = chosen ?? advice?.matrix ?? newest;
    const isAdvised = advice && sameMatrix(proposed, advice.matrix);
    panel.element.classList.toggle("unused", !answer.model && !newest);
    shown = { unit, advice, present, proposed, last: decisions.at(-1) };
    dialogs.update(advice, answer.reason);
    box.show(
      { unit, advice, decisions, reason: answer.reason },
      advice && whatToDo(advice, decided),
      isAdvised && [
        sentences(advice.reasons.filter((each) => !isLike(each, IN_FIGURES))),
        trial(advice, unit),
        evidence(advice),
      ],
      newest &&
        !present &&
        flag("unknown", t("This matrix is of an earlier chute. Record the present one.")),
    );
    show(grid, newest && matrixTable(unit.chute, newest, proposed));
    picture.element.hidden = !present;
    if (present) picture.show(unit, present, proposed);
    expected.hidden = advice?.action !== "adjust" || !isAdvised;
    // A trial is judged over days, and not by its first hours.
    soon.hidden = expected.hidden || Boolean(advice.trial);
    const { settled, saving, forecast } = advice?.expected ?? {};
    if (!expected.hidden) show(effects, settledFigures(settled, saving));
    if (!soon.hidden) compared.show(unit, forecast.time, forecast.without, forecast.with);
    show(box.actions, !unit.past && buttons(shown, decisions));
    show(box.log, logLines(unit, decisions, outcome));
    return answer;
  });
}

function whatToDo({ going_back, action }, decided) {
  if (decided?.decision === "rejected") return t("Advice rejected: the matrix stays");
  if (decided?.decision === "modified") return t("Charge the chosen matrix");
  if (going_back) return t("Go back");
  return action === "adjust" ? t("Adjust the matrix") : t("Hold the matrix");
}

const trial = ({ trial }, unit) =>
  trial &&
  h(
    "div.trial",
    h("b.badge", t("TRIAL")),
    h("b", t("Watch it until {}, and go back if:", dateTime(trial.watch_until, unit))),
    sentences(trial.go_back_if),
  );

function evidence({ evidence }) {
  if (!evidence) return null;
  const plant = Math.round(100 * evidence.plant);
  const basis = [plant, evidence.changes, 100 - plant];
  return h(
    "p.aside",
    t("Evidence: {} % from this furnace (changes: {}), {} % from the simulator.", ...basis),
  );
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

/** What was charged after a decision, which need not be what it chose. */
function outcome({ decision, matrix, charged, advice }, unit) {
  const isTaken = decision !== "rejected";
  if (!charged) return isTaken && !sameMatrix(matrix, advice.present) && t("not charged yet");
  const time = shortTime(charged.time, unit);
  if (isTaken && sameMatrix(matrix, charged.matrix)) return t("charged {}", time);
  return h("span.quiet", t("The matrix was changed at {}.", time));
}
