// A heat is asked about again with another target or other figures. Nothing is recorded.

import { call, unitPath } from "../../api.js";
import { button, h, show } from "../../dom.js";
import { fixed } from "../../format.js";
import { attempt, dialog, figure, withheld } from "../../parts.js";
import { named, t } from "../../words.js";
import { advice, band, decimalsOf, plainly, remarks } from "./answer.js";

const PAUSE = 300; // ms after the last key
const FIRST = ["probe_temperature", "minutes_since_probe"];

const numberField = (value, limits) =>
  h("input", { type: "number", step: "any", value, ...limits });
const labelled = (label, field) => h("label.field", label, field);
const valueOf = (field) => (field.value === "" ? null : field.valueAsNumber);

export function dryRun({ unit, heat, inputs }) {
  const { target: aim, to_target: step, missing = [] } = heat.answer.result ?? {};
  // A model that is only the heats' mean has no inputs, but its advice has the energy.
  const values = { ...(step && { [step.input]: step.present }), ...inputs };
  const names = [...new Set([...Object.keys(values), ...missing])];
  const fields = new Map(names.map((name) => [name, numberField(values[name])]));
  const target = numberField(aim, { min: 1350, max: 1900 });
  const outcome = h("div.outcome", { "aria-live": "polite" });
  let [timer, asked] = [null, 0];

  async function run() {
    const wrong = [target, ...fields.values()].find((each) => !each.validity.valid);
    const own = ++asked;
    if (wrong) {
      const impossible = t("Give a target from {} to {} °C.", target.min, target.max);
      return show(outcome, h("p.quiet", wrong === target ? impossible : t("Give only numbers.")));
    }
    const json = {
      heat: heat.heat,
      time: heat.time,
      inputs: Object.fromEntries([...fields].map(([name, field]) => [name, valueOf(field)])),
      target: valueOf(target),
      dry_run: true,
    };
    const options = { json, unit, isChange: false };
    const answer = await call("POST", unitPath(unit, "tap-temperature"), options);
    if (own !== asked) return;
    // Drawn anew each time, so that the button holds this answer's advice.
    show(outcome);
    show(outcome, answer.reason ? withheld(plainly(answer.reason)) : described(answer.result));
  }

  function described(result) {
    const next = result.to_target;
    // With a stated effect the prediction would not move, and the same change be advised again.
    const canTry = next?.basis === "records" && fields.has(next.input) && next.change !== 0;
    return [
      figure(fixed(result.value, 0), "°C", t("Predicted"), band(result)),
      h("div.to-target", advice(result, true)),
      h("div", remarks(result)),
      canTry && button(t("Try this advice"), () => follow(next)),
    ];
  }

  function follow(next) {
    for (const [name, change] of Object.entries({ ...next.along, [next.input]: next.change })) {
      const field = fields.get(name);
      const decimals = Math.max(decimalsOf(next), Math.abs(change) < 10 ? 2 : 0);
      if (field?.value) field.value = +Math.max(field.valueAsNumber + change, 0).toFixed(decimals);
    }
    ask();
  }

  const ask = () => attempt(outcome, run);
  function oninput() {
    asked++;
    clearTimeout(timer);
    timer = setTimeout(ask, PAUSE);
  }
  const first = [...new Set([step?.input, ...FIRST])].filter((name) => fields.has(name));
  const others = names.filter((name) => !first.includes(name));
  const group = (some) => some.map((name) => labelled(named(name), fields.get(name)));
  const content = [
    h("p.quiet", t("Change any figure. Nothing is recorded.")),
    h("div.fields", { oninput }, labelled(t("Target, °C"), target), group(first)),
    outcome,
    others.length > 0 &&
      h(
        "details",
        h("summary", t("The heat's other figures")),
        h("div.fields", { oninput }, group(others)),
      ),
  ];
  dialog({ title: t("Dry run for heat {}", heat.heat), kind: "dry-run", content });
  ask();
}
