// Parts that the pages share. Colour marks only what is abnormal, and always with a sign and words.

import { Outage, Refusal, call } from "./api.js";
import { button, h, show } from "./dom.js";
import { shortTime } from "./format.js";
import { language, t } from "./words.js";

/** The sign of each level of attention, the most urgent first. */
export const SIGNS = { alarm: "◆", warning: "▲", unknown: "?", notice: "●" };

export const sign = (level) =>
  level && h(`span.sign.${level}`, { "aria-hidden": "true" }, SIGNS[level]);

export const flag = (level, ...words) => h(`p.flag.${level ?? ""}`, sign(level), h("span", words));

export const figure = (value, unit, label, detail, kind = "") =>
  h(
    `div.figure.${kind}`,
    label && h("div.label", label),
    h("div.value", value, unit && h("span.unit", unit)),
    detail && h("div.detail", detail),
  );

/** Codes of withheld answers that need no attention, as with no model or a stopped furnace. */
const EXPECTED = [
  ...["no_model", "no_matrices", "not_configured", "coal_changed", "chill", "flame"],
  ...["off_blast", "restart", "upset", "voided", "warning", "conflict"],
];
const levelOfReason = ({ code }) => (code && !EXPECTED.includes(code) ? "unknown" : null);

/** Whether the service made that sentence from the `template`, whose blanks hold "|". */
export const isLike = (sentence, template) =>
  template.split("|").every((part) => sentence.includes(part));

/** These reasons quote all the signs that health gave, which are folded away. */
const QUOTING = ["upset", "voided", "warning", "off_blast"];
const NEXT_STEPS = [t("Deal with that first."), t("New advice is due at {}.", "|")];
const unfolded = new Set(); // codes, so that a refresh does not fold them again
const splitter = new Intl.Segmenter(language, { granularity: "sentence" });

function details(code, words) {
  const ontoggle = ({ target }) => (target.open ? unfolded.add(code) : unfolded.delete(code));
  return h("details", { open: unfolded.has(code), ontoggle }, h("summary", t("Details")), words);
}

function folded({ code, message }) {
  if (code === "not_configured")
    return [t("An engineer must see to this furnace's settings."), details(code, message)];
  if (!QUOTING.includes(code)) return message;
  const [first, ...rest] = Array.from(splitter.segment(message), (each) => each.segment);
  const isStep = (sentence) => NEXT_STEPS.some((step) => isLike(sentence, step));
  const signs = rest.filter((each) => !isStep(each));
  return [first, rest.filter(isStep), signs.length > 0 && details(code, signs)];
}

/** Shown in place of a figure. A reason without a code is shown as needing no attention. */
export const withheld = (reason) => absent(t("No answer"), reason);

export function absent(title, reason) {
  const level = levelOfReason(reason);
  const words = h("div", h("b", title), folded(reason));
  return h(`div.withheld.${level ?? ""}`, sign(level), words);
}

/** A withheld answer's reason, as a tile lists it. */
export const attentionTo = (reason) => [levelOfReason(reason), reason.message];

export const verdict = (level, words) => h(`p.verdict.${level ?? ""}`, sign(level), words);

/** The box that opens a card: the state in a word, and beside it the lines that qualify it. */
export const status = (kind, level, state, ...lines) =>
  h(`div.status.${kind}.${level ?? ""}`, state, h("div.beside", lines));

const listItem = (words) => h("li", words);
export const sentences = (list) => h("ul.reasons", list.map(listItem));

export const trainedOn = (data) =>
  ({
    plant: t("plant data"),
    simulated: t("simulated data"),
    plant_and_simulated: t("plant and simulated data"),
  })[data];

export function unitChooser(units, chosen, onchoose) {
  const options = units.map(({ name, label = name }) =>
    Object.assign(h("option", { selected: name === chosen.name }, label), { value: name }),
  );
  const onchange = (event) => onchoose(event.target.value);
  return h("label.inline", t("Unit"), h("select", { onchange }, options));
}

/** A part of a page. `update` shows a failure in it, unless the whole service is out of reach. */
export function card(title, kind, ...content) {
  const [aside, origin, failure] = [h("span.aside"), h("span.origin"), h("div")];
  const body = h("div.body", content);
  const heading = h("header", h("h2", title), origin, aside);
  return {
    element: h(`section.card.${kind}`, { "aria-label": title }, heading, failure, body),
    aside,
    origin,
    async update(work) {
      try {
        await work();
        show(failure);
        body.classList.remove("failed");
      } catch (error) {
        if (error instanceof Outage) await call("GET", "key");
        else if (!(error instanceof Refusal)) throw error;
        show(failure, flag("unknown", error.message || t("The service did not reply in time.")));
        body.classList.add("failed");
      }
    },
  };
}

