// A converter: its flame, how far the blow has come, and the call.

import { ask, at, call } from "../api.js";
import {
  band,
  chart,
  colour,
  dayAxis,
  draw,
  legend,
  line,
  plain,
  timeAxis,
  upright,
} from "../charts.js";
import { h, show, table } from "../dom.js";
import { MINUTE, NOTHING, age, duration, fixed, ms, range, toSecond, when } from "../format.js";
import { card, figure, flag, levelOfReason, sign, source, withheld } from "../parts.js";
import { named, t } from "../words.js";

const BLOWING = 5 * MINUTE; // since its last frame; the service withholds an older one too
const PAUSED = MINUTE; // since its last frame, after which its figures look old
const ABANDONED = 30 * MINUTE; // for which a blow that stopped without a call is pointed out
const SLOT = 10_000; // one answer of each is drawn
const PAGE = 2000;

/** A withheld frame has no result, so the call is read from the list of blows. */
async function situation(unit) {
  const [answer, { blows }] = await Promise.all([
    ask(unit, "slag-endpoint"),
    ask(unit, "slag-endpoint/blows"),
  ]);
  const blow = blows.at(-1);
  const quiet = blow ? unit.now - ms(blow.last_frame) : Infinity;
  return { answer, blows, blow, quiet, blowing: quiet <= BLOWING };
}

function theCall({ blow, blowing, quiet }, unit) {
  if (blowing && blow.called_at)
    return ["warning", t("End point called at {}", toSecond(blow.called_at, unit))];
  if (blowing) return [null, t("End point not called yet")];
  if (quiet < ABANDONED && !blow.called_at)
    return ["unknown", t("The frames stopped before the end point was called")];
  return [null, t("No blow in progress")];
}

function figuresOf({ answer: { result, reason }, blowing, quiet }, kind) {
  if (!blowing && reason?.code === "stale")
    return h("div.withheld", h("div", h("b", t("No answer")), reason.message));
  if (reason) return withheld(reason);
  const left = result.minutes_left;
  const sure = t("{} % likely", Math.floor(100 * result.probabilities[result.stage]));
  const old = quiet > PAUSED ? "old" : "";
  const since = old && h("div", t("{} ago", duration(quiet)));
  return [
    figure(
      fixed(left?.value, 0),
      t("min"),
      t("Blowing time left"),
      [left && !result.endpoint && t("90 % band {}", range(left, 0)), since],
      `${kind}.${old}`,
    ),
    figure(named(result.stage), null, t("Stage of blow {}", result.blow), sure, `worded.${old}`),
  ];
}

const warningsOf = ({ answer }) =>
  (answer.result?.warnings ?? []).map(({ message }) => ["warning", message]);

export async function glance(unit) {
  const now = await situation(unit);
  const { reason } = now.answer;
  const attention = [
    theCall(now, unit),
    ...(reason && now.blowing ? [[levelOfReason(reason), reason.message]] : []),
    ...warningsOf(now),
  ];
  const idle = figure(t("No blow in progress"), null, null, null, "worded");
  const trend = (place) => drawBlows(place, unit, now.blows);
  const state = now.blowing ? figuresOf(now, "") : idle;
  return { state, attention, title: t("Blows of the last 24 h"), trend };
}

/** Each blow is as high as it was long. */
function drawBlows(place, unit, blows) {
  const lengths = blows.map((each) => ms(each.last_frame) - ms(each.first_frame));
  const bars = {
    type: "bar",
    x: blows.map((each) => ms(each.first_frame)),
    y: lengths.map((length) => length / MINUTE),
    width: lengths,
    offset: 0,
    marker: { color: colour("ore") },
    hovertext: blows.map((each, n) => `${plain(each.blow)}  ${duration(lengths[n])}`),
    hoverinfo: "text",
  };
  draw(place, [bars], {
    xaxis: dayAxis(unit),
    yaxis: { ticksuffix: ` ${t("min")}`, rangemode: "tozero" },
  });
}

