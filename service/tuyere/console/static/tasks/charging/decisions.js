// What an operator can do from the advice card. Each is given what the card showed at that moment.

import { call, unitPath } from "../../api.js";
import { h } from "../../dom.js";
import { dialog, noteField } from "../../parts.js";
import { t } from "../../words.js";
import { matrixEditor } from "./editor.js";
import { matrixTable } from "./matrix.js";

/** `choice()` gives the decision's fields when it is confirmed. The note is added to them. */
function decisionDialog({ unit, advice, expiryNotice }, done, { content, choice, ...options }) {
  const note = noteField(t("Note"));
  const logOnly = t("This logs your decision. Tuyere never writes to the control system.");
  const path = unitPath(unit, "recommendations", advice.id, "decision");
  const post = () => call("POST", path, { json: { ...choice(), note: note.text() }, unit });
  dialog({
    ...options,
    content: [expiryNotice(advice), content, note.element, h("p.quiet", logOnly)],
    // A refusal may mean that the advice has changed, so the card is refreshed either way.
    action: () => post().finally(done),
  });
}

export function decide(shown, done, decision) {
  const [{ name }, accepted] = [shown.unit, decision === "accepted"];
  decisionDialog(shown, done, {
    title: accepted ? t("Accept the advice for {}", name) : t("Reject the advice for {}", name),
    content: matrixTable(shown.advice.present, shown.advice.matrix),
    confirm: accepted ? t("Accept") : t("Reject"),
    choice: () => ({ decision }),
  });
}

export function modify(shown, done) {
  const editor = matrixEditor(shown.unit, shown.advice.present, shown.advice.matrix);
  decisionDialog(shown, done, {
    title: t("Modify the advice for {}", shown.unit.name),
    kind: "wide",
    content: editor.element,
    confirm: t("Choose this matrix"),
    choice: () => ({ decision: "modified", matrix: editor.matrix() }),
  });
  editor.begin();
}

export function whatIf({ unit, present }) {
  const editor = matrixEditor(unit, present, present);
  dialog({
    title: t("Try another matrix for {}", unit.name),
    kind: "wide",
    content: editor.element,
  });
  editor.begin();
}

/** For a plant whose control system does not post its matrices. */
export function recordCharged({ unit, present, last }, done) {
  dialog({
    title: t("Is {} now charging this matrix?", unit.name),
    content: [
      matrixTable(present, last.matrix),
      h("p.quiet", t("Forecasts and advice will be based on it from now on.")),
    ],
    confirm: t("Record as charged"),
    action: () =>
      call("POST", unitPath(unit, "matrices"), { json: { matrix: last.matrix } }).then(done),
  });
}
