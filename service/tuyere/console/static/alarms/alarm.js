// What the banner and the list share: an alarm's rank, words and acknowledgement.

import { call, inLocalTime } from "../api.js";
import { button, show } from "../dom.js";
import { attempt } from "../parts.js";
import { t } from "../words.js";

const PRIORITIES = ["critical", "high", "medium", "low"];
const STATES = ["raised", "acknowledged", "shelved", "cleared"];

export const levelOf = ({ priority }) => (PRIORITIES.indexOf(priority) < 2 ? "alarm" : "warning");

/** Unacknowledged ones first, then by priority, then the newest. */
const byUrgency = (a, b) =>
  STATES.indexOf(a.state) - STATES.indexOf(b.state) ||
  PRIORITIES.indexOf(a.priority) - PRIORITIES.indexOf(b.priority) ||
  b.id - a.id;

/** Those that are not cleared, or are shelved, the most urgent first. */
export async function standingAlarms(unit, signal) {
  const query = { unit, standing: true, limit: "1000" };
  const { alarms } = await call("GET", "alarms", { query, signal });
  return alarms.sort(byUrgency);
}

/** An alarm's unit may have left the plant file. */
export const unitOf = ({ unit }, units) =>
  units.find(({ name }) => name === unit) ?? { timezone: "UTC" };

export const messageOf = (alarm, units) => inLocalTime(alarm.message, unitOf(alarm, units));

/** It posts `action` for the alarm. `failure` is the place for a refusal. */
export function actionButton(label, action, { id }, failure, done) {
  const control = button(label, async () => {
    await attempt(failure, async () => {
      await call("POST", `alarms/${id}/${action}`);
      show(failure);
    });
    done();
  });
  control.dataset.alarm = id; // so that `show` never keeps it for another alarm
  return control;
}

export const acknowledgeButton = (...about) =>
  actionButton(t("Acknowledge"), "acknowledge", ...about);