export function page() {
  const [verdict, figures, remarks, list] = [h("div"), h("div.figures"), h("div"), h("div.list")];
  const flame = h("img.flame", { alt: t("The latest frame"), hidden: true });
  const [stages, countdown] = [
    chart(t("The stage over the blow"), "stages"),
    chart(t("Blowing time left"), "fills"),
  ];
  const frame = card(t("The latest frame"), "frame", flame);
  const present = card(t("Slag end point"), "call", verdict, figures, remarks);
  const key = legend(
    ["solid", t("Blowing time left")],
    ["band", t("90 % band")],
    ["upright", t("The call")],
  );
  const course = card(t("The stage over the blow"), "course", stages, countdown, key);
  const earlier = card(t("Blows of the last 24 h"), "blows", list);
  let seen = { answers: new Map() };

  /** Only what is new is fetched. */
  async function follow(unit, blow) {
    if (seen.first !== blow.first_frame)
      seen = { first: blow.first_frame, from: ms(blow.first_frame), answers: new Map() };
    if (seen.last === blow.last_frame) return;
    for (let more = true; more;) {
      const { entries } = await ask(unit, "ledger/slag-endpoint", {
        from: seen.from,
        to: blow.last_frame,
        limit: `${PAGE}`,
      });
      for (const { subject, answer } of entries) {
        if (subject === blow.blow) seen.answers.set(Math.floor(ms(answer.at) / SLOT), answer);
        seen.from = ms(answer.at) + 1;
      }
      more = entries.length === PAGE;
    }
    const picture = await call("GET", at(unit, "slag-endpoint", "frame"), {
      read: (reply) => reply.blob(),
    });
    URL.revokeObjectURL(flame.src);
    flame.src = URL.createObjectURL(picture);
    seen.last = blow.last_frame;
  }

  return {
    element: h(
      "div.converter.live",
      present.element,
      frame.element,
      course.element,
      earlier.element,
    ),
    refresh: (unit) =>
      present.update(async () => {
        const now = await situation(unit);
        const { blow } = now;
        const [level, words] = theCall(now, unit);
        show(present.aside, source(now.answer));
        show(verdict, h(`p.verdict.${level ?? ""}`, sign(level), words));
        show(figures, figuresOf(now, "huge"));
        show(
          remarks,
          warningsOf(now).map((each) => flag(...each)),
        );
        show(list, blowsTable(unit, now.blows.toReversed()));
        show(
          frame.aside,
          blow
            ? `${toSecond(blow.last_frame, unit)} · ${age(blow.last_frame, unit)}`
            : t("No data"),
        );
        flame.hidden = stages.hidden = countdown.hidden = key.hidden = !blow;
        if (!blow) return;
        await follow(unit, blow);
        flame.classList.toggle("old", now.quiet > PAUSED);
        show(course.aside, t("Blow {}", blow.blow));
        drawCourse(stages, countdown, unit, blow, [...seen.answers.values()]);
      }),
  };
}

export const blowsTable = (unit, blows) =>
  table(
    [t("Blow"), t("First frame"), t("Called"), `#${t("Duration")}`],
    blows.map((each) => [
      each.blow,
      when(each.first_frame, unit),
      each.called_at ? toSecond(each.called_at, unit) : NOTHING,
      duration(ms(each.last_frame) - ms(each.first_frame)),
    ]),
    t("None."),
  );

function drawCourse(stages, countdown, unit, blow, answers) {
  const names = Object.keys(answers.findLast((each) => each.result)?.result.probabilities ?? {});
  const left = answers.at(-1)?.result?.minutes_left?.high ?? 0;
  const xaxis = timeAxis(
    unit,
    ms(blow.first_frame),
    ms(blow.last_frame) + (Math.ceil(left) + 1) * MINUTE,
    10,
  );
  const shared = {
    xaxis,
    shapes: blow.called_at ? [upright(ms(blow.called_at), "dot")] : [],
    margin: { l: 96 },
  };
  const marks = line(
    unit,
    answers.map((each) => each.at),
    answers.map((each) => (each.result ? names.indexOf(each.result.stage) : -1)),
    {
      mode: "markers",
      marker: {
        symbol: "square",
        size: 9,
        color: answers.map((each) => colour(each.result ? "ink" : "unknown")),
      },
      hovertemplate: "%{text}<extra></extra>",
    },
  );
  const rows = {
    tickvals: [-1, ...names.keys()],
    ticktext: [t("No answer"), ...names.map((name) => plain(named(name)))],
  };
  draw(stages, [marks], {
    ...shared,
    yaxis: { ...rows, range: [-1.5, names.length - 0.5], tickfont: { size: 15 } },
  });
  const timed = answers.filter((each) => each.result?.minutes_left);
  const [times, part] = [
    timed.map((each) => each.at),
    (name) => timed.map((each) => each.result.minutes_left[name]),
  ];
  const traces = [
    band(times, { low: part("low"), high: part("high") }),
    line(unit, times, part("value")),
  ];
  draw(countdown, traces, {
    ...shared,
    yaxis: { ticksuffix: ` ${t("min")}`, rangemode: "tozero" },
  });
}
