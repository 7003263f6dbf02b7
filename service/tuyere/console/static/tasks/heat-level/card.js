// The hearth's heat level: its state, its course, what is on its way, and advice on the coal rate.

import {
  adviceBox,
  decisionButtons,
  decisionDialogs,
  decisionOn,
  lastDecisions,
  logLines,
} from "../../advice.js";
import { ask, pastAnswer } from "../../api.js";
import { h, show, table } from "../../dom.js";
import { fixed, hourMinute, ms, percent, shortTime, signed } from "../../format.js";
import { card, flag, sentences, sign, status, taskCard, withheld } from "../../parts.js";
import { named, t } from "../../words.js";
import { MEASUREMENTS, courses } from "./courses.js";
import { coalEditor, rate, theChange } from "./editor.js";

export const COAL = { prefix: ["heat-level"], applied: "applied" };

/** Each one's unit and decimals. */
const CAUSES = {
  coal_rate: ["t/h", 1],
  blast_temperature: ["°C", 0],
  oxygen_enrichment: ["%", 1],
  blast_volume: ["m³/min", 0],
  eta_co: [t("points"), 1],
  cooling_water_rise: ["K", 1],
};
const MAX_CAUSES = 3;
const ALARM_STEP = 3; // four hours ahead
const ARROWS = { cooling: "↘", steady: "→", warming: "↗" };

export const heatLevelOf = (unit) =>
  unit.past ? pastAnswer(unit, "heat-level") : ask(unit, "heat-level");

/** A level and words. The level is null while the hearth is normal, and is expected to stay so. */
export function hearthWarning({ state, expected_state: expected, heading, chill, time }, unit) {
  if (chill) return ["alarm", t("The hearth is chilled. It needs coke, and not more coal.")];
  // Any forecast drifts back to the usual level, but the heading follows only what is on its way.
  if (state !== "normal" && expected === "normal" && heading === "steady")
    return ["warning", t("Do not count on it to recover by itself.")];
  const by = hourMinute(time.at(-1), unit);
  const words = {
    cold: state === "cold" ? t("Still cold at {}", by) : t("Cold by {}", by),
    normal: state === "normal" ? t("Still normal at {}", by) : t("Normal again by {}", by),
    hot: state === "hot" ? t("Still hot at {}", by) : t("Hot by {}", by),
  }[expected];
  const level = state === "normal" && expected === "normal" ? null : "warning";
  return [level, t("{}, if nothing is changed.", words)];
}

/** The greater chance of leaving a band, at the hour that the alarms look to. */
function chanceOfLeaving({ signals, judged_by: name, time }, unit) {
  const [under, over] = [signals[name].p_low[ALARM_STEP], signals[name].p_high[ALARM_STEP]];
  const at = hourMinute(time[ALARM_STEP], unit);
  return under >= over
    ? t("{} % chance of cold iron at {}", percent(under), at)
    : t("{} % chance of hot iron at {}", percent(over), at);
}

function stateFigure(result, unit) {
  const [level, outlook] = hearthWarning(result, unit);
  const word = h("span.word.value", sign(level), named(result.state));
  const heading = h("b", `${ARROWS[result.heading]} ${named(result.heading)}`);
  const first = h("p.heading", heading, chanceOfLeaving(result, unit));
  return status("hearth", level, word, first, outlook);
}

