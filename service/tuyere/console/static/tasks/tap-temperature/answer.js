// The parts of a tap-temperature answer that the card and a dry run both show.

import { h } from "../../dom.js";
import { decimalsFor, fixed, range, signed } from "../../format.js";
import { figure, flag } from "../../parts.js";
import { language, listed, named, t, withNames } from "../../words.js";

const CODE_NAME = /(?<![a-z\d_])[a-z][a-z\d]*(?:_[a-z\d]+)+/g;

/** A sentence names inputs as the plant file does, and a plant's own are in no catalogue. */
const inWords = (text) => withNames(text, CODE_NAME);

/** A warning or a reason in the melter's words. That there is no model names only the unit. */
export const plainly = (said) =>
  said.code === "no_model" ? said : { ...said, message: inWords(said.message) };

export const doubtsProbe = (result) =>
  result?.warnings.some(({ code }) => code === "probe_doubted");

export const levelOfWarning = ({ code }) =>
  ["probe_doubted", "unusual", "too_hot"].includes(code) ? "warning" : "notice";

export const band = (result) =>
  doubtsProbe(result)
    ? t("{} °C, if the probe may be right", range(result, 0))
    : t("90 % band {}", range(result, 0));

export const remarks = ({ warnings, missing }) => [
  warnings.map((each) => flag(levelOfWarning(each), plainly(each).message)),
  missing.length > 0 && flag("notice", t("Predicted without: {}.", listed(missing))),
];

/** Enough decimals to tell one degree from the next. */
export const decimalsOf = ({ kelvin_per_unit }) => decimalsFor(1 / kelvin_per_unit, 1);

/** The target, and the energy that reaches it. Unless the heat `isOpen`, it is only a record. */
export function advice({ target, to_target: step }, isOpen) {
  if (!target) return null;
  const aim = figure(fixed(target, 0), "°C", t("Target temperature"));
  if (!step) return h("div.figures", aim);
  const [decimals, name] = [decimalsOf(step), named(step.input)];
  const ends = { low: signed(step.low, decimals), high: signed(step.high, decimals) };
  const change = figure(
    signed(step.change, decimals),
    step.unit,
    isOpen ? t("Advised change") : t("The advice was"),
    t("90 % band {}", t("{} to {}", ends.low, ends.high)),
    isOpen ? "" : "old",
  );
  const total = figure(
    fixed(step.present + step.change, decimals),
    step.unit,
    name,
    t("in place of {}", fixed(step.present, decimals)),
    isOpen ? "" : "old",
  );
  const reasons = step.reasons.map(inWords).join(language === "en" ? " " : "");
  return [h("div.figures", aim, change, total), h("p.quiet", reasons)];
}
