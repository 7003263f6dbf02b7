// What the cards of all tasks that advise share: the headline, the decision dialog and the log.

import { ask, call, unitPath } from "./api.js";
import { h, show, table } from "./dom.js";
import { DAY, ms, shortTime } from "./format.js";
import { dialog, flag, noteField, sign } from "./parts.js";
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
  advice?.action === "adjust" && decisions.every((each) => each.advice.id !== advice.id);

export const headline = (unit, advice, decisions, words) =>
  h(
    "div.headline",
    h("b", !unit.past && waits(advice, decisions) && sign("notice"), words),
    h("span.quiet", t("until {}", shortTime(advice.expires, unit))),
  );

/** `outcome(decision)` says what became of it. */
export function logTable(unit, decisions, outcome) {
  const rows = decisions
    .toReversed()
    .map((each) => [
      shortTime(each.time, unit),
      each.who,
      [h("b", named(each.decision)), " ", outcome(each)],
      h("span.note", each.note),
    ]);
  return table([t("Time"), t("Who"), t("Decision"), t("Note")], rows);
}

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
