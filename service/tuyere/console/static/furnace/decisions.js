// What an operator can do from the advice card. Each is given what the card showed at that moment.

import { at, call } from "../api.js";
import { h } from "../dom.js";
import { dialog, noteField } from "../parts.js";
import { t } from "../words.js";
import { matrixEditor } from "./editor.js";
import { matrixTable } from "./matrix.js";

/** A refusal is news too, so the card is brought up to date either way. */
const post = (unit, advice, json, done) =>
  call("POST", at(unit, "recommendations", advice.id, "decision"), { json, unit }).finally(done);
const onlyLogged = () =>
  h("p.quiet", t("This logs your decision. Tuyere never writes to the control system."));

export function decide({ unit, advice, lapse }, done, decision) {
  const [note, accepted] = [noteField(t("Note")), decision === "accepted"];
  dialog({
    title: accepted
      ? t("Accept the advice for {}", unit.name)
      : t("Reject the advice for {}", unit.name),
    content: [
      lapse(advice),
      matrixTable(advice.present, advice.matrix),
      note.element,
      onlyLogged(),
    ],
    confirm: accepted ? t("Accept") : t("Reject"),
    action: () => post(unit, advice, { decision, note: note.text() }, done),
  });
}

export function modify({ unit, advice, lapse }, done) {
  const [note, editor] = [noteField(t("Note")), matrixEditor(unit, advice.present, advice.matrix)];
  dialog({
    title: t("Modify the advice for {}", unit.name),
    kind: "wide",
    content: [lapse(advice), editor.element, note.element, onlyLogged()],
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
    title: t("What if {} were charged otherwise?", unit.name),
    kind: "wide",
    content: editor.element,
  });
  editor.begin();
}

/** For a plant whose control system does not post its matrices. */
export function recordCharged({ unit, present, last }, done) {
  dialog({
    title: t("Is this now charged in {}?", unit.name),
    content: [
      matrixTable(present, last.matrix),
      h("p.quiet", t("Forecasts and advice will rest on it from now on.")),
    ],
    confirm: t("Record as charged"),
    action: () => call("POST", at(unit, "matrices"), { json: { matrix: last.matrix } }).then(done),
  });
}
