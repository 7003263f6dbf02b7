// Asking for a past time, in the unit's time zone.

import { Refusal, unitState } from "../api.js";
import { h, show } from "../dom.js";
import { instantsOf, passName, wallTime } from "../format.js";
import { dialog } from "../parts.js";
import { t } from "../words.js";
import { pastLink } from "./address.js";

/** `time` is offered at first. */
export function askForTime(unit, time, source) {
  const value = wallTime(time, unit).replace(" ", "T");
  const field = h("input", { type: "datetime-local", required: true, value, oninput: offer });
  const choice = h("div.field");

  /** When the clocks go back, an hour comes twice. */
  function offer() {
    const times = instantsOf(field.value, unit);
    const option = (each, n) =>
      h(
        "label.inline",
        h("input", { type: "radio", name: "instant", value: each, required: true }),
        passName(each, n, unit),
      );
    show(choice, times.length > 1 && [h("b", t("That time came twice.")), times.map(option)]);
  }

  async function action() {
    const picked = choice.querySelector(":checked");
    const chosen = picked ? Number(picked.value) : instantsOf(field.value, unit)[0];
    if (chosen === undefined) throw new Refusal(422, t("The clocks skipped that time."));
    await unitState(unit, { at: chosen }); // it refuses a time that has not come
    location.hash = pastLink(unit, chosen, source);
  }

  offer();
  dialog({
    title: t("Look back at {}", unit.name),
    kind: "narrow",
    content: [h("label.field", t("Time in {}", unit.timezone), field), choice],
    confirm: t("Open"),
    action,
  });
}
