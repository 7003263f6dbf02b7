// Slag end point: the flame, the stage of the blow, and whether the end point has been called.

import { ask, call, ledgerEntries, pastAnswer, unitPath } from "../api.js";
import {
  band,
  chart,
  colour,
  dayAxis,
  draw,
  escaped,
  legend,
  line,
  timeAxis,
  verticalLine,
} from "../charts.js";
import { h, show, table } from "../dom.js";
import {
  DAY,
  MINUTE,
  NOTHING,
  age,
  duration,
  fixed,
  hourMinuteSecond,
  ms,
  percent,
  range,
  shortTime,
} from "../format.js";
import { attentionTo, card, figure, flag, taskCard, verdict, withheld } from "../parts.js";
import { named, t } from "../words.js";

// Limits on the time since a blow's last frame.
const BLOWING = 5 * MINUTE; // after this the blow is over; the service uses the same limit
const PAUSED = MINUTE; // after this its figures are shown as old
const SLOT = 10_000; // ms; one answer is drawn for each
const MINUTES_AXIS = { ticksuffix: ` ${t("min")}`, rangemode: "tozero" };

/** A withheld frame has no result, so the call is read from the list of blows. */
async function blowState(unit) {
  const [latest, { blows }] = await Promise.all([
    !unit.past && ask(unit, "slag-endpoint"),
    ask(unit, "slag-endpoint/blows", { at: unit.past?.at }),
  ]);
  let blow = blows.at(-1);
  const from = blow && Math.max(ms(blow.first_frame), unit.now - DAY);
  const answer = latest || (await pastAnswer(unit, "slag-endpoint", from));
  // The list has the call that was made then. Today's model may have made another.
  if (blow && answer.origin?.source === "replay" && answer.model) {
    const last = answersOf(blow, answer).findLast((each) => each.result);
    blow = { ...blow, called_at: last?.result.called_at };
  }
  const silence = blow ? unit.now - ms(blow.last_frame) : Infinity;
  const lost = blow?.interrupted && !blow.frames_returned;
  // A converter that has been turned down shows no flame, which needs no attention.
  if (answer.reason?.code === "dark" && (blow?.called_at || silence > PAUSED))
    answer.reason = { message: answer.reason.message };
  return { answer, blows, blow, silence, lost, blowing: silence <= BLOWING };
}

/** Of a past answer and those before it, the ones about this blow. */
const answersOf = (blow, answer) =>
  [...answer.earlier, answer].filter(
    ({ at, model, result }) =>
      model && ms(at) >= ms(blow.first_frame) && (!result || result.blow === blow.blow),
  );

function callStatus({ answer, blow, blowing, lost }, unit) {
  if (lost)
    return [
      "unknown",
      t("The frames stopped before the end point of blow {} was called", blow.blow),
    ];
  if (blowing && blow.called_at)
    return ["warning", t("End point called at {}", hourMinuteSecond(blow.called_at, unit))];
  if (!blowing) return [null, t("No blow in progress")];
  return [null, answer.model ? t("End point not called yet") : t("No model watches this blow")];
}

function figuresOf({ answer: { result, reason, origin, model }, blowing, silence, lost }, kind) {
  if (lost && !blowing)
    return withheld({ code: "stale", message: t("Judge the end point by eye.") });
  if (!blowing && reason?.code === "stale") return null;
  if (!blowing && origin && model) return null;
  if (reason) return withheld(reason);
  const left = result.minutes_left;
  const likelihood = t("{} % likely", percent(result.probabilities[result.stage]));
  const old = lost || silence > PAUSED ? "old" : "";
  const since = old && h("div", t("{} ago", duration(silence)));
  const spread = left && !result.endpoint && t("90 % band {}", range(left, 0));
  const [minutes, stage] = [fixed(left?.value, 0), named(result.stage)];
  return [
    figure(minutes, t("min"), t("Blowing time left"), [spread, since], `${kind}.${old}`),
    figure(stage, null, t("Stage of blow {}", result.blow), likelihood, `worded.${old}`),
  ];
}

const warningsOf = ({ answer }) =>
  (answer.result?.warnings ?? []).map(({ message }) => ["warning", message]);

export async function summary(unit) {
  const now = await blowState(unit);
  const { reason } = now.answer;
  const attention = [
    callStatus(now, unit),
    ...(reason && now.blowing ? [attentionTo(reason)] : []),
    ...warningsOf(now),
  ];
  const idle = figure(t("No blow in progress"), null, null, null, "worded");
  const trend = (place) => drawBlows(place, unit, now.blows);
  const state = now.blowing || now.lost ? figuresOf(now, "") : idle;
  return { state, attention, title: t("Blows of the last 24 h"), trend };
}

/** A bar's height is its blow's duration. */
function drawBlows(place, unit, blows) {
  const lengths = blows.map((each) => ms(each.last_frame) - ms(each.first_frame));
  const bars = {
    type: "bar",
    x: blows.map((each) => ms(each.first_frame)),
    y: lengths.map((length) => length / MINUTE),
    width: lengths,
    offset: 0,
    marker: { color: colour("ore") },
    hovertext: blows.map((each, n) => `${escaped(each.blow)}  ${duration(lengths[n])}`),
    hoverinfo: "text",
  };
  draw(place, [bars], { xaxis: dayAxis(unit), yaxis: MINUTES_AXIS });
}

