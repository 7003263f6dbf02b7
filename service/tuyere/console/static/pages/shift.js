// The shift report, to print or save.

import { Refusal, call, unitPath } from "../api.js";
import { button, h, link, show, table } from "../dom.js";
import {
  MINUTE,
  NOTHING,
  dateTime,
  decimalsFor,
  duration,
  fixed,
  hourMinute,
  instantsOf,
  ms,
  passName,
  range,
  shortTime,
  utcOffset,
  withOffset,
} from "../format.js";
import { LABELS, levelOfGrade } from "../tasks/health.js";
import { attempt, card, sign, unitChooser } from "../parts.js";
import { listed, named, t } from "../words.js";
import { blowsTable } from "../tasks/slag-endpoint.js";

/** `detail` is a time in the shift, or nothing for the one in progress. */
export function shiftPage({ units, unit, detail }) {
  const path = unitPath(unit, "reports", "shift");
  const [sheet, steps, failure] = [h("div.sheet"), h("span.buttons"), h("div")];
  const panel = card(t("{}: {}", t("Shift report"), unit.name), "shift", sheet);
  const go = (name, time) => (location.hash = link("shift", name, ...(time ? [time] : [])));
  const jump = h("input", {
    type: "datetime-local",
    onchange: () => jump.value >= "1981" && go(unit.name, jump.value),
  });
  let [report, fetched] = [null, 0];

  async function save() {
    const query = { from: report.from, to: report.to, format: "csv" };
    const href = URL.createObjectURL(await call("GET", path, { query, slow: true, read: "blob" }));
    const start = dateTime(report.from, unit)
      .replace(" ", "-")
      .replace(/:| UTC/g, "");
    h("a", { href, download: `${unit.name}-${start}.csv` }).click();
    URL.revokeObjectURL(href);
    show(failure);
  }

  /** Null if the time came twice, in two shifts. The sheet then asks which is meant. */
  async function fetchReport() {
    try {
      return await call("GET", path, { query: { at: detail }, unit, slow: true });
    } catch (error) {
      const isLocal = error instanceof Refusal && error.status === 422 && detail;
      const times = isLocal ? instantsOf(detail, unit) : [];
      if (times.length < 2) throw error;
      const choice = (time, n) =>
        h(
          "a.button",
          { href: link("shift", unit.name, withOffset(time, unit)) },
          passName(time, n, unit),
        );
      show(
        sheet,
        h("section", h("p", t("That time came twice.")), h("p.buttons", times.map(choice))),
      );
      return null;
    }
  }

  const chooser = unitChooser(units, unit, (name) => go(name, detail));
  const goTo = h("label.inline", t("Go to"), jump);
  const title = h("div.title", h("h1", t("Shift report")), chooser, goTo, steps);
  return {
    element: h("div.report", title, failure, panel.element),
    refresh: (local) =>
      panel.update(async () => {
        if (Math.abs(local.now - fetched) < MINUTE) return;
        report = await fetchReport();
        fetched = local.now;
        if (!report) return;
        const step = (time) => go(unit.name, withOffset(time, unit));
        const next = button(t("Next shift"), () => step(ms(report.to)));
        next.disabled = !report.complete;
        show(
          steps,
          button(t("Previous shift"), () => step(ms(report.from) - MINUTE)),
          next,
          button(t("Print"), () => print()),
          button(t("Save as CSV"), () => attempt(failure, save)),
        );
        // Times within the report's first day need no date.
        const day = { ...local, now: ms(report.from) };
        show(
          panel.aside,
          `${spanOf(report, unit)} · `,
          progress(report, unit),
          report.simulated && h("b.badge", t("SIMULATED")),
        );
        show(sheet, sections(report, day));
      }),
  };
}

/** A shift in which the clocks change is longer or shorter than its times suggest. */
function spanOf({ from, to }, unit) {
  const span = `${dateTime(from, unit)} – ${dateTime(to, unit)} ${unit.timezone}`;
  if (utcOffset(ms(from), unit) === utcOffset(ms(to), unit)) return span;
  return `${span} · ${t("{}, as the clocks change", duration(ms(to) - ms(from)))}`;
}

function progress({ from, until, complete }, unit) {
  if (complete) return t("complete");
  return until === from ? t("not begun") : t("in progress, up to {}", hourMinute(until, unit));
}

function sections(report, unit) {
  const parts = [
    ["grades", t("Time in each grade"), grades],
    ["heat_level", t("Time at each heat level"), heatLevels],
    ["signals", t("Means and spreads"), signals],
    ["casts", t("Casts"), casts],
    ["heats", t("Heats"), heats],
    ["blows", t("Blows"), (rows) => blowsTable(unit, rows)],
    ["gaps", t("Data gaps"), gaps],
    ["matrices", t("Changes of matrix"), matrices],
    ["alarms", t("Alarms"), alarms],
    ["advice", t("Charging advice and decisions"), advice],
    ["coal_advice", t("Coal advice and decisions"), advice],
  ];
  // An empty table of signals is news only for a blast furnace, which always has some.
  const wanted = parts.filter(([part]) =>
    part === "signals" ? report.signals.length || report.grades : report[part],
  );
  return wanted.map(([part, title, content]) =>
    h(`section.${part}`, h("h3", title), content(report[part], unit)),
  );
}