/** `answerOf(unit)` gives the task's answer. */
export function heatLevelCard({ may, refresh }, answerOf) {
  const [state, coming] = [h("div.now"), h("div.on-its-way")];
  const [box, charts] = [adviceBox(), courses()];
  const panel = card(t("Heat level"), "heat-level", state, box.element, charts.element, coming);
  const dialogs = decisionDialogs(COAL, refresh);
  /** The advice that a button decides on, when it is pressed. */
  let shown = {};

  function press(decision) {
    if (decision !== "modified")
      return dialogs.open(shown, decision, { kind: "narrow", content: theChange(shown.advice) });
    const editor = coalEditor(shown.advice);
    dialogs.open(shown, decision, {
      kind: "narrow",
      content: editor.element,
      confirm: t("Choose this rate"),
      choice: () => ({ coal_rate: editor.rate() }),
    });
  }

  return taskCard(panel, async (unit) => {
    const [answer, decisions] = await Promise.all([answerOf(unit), lastDecisions(unit, COAL)]);
    const { result, reason } = answer;
    const { advice, no_advice: whyNot } = result ?? {};
    shown = { unit, advice: advice ?? stillToLog(shown.advice, whyNot, decisions, unit) };
    dialogs.update(shown.advice, whyNot ?? reason);
    show(
      state,
      result ? stateFigure(result, unit) : withheld(reason),
      result?.warnings.map((each) => flag("notice", each)),
    );
    const decided = decisionOn(advice, decisions);
    box.show(
      { unit, advice, decisions, reason: whyNot },
      advice && whatToDo(advice, decided),
      // The first reason says what the headline does.
      advice && sentences(advice.reasons.slice(1)),
    );
    const isAdvised = advice && (decided?.decision ?? "accepted") === "accepted";
    const flame = isAdvised && advice.expected.flame_temperature;
    const isOpen = !unit.past && may.decide && shown.advice;
    const toLog = isOpen && !advice && rate(shown.advice.coal_rate);
    show(
      box.actions,
      toLog && h("span", t("Log your decision on {} t/h:", toLog)),
      isOpen && decisionButtons(shown.advice, decisions, press),
      flame && h("span.aside", t("Flame about {} °C", fixed(flame, 0))),
    );
    show(box.log, logLines(unit, decisions, outcome));
    show(coming, result?.on_its_way.length > 0 && onItsWay(result));
    await charts.show(unit, result);
    return answer;
  });
}

/** An operator may set the coal first, which ends the advice, and log the decision afterwards. */
function stillToLog(last, whyNot, decisions, unit) {
  const isOpen = last && !decisionOn(last, decisions);
  return isOpen && whyNot?.code === "coal_changed" && unit.now < ms(last.expires) ? last : null;
}

function whatToDo({ action, present, coal_rate }, decided) {
  if (decided?.decision === "rejected")
    return t("Advice rejected: coal stays at {} t/h", rate(present));
  if (decided?.decision === "modified")
    return t("Set coal to the chosen {} t/h", rate(decided.coal_rate));
  if (action === "hold") return t("Hold coal at {} t/h", rate(present));
  return coal_rate > present
    ? t("Raise coal from {} to {} t/h", rate(present), rate(coal_rate))
    : t("Lower coal from {} to {} t/h", rate(present), rate(coal_rate));
}

/** Coal, on which the advice turns, and the other causes that have the most still to come. */
function onItsWay({ on_its_way: causes, signals, judged_by: main }) {
  const names = Object.keys(MEASUREMENTS).filter((name) => name in signals);
  const effects = (of) => names.map((name) => signed(of(name), MEASUREMENTS[name][1]));
  const size = ({ cause, effect }) => (cause === "coal_rate" ? Infinity : Math.abs(effect[main]));
  const largest = causes.toSorted((a, b) => size(b) - size(a)).slice(0, MAX_CAUSES);
  const bases = {
    heat_balance: t("heat balance"),
    plant: t("plant's figure"),
    data: t("balance and records"),
  };
  const rows = largest.map(({ cause, change, effect, basis }) => [
    named(cause),
    `${signed(change, CAUSES[cause][1])} ${CAUSES[cause][0]}`,
    ...effects((name) => effect[name]),
    h("span.quiet", bases[basis]),
  ]);
  const sums = effects((name) => causes.reduce((sum, { effect }) => sum + effect[name], 0));
  const all = [h("b", t("All causes")), "", ...sums.map((sum) => h("b", sum)), ""];
  const titles = { hot_metal_temperature: t("Iron, °C"), si: t("Si, %") };
  const figures = [t("Changed by"), ...names.map((name) => titles[name])].map((each) => `#${each}`);
  const headings = [t("Already on its way"), ...figures, t("Rests on")];
  return table(headings, causes.length > 1 ? [...rows, all] : rows);
}

/** The rate that followed a decision, which need not be the one that it chose. */
function outcome({ decision, coal_rate: chosen, applied }, unit) {
  const isTaken = decision !== "rejected";
  if (!applied) return isTaken && t("{} t/h, not seen yet", rate(chosen));
  const seen = [rate(applied.coal_rate), shortTime(applied.time, unit)];
  const isChosen = decision === "accepted" ? applied.as_advised : seen[0] === rate(chosen);
  if (isTaken && isChosen) return t("{} t/h since {}", ...seen);
  const instead = h("span.quiet", t("Coal was changed to {} t/h at {}.", ...seen));
  return [isTaken && `${rate(chosen)} t/h `, instead];
}
