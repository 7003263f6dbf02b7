// What an operator can do from the advice card. Each is given what the card showed at that moment.

import { call, unitPath } from "../../api.js";
import { h } from "../../dom.js";
import { dialog } from "../../parts.js";
import { t } from "../../words.js";
import { matrixEditor } from "./editor.js";
import { matrixTable } from "./matrix.js";

export function decide(shown, dialogs, decision) {
  dialogs.open(shown, decision, {
    content: matrixTable(shown.unit.chute, shown.advice.present, shown.advice.matrix),
  });
}

export function modify(shown, dialogs) {
  const editor = matrixEditor(shown.unit, shown.advice.present, { start: shown.proposed });
  dialogs.open(shown, "modified", {
    kind: "wide",
    content: editor.element,
    confirm: t("Choose this matrix"),
    choice: () => ({ matrix: editor.matrix() }),
  });
  editor.begin();
}

export function whatIf({ unit, present }) {
  const editor = matrixEditor(unit, present);
  dialog({
    title: t("Try another matrix for {}", unit.name),
    kind: "wide",
    content: editor.element,
  });
  editor.begin();
}

/** This and the next are for a plant whose control system does not post its matrices. */
export function recordMatrix({ unit, present }, done) {
  const editor = matrixEditor(unit, present, { isCharged: true });
  const since = h("input", { type: "datetime-local" });
  const json = () => ({ matrix: editor.matrix(), time: since.value || null });
  dialog({
    title: t("Record the matrix that {} is charging", unit.name),
    kind: "wide",
    content: [editor.element, h("label.inline", t("Charged since, if not from now"), since)],
    confirm: t("Record as charged"),
    action: () => call("POST", unitPath(unit, "matrices"), { json: json(), unit }).then(done),
  });
  editor.begin();
}

export function recordCharged({ unit, present, last }, done) {
  dialog({
    title: t("Is {} now charging this matrix?", unit.name),
    content: [
      matrixTable(unit.chute, present, last.matrix),
      h("p.quiet", t("Forecasts and advice will be based on it from now on.")),
    ],
    confirm: t("Record as charged"),
    action: () =>
      call("POST", unitPath(unit, "matrices"), { json: { matrix: last.matrix } }).then(done),
  });
}