function grades({ minutes, ...rest }) {
  const graded = Object.keys(minutes).map(Number).toReversed();
  const states = graded.map((n) => [levelOfGrade(n), `${n} ${named(LABELS[n])}`, minutes[n]]);
  return timeIn(t("Grade"), states, rest);
}

function heatLevels({ minutes, ...rest }) {
  const row = ([state, span]) => [state === "normal" ? null : "warning", named(state), span];
  return timeIn(t("State"), Object.entries(minutes).map(row), rest);
}

/** Each of the `states` is a level of attention, words and minutes. */
function timeIn(heading, states, { withheld, unrecorded }) {
  const all = [
    ...states,
    ["unknown", named("withheld"), withheld],
    [null, named("unrecorded"), unrecorded],
  ];
  const total = all.reduce((sum, [, , each]) => sum + each, 0) || 1;
  const rows = all.map(([level, words, span]) => {
    const bar = h(`div.share.${level ?? ""}`);
    bar.style.width = `${(100 * span) / total}%`;
    return span
      ? [[words, " ", sign(level)], duration(span * MINUTE), fixed((100 * span) / total, 0), bar]
      : [h("span.quiet", words), NOTHING, "", ""];
  });
  return table([heading, `#${t("Duration")}`, "#%", ""], rows);
}

const alarms = (rows, unit) =>
  table(
    [t("Raised"), t("Alarm"), t("Priority"), t("Message"), t("Cleared"), t("Acknowledged")],
    rows.map((row) => [
      shortTime(row.at, unit),
      named(row.alarm),
      named(row.priority),
      row.message,
      row.cleared ? shortTime(row.cleared, unit) : NOTHING,
      row.acknowledged ? `${shortTime(row.acknowledged, unit)} ${row.acknowledged_by}` : NOTHING,
    ]),
  );

const signals = (rows) =>
  table(
    [t("Signal"), "", ...[t("Mean"), t("SD"), t("Lowest"), t("Highest")].map((each) => `#${each}`)],
    rows.map((row) => [
      named(row.signal),
      row.unit,
      ...[row.mean, row.sd, row.min, row.max].map((each) =>
        fixed(each, decimalsFor(row.mean, Math.abs(row.mean) < 1 ? 3 : 4)),
      ),
    ]),
    t("No data"),
  );

const casts = (rows, unit) =>
  table(
    [t("Time"), `#${t("Si, %")}`, `#${t("S, %")}`, `#${t("Hot metal, °C")}`],
    rows.map((row) => [
      shortTime(row.time, unit),
      fixed(row.si, 2),
      fixed(row.s, 3),
      fixed(row.hot_metal_temperature, 0),
    ]),
  );

const heats = (rows, unit) =>
  table(
    [t("Heat"), t("Time"), `#${t("Measured, °C")}`, `#${t("Predicted, °C")}`, t("90 % band")],
    rows.map(({ heat, time, tap_temperature, answer, after_change }) => {
      const predicted = after_change ?? answer?.result;
      return [
        ...[heat, shortTime(time, unit), fixed(tap_temperature, 0), fixed(predicted?.value, 0)],
        predicted ? range(predicted, 0) : answer?.reason.message,
      ];
    }),
  );

const gaps = (rows, unit) =>
  table(
    [t("From"), t("To"), `#${t("Duration")}`, t("Signals")],
    rows.map((row) => [
      shortTime(row.from, unit),
      shortTime(row.to, unit),
      duration(row.minutes * MINUTE),
      listed(row.signals),
    ]),
  );

function matrices(rows, unit) {
  const moved = ({ material, dump = material, setting, position, from, to }) =>
    h(
      "span.moved",
      t("{} {} {}: {} → {}", named(dump), named(setting).toLowerCase(), position, from, to),
    );
  const listedChanges = ({ changes }) =>
    changes.length ? changes.map(moved) : t("No earlier matrix to compare with");
  return table(
    [t("Time"), t("Change")],
    rows.map((row) => [shortTime(row.time, unit), listedChanges(row)]),
  );
}

function advice(rows, unit) {
  const decided = ({ time, who, decision, note }) =>
    h(
      "div",
      t("{}: {}", `${shortTime(time, unit)} ${who}`, ""),
      h("b", named(decision)),
      " ",
      h("span.note", note),
    );
  const decisions = (row) =>
    row.decisions.length ? row.decisions.map(decided) : row.action === "adjust" && t("No decision");
  return table(
    [t("Issued"), t("Advice"), t("Reasons"), t("Decision")],
    rows.map((row) => [
      shortTime(row.issued, unit),
      named(row.action),
      row.reasons.join(" "),
      decisions(row),
    ]),
  );
}
