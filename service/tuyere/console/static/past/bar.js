// The bar over a unit's page as of a past time: when that is, the steps, and the way back to live.

import { unitState } from "../api.js";
import { button, h, link, show } from "../dom.js";
import { DAY, HOUR, MINUTE, dateTime, duration, exactWallTime, ms, zoneName } from "../format.js";
import { attempt, dialog } from "../parts.js";
import { t } from "../words.js";
import { pastLink } from "./address.js";
import { askForTime } from "./go-to.js";

const MIN_REPEAT = 150; // ms between steps while a key is held; browsers limit changes of address

/** A step of a fixed length. */
export const stepOf = (span) => ({
  span,
  labels: ["−", "+"].map((sign) => sign + (span === DAY ? t("{} d", 1) : duration(span))),
});

/** A step to the neighbouring heat or blow. */
export const stepTo = (...labels) => ({ labels });

/**
 * The arrow keys take the first of the `steps`, and with Shift the second. `wanted()` gives the
 * `at` and `source` of the address, which may be ahead of what is shown.
 */
export function pastBar(unit, wanted, steps = [10 * MINUTE, HOUR, DAY].map(stepOf)) {
  const [when, failure] = [h("span.when"), h("span")];
  let [present, lastKey, waiting] = [Infinity, 0, Promise.resolve()];

  // A step takes the place of the last in the browser's history, so that Back leaves the past.
  const go = (at, source) => element.isConnected && location.replace(pastLink(unit, at, source));

  async function take({ span }, direction) {
    const { at, source } = wanted();
    if (!at) return;
    if (span) return go(Math.min(at + direction * span, Math.max(present, at)), source);
    const { previous, next } = await unitState(unit, { at });
    const time = direction < 0 ? previous : next;
    if (time && wanted().at === at) go(ms(time), source);
  }

  /** In turn, so that two quick presses go two heats. */
  const move = (step, direction) =>
    (waiting = waiting.then(() => attempt(failure, () => take(step, direction))));

  const moves = [
    ...steps.map((step, n) => ({ step, direction: -1, keys: ["←", "Shift ←"][n] })).toReversed(),
    ...steps.map((step, n) => ({ step, direction: 1, keys: ["→", "Shift →"][n] })),
  ].map(({ step, direction, keys }) => {
    const control = button(step.labels[Number(direction > 0)], () => move(step, direction));
    if (keys) control.title = keys;
    return { step, direction, control };
  });
  const todays = h("input", {
    type: "checkbox",
    onchange: () => wanted().at && go(wanted().at, todays.checked ? "replay" : undefined),
  });
  const share = button(t("Copy link"), () => copyLink(share));
  const element = h(
    "div.bar",
    h("b.mark", t("NOT LIVE")),
    when,
    h(
      "span.buttons.steps",
      moves.map((each) => each.control),
    ),
    h(
      "span.buttons",
      button(t("Go to…"), () => askForTime(unit, wanted().at || Date.now(), wanted().source)),
      h("label.inline", todays, t("Today's model only")),
      share,
    ),
    failure,
    h("a.button.back", { href: link("unit", unit.name) }, t("Back to live")),
  );

  return {
    element,
    /** Shows the time of the address at once, before anything is known of it. */
    begin() {
      const { at, source } = wanted();
      todays.checked = source === "replay";
      show(share, t("Copy link"));
      show(failure);
      const time = at > 0 && h("b", `${unit.name} · ${exactWallTime(at, unit)}`);
      show(when, time && [time, zoneName(at, unit)]);
      document.title = `${t("NOT LIVE")} · ${unit.name} ${at ? dateTime(at, unit) : ""} · Tuyere`;
    },
    /** Turns off the steps that lead nowhere. */
    update(state) {
      present = Math.floor(state.present / MINUTE) * MINUTE;
      for (const { step, direction, control } of moves) {
        const neighbour = direction < 0 ? state.previous : state.next;
        control.disabled = step.span ? direction > 0 && state.now >= present : !neighbour;
      }
    },
    onkeydown(event) {
      const direction = { ArrowLeft: -1, ArrowRight: 1 }[event.key];
      const isForBrowser = event.altKey || event.ctrlKey || event.metaKey;
      if (!direction || isForBrowser || document.querySelector("dialog")) return;
      event.preventDefault();
      if (event.repeat && event.timeStamp - lastKey < MIN_REPEAT) return;
      lastKey = event.timeStamp;
      move(steps[Number(event.shiftKey)], direction);
    },
  };
}

/** Without HTTPS a page may not use the clipboard, and the user has to copy the link. */
async function copyLink(control) {
  try {
    await navigator.clipboard.writeText(location.href);
    show(control, t("Copied"));
  } catch {
    const field = h("input", { readonly: true, value: location.href });
    dialog({ title: t("Copy link"), content: h("label.field", t("Link to this time"), field) });
    field.select();
  }
}