/** A unit's page, from the functions that make its tasks' cards. `pages.css` places the cards. */
export const unitPage =
  (...makers) =>
  (context) => {
    const cards = makers.map((make) => make(context));
    const elements = cards.map((each) => each.element);
    return {
      element: h(`div.cards.${context.unit.kind}`, elements),
      refresh: (unit) => Promise.all(cards.map((each) => each.refresh(unit))),
    };
  };

/**
 * A task's card, as `unitPage` takes it. `fill(unit, done)` gets, shows and returns the answer. If
 * a slow part is still to come, it may call `done(answer, unit)` sooner.
 */
export function taskCard(panel, fill, ...otherPanels) {
  const element = [panel, ...otherPanels].map((each) => each.element);
  function done(answer, unit) {
    const { model, origin } = answer ?? {};
    show(panel.aside, model && t("Model: {} · {}", model.method, trainedOn(model.trained_on)));
    show(panel.origin, model && origin && originOf(answer, unit));
    for (const each of element) each.removeAttribute("aria-busy");
  }
  const refresh = (unit) => panel.update(async () => done(await fill(unit, done), unit));
  return { element, refresh };
}

/** Whether an answer about the past was given then, or with hindsight. */
function originOf({ at, origin: { source, backfill, learned } }, unit) {
  const isReplayed = source === "replay";
  const name = isReplayed ? t("Today's model") : backfill ? t("Filled in later") : t("Said then");
  return [
    h(`b.badge.${isReplayed || backfill ? "hollow" : ""}`, name),
    h("span", t("for {}", shortTime(at, unit))),
    learned &&
      h("span", { title: t("So it may look better than it is.") }, t("trained on this time")),
  ];
}

/** Runs `work`. If its request fails, `place` says why. */
export const attempt = (place, work) => work().catch((error) => show(place, failureFlag(error)));

/** Why a request failed. Any other error is a bug in the console, and is thrown again. */
export function failureFlag(error) {
  if (error instanceof Refusal) return flag("warning", error.message);
  if (!(error instanceof Outage)) throw error;
  const what = error.wasChange
    ? t("The service did not answer. See whether this took effect before you try again.")
    : outageInWords(error);
  return flag("alarm", what, " ", error.message);
}

export const outageInWords = ({ message }) =>
  message ? t("The service cannot answer.") : t("No connection to the service.");

/** A window over the page. With an `action`, it closes once that has succeeded. */
export function dialog({ title, kind = "", content, confirm, action }) {
  const failure = h("div", { role: "alert" });
  const submit = action && h("button.main", confirm);
  const close = button(action ? t("Cancel") : t("Close"), () => box.close());
  async function onsubmit(event) {
    event.preventDefault();
    if (!action) return;
    // What has been sent cannot be cancelled, so that is not offered.
    submit.disabled = close.disabled = true;
    box.closedBy = "none"; // a second Escape would close it, whatever `oncancel` says
    try {
      await action();
      box.close();
    } catch (error) {
      show(failure, failureFlag(error));
      failure.scrollIntoView({ block: "center" });
    } finally {
      submit.disabled = close.disabled = false;
      box.closedBy = "closerequest";
    }
  }
  const buttons = h("div.buttons.last", close, submit);
  const form = h("form", { onsubmit }, h("h2", title), content, failure, buttons);
  const box = h(`dialog.${kind}`, { "aria-label": title, onclose: () => box.remove() }, form);
  box.oncancel = ({ target }) => target !== box || !close.disabled;
  document.body.append(box);
  box.showModal();
}

export function noteField(label, required = false) {
  const field = h("textarea", { maxlength: 1000, rows: 2, required });
  return { element: h("label.field", label, field), text: () => field.value.trim() || null };
}

/** A number field drops what it does not know, and so turns 38,5 into 385. This keeps it. */
export const decimalField = (attributes) =>
  h("input", { inputmode: "decimal", autocomplete: "off", ...attributes });

/** NaN for all but plain decimals: `Number` would read "" as 0, and "0x26" as 38. */
export const numberIn = ({ value }) => (/^\s*\d+(\.\d*)?\s*$/.test(value) ? Number(value) : NaN);
