// What an operator can do from the advice card. Each is given what the card showed at that moment.

import { call, unitPath } from "../../api.js";
import { h } from "../../dom.js";
import { dialog, noteField } from "../../parts.js";
import { t } from "../../words.js";
import { matrixEditor } from "./editor.js";
import { matrixTable } from "./matrix.js";

/** A refusal may mean that the advice has changed, so the card is refreshed either way. */
const post = (unit, advice, json, done) =>
  call("POST", unitPath(unit, "recommendations", advice.id, "decision"), { json, unit }).finally(
    done,
  );
const logOnlyNote = () =>
  h("p.quiet", t("This logs your decision. Tuyere never writes to the control system."));

export function decide({ unit, advice, expiryNotice }, done, decision) {
  const [note, accepted] = [noteField(t("Note")), decision === "accepted"];
  dialog({
    title: accepted
      ? t("Accept the advice for {}", unit.name)
      : t("Reject the advice for {}", unit.name),
    content: [
      expiryNotice(advice),
      matrixTable(advice.present, advice.matrix),
      note.element,
      logOnlyNote(),
    ],
    confirm: accepted ? t("Accept") : t("Reject"),
    action: () => post(unit, advice, { decision, note: note.text() }, done),
  });
}

export function modify({ unit, advice, expiryNotice }, done) {
  const [note, editor] = [noteField(t("Note")), matrixEditor(unit, advice.present, advice.matrix)];
  dialog({
    title: t("Modify the advice for {}", unit.name),
    kind: "wide",
    content: [expiryNotice(advice), editor.element, note.element, logOnlyNote()],
    confirm: t("Choose this matrix"),
    action: () =>
      post(
        unit,
        advice,
        { decision: "modified", matrix: editor.matrix(), note: note.text() },
        done,
      ),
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