export function slagEndpointCard() {
  const [headline, figures, remarks, list] = [h("div"), h("div.figures"), h("div"), h("div.list")];
  const flame = h("img.flame", { alt: t("The latest frame"), hidden: true });
  flame.onload = flame.onerror = () => URL.revokeObjectURL(flame.src);
  const unkept = h("p.quiet", { hidden: true }, t("Past frames are not kept."));
  const stages = chart(t("The stage over the blow"), "stages");
  const countdown = chart(t("Blowing time left"), "fills");
  const frame = card(t("The latest frame"), "frame", flame, unkept);
  const main = card(t("Slag end point"), "call", headline, figures, remarks);
  const key = legend(
    ["solid", t("Blowing time left")],
    ["band", t("90 % band")],
    ["upright", t("End point called")],
  );
  const course = card(t("The stage over the blow"), "course", stages, countdown, key);
  const earlier = card(t("Blows of the last 24 h"), "blows", list);
  let seen = { answers: new Map() };

  /** Fetches the blow's new answers and its latest frame. */
  async function fetchNew(unit, blow) {
    if (seen.first !== blow.first_frame)
      seen = { first: blow.first_frame, from: ms(blow.first_frame), answers: new Map() };
    if (seen.last === blow.last_frame) return;
    const span = { from: seen.from, to: blow.last_frame };
    for await (const { subject, answer } of ledgerEntries(unit, "slag-endpoint", span)) {
      if (subject === blow.blow) seen.answers.set(Math.floor(ms(answer.at) / SLOT), answer);
      seen.from = ms(answer.at);
    }
    const picture = await call("GET", unitPath(unit, "slag-endpoint", "frame"), { read: "blob" });
    flame.src = URL.createObjectURL(picture);
    seen.last = blow.last_frame;
  }

  async function fill(unit) {
    const now = await blowState(unit);
    const { blow } = now;
    show(headline, verdict(...callStatus(now, unit)));
    show(figures, figuresOf(now, "huge"));
    show(
      remarks,
      warningsOf(now).map((each) => flag(...each)),
    );
    show(list, blowsTable(unit, now.blows.toReversed()));
    show(
      frame.aside,
      blow
        ? `${hourMinuteSecond(blow.last_frame, unit)} · ${age(blow.last_frame, unit)}`
        : t("No data"),
    );
    stages.hidden = countdown.hidden = key.hidden = !blow;
    flame.hidden = !blow || Boolean(unit.past);
    unkept.hidden = !unit.past;
    show(course.aside, blow && t("Blow {}", blow.blow));
    if (!blow) return now.answer;
    if (!unit.past) await fetchNew(unit, blow);
    flame.classList.toggle("old", now.lost || now.silence > PAUSED);
    const answers = unit.past ? answersOf(blow, now.answer) : [...seen.answers.values()];
    drawCourse(stages, countdown, unit, blow, answers);
    return now.answer;
  }
  return taskCard(main, fill, frame, course, earlier);
}

const uncalled = ({ interrupted }) => (interrupted ? t("Frames stopped") : NOTHING);

export const blowsTable = (unit, blows) =>
  table(
    [t("Blow"), t("First frame"), t("Called"), `#${t("Duration")}`],
    blows.map((each) => [
      each.blow,
      shortTime(each.first_frame, unit),
      each.called_at ? hourMinuteSecond(each.called_at, unit) : uncalled(each),
      duration(ms(each.last_frame) - ms(each.first_frame)),
    ]),
  );

function drawCourse(stages, countdown, unit, blow, answers) {
  const names = Object.keys(answers.findLast((each) => each.result)?.result.probabilities ?? {});
  const left = answers.at(-1)?.result?.minutes_left?.high ?? 0;
  const end = ms(blow.last_frame) + (Math.ceil(left) + 1) * MINUTE;
  const xaxis = timeAxis(unit, ms(blow.first_frame), end, 10);
  const shared = {
    xaxis,
    shapes: blow.called_at ? [verticalLine(ms(blow.called_at), "dot")] : [],
    margin: { l: 96 },
  };
  const moments = answers.map((each) => each.at);
  const heights = answers.map(({ result }) => (result ? names.indexOf(result.stage) : -1));
  const color = answers.map(({ result }) => colour(result ? "ink" : "unknown"));
  const marks = line(unit, moments, heights, {
    mode: "markers",
    marker: { symbol: "square", size: 9, color },
    hovertemplate: "%{text}<extra></extra>",
  });
  const rows = {
    tickvals: [-1, ...names.keys()],
    ticktext: [t("No answer"), ...names.map((name) => escaped(named(name)))],
  };
  draw(stages, [marks], {
    ...shared,
    yaxis: { ...rows, range: [-1.5, names.length - 0.5], tickfont: { size: 15 } },
  });
  const timed = answers.filter((each) => each.result?.minutes_left);
  const times = timed.map((each) => each.at);
  const part = (name) => timed.map((each) => each.result.minutes_left[name]);
  const traces = [
    band(times, { low: part("low"), high: part("high") }),
    line(unit, times, part("value")),
  ];
  draw(countdown, traces, { ...shared, yaxis: MINUTES_AXIS });
}
