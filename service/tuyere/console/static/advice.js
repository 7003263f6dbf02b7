// What the cards of all tasks that advise share: the box, its buttons, their dialogs and the log.

import { ask, call, unitPath } from "./api.js";
import { button, h, show } from "./dom.js";
import { DAY, hourMinute, ms, shortTime } from "./format.js";
import { absent, dialog, flag, noteField, sign } from "./parts.js";
import { named, t } from "./words.js";

/**
 * The last two decisions of the last day. `task` has the `prefix` of its routes, as a list, and
 * `applied`, the log's field for the change that followed.
 */
export async function lastDecisions(unit, { prefix, applied }) {
  const query = { from: unit.now - DAY, to: unit.past?.at, limit: "2" };
  const { decisions } = await ask(unit, [...prefix, "decisions"].join("/"), query);
  const isLater = (change) => unit.past && change && ms(change.time) > unit.now;
  return decisions.map((each) => (isLater(each[applied]) ? { ...each, [applied]: null } : each));
}

/** Whether it is advice to adjust that nobody has decided on. */
export const waits = (advice, decisions) =>
  advice?.action === "adjust" && !decisionOn(advice, decisions);

/** The decision that stands on that advice, if there is one. */
export const decisionOn = (advice, decisions) =>
  decisions.findLast((each) => each.advice.id === advice?.id);

/** The box that holds advice, its buttons and its log. It stands out while a decision is due. */
export function adviceBox(...parts) {
  const [top, actions, log] = [h("div.said"), h("div.buttons"), h("div.log")];
  const element = h("div.what-to-do", top, parts, actions, log);
  return {
    element,
    actions,
    log,
    /** `words` say what to do, and `more` why. Without advice, `reason` says why there is none. */
    show({ unit, advice, decisions, reason }, words, ...more) {
      const isDue = !unit.past && waits(advice, decisions);
      element.classList.toggle("due", isDue);
      const until = advice && h("span.quiet", t("until {}", hourMinute(advice.expires, unit)));
      const headline = advice && h("div.headline", h("b", isDue && sign("notice"), words), until);
      show(top, headline || (reason && absent(t("No advice"), reason)), more);
    },
  };
}

/** `press(decision)` opens its dialog. Advice to hold can only be modified. */
export function decisionButtons(advice, decisions, press) {
  const adjusts = advice.action === "adjust";
  return [
    adjusts && button(t("Accept"), () => press("accepted"), waits(advice, decisions) ? "main" : ""),
    button(t("Modify"), () => press("modified")),
    adjusts && button(t("Reject"), () => press("rejected")),
  ];
}

/** The newest first. `outcome(decision, unit)` says what became of one that no later one replaced. */
export const logLines = (unit, decisions, outcome) =>
  decisions.toReversed().map((each) => {
    const what =
      each === decisionOn(each.advice, decisions)
        ? h("span", h("b", named(each.decision)), " ", outcome(each, unit))
        : h("span.quiet", t("{}, and then decided again", named(each.decision)));
    const when = h("span.quiet", `${shortTime(each.time, unit)} · ${each.who}`);
    return h("p", what, when, each.note && h("span.note", each.note));
  });

/** A card's dialogs for decisions. `done` is called after each decision, taken or refused. */
export function decisionDialogs({ prefix }, done) {
  /** The advice that one was last opened on, and where it says if that is no longer valid. */
  let opened;
  return {
    /** `choice()` gives the decision's fields when it is confirmed. The note is added to them. */
    open({ unit, advice }, decision, { content, choice, ...options }) {
      opened = { advice, place: h("div", { role: "alert" }) };
      const note = noteField(t("Note"));
      const logOnly = t("This logs your decision. Tuyere never writes to the control system.");
      const path = unitPath(unit, ...prefix, "recommendations", advice.id, "decision");
      const json = () => ({ decision, ...choice?.(), note: note.text() });
      const [title, confirm] = {
        accepted: [t("Accept the advice for {}", unit.name), t("Accept")],
        modified: [t("Modify the advice for {}", unit.name)],
        rejected: [t("Reject the advice for {}", unit.name), t("Reject")],
      }[decision];
      dialog({
        title,
        confirm,
        ...options,
        content: [opened.place, content, note.element, h("p.quiet", logOnly)],
        // A refusal may mean that the advice has changed, so the card is refreshed either way.
        action: () => call("POST", path, { json: json(), unit }).finally(done),
      });
    },
    /** Takes the advice that stands now, or else the reason why none does. */
    update(advice, reason) {
      if (!opened) return;
      const gone = [t("This advice is no longer valid."), " ", reason?.message];
      // Late readings may change the advice within its time. The service says if it can be taken.
      const isRevised = advice?.issued === opened.advice.issued;
      const said = isRevised ? t("The advice has changed since it was shown.") : gone;
      show(opened.place, advice?.id !== opened.advice.id && flag("warning", said));
    },
  };
}
