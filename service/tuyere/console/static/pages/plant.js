// The plant page: a tile for each unit.

import { alarmsOn } from "../alarms/banner.js";
import { unitState } from "../api.js";
import { chart } from "../charts.js";
import { h, link, show } from "../dom.js";
import { DAY, age, hourMinute, ms } from "../format.js";
import { dataFaults } from "../frame.js";
import { SIGNS, card, flag } from "../parts.js";
import { pastLink } from "../past/address.js";
import { named, t } from "../words.js";

const AT_ONCE = 2; // units; a browser queues further requests, and they could time out in its queue
const MAX_OUT_OF_SIGHT = 24; // tiles in one refresh; the others wait for their turn
const FIRST_ROUND_PAUSE = 1000; // ms between refreshes, until each tile has had one
const MAX_WITH_TRENDS = 6;
const LEVELS = Object.keys(SIGNS);
const URGENT = LEVELS.filter((level) => level !== "notice"); // notices come and go all day

export function plantPage({ units, views, refresh }) {
  const tiles = units.map((unit, n) => tile(unit, views[n], units.length <= MAX_WITH_TRENDS));
  const summary = h("p.summary");
  const title = h("div.title", h("h1", t("Plant")), summary);
  let pointed = null; // `:hover` would forget a tile that has just been moved
  const pointer = {
    onpointermove: ({ target }) => (pointed = target.closest("a")),
    onpointerleave: () => (pointed = null),
  };
  const grid = h("div.tiles", pointer, ...tiles.map((each) => each.element));
  const refreshed = new Set(); // tiles, the one that has waited longest first
  let fits = true;
  const inSight = () => tiles.filter((each) => isInSight(each.element));

  async function update(some) {
    const waiting = some.values();
    async function work() {
      for (const each of waiting) {
        await each.refresh();
        refreshed.delete(each);
        refreshed.add(each);
      }
    }
    await Promise.all(Array.from({ length: AT_ONCE }, work));
    // A plant that fits on the screen keeps the order that its operators know.
    fits &&= document.documentElement.scrollHeight <= innerHeight;
    const order = (fits ? tiles : byUrgency(tiles)).map((each) => each.element);
    arrange(grid, order, pointed);
  }

  return {
    element: h("div.plant", title, grid),
    async refresh() {
      const inTurn = [...tiles.filter((each) => !refreshed.has(each)), ...refreshed];
      const due = new Set([...tiles.filter((each) => each.hasNewAlarms), ...inSight()]);
      for (const each of inTurn.filter((other) => !due.has(other)).slice(0, MAX_OUT_OF_SIGHT))
        due.add(each);
      await update(due);
      await update(inSight().filter((each) => !due.has(each)));
      const count = tiles.filter((each) => each.level).length;
      show(summary, summaryOf(count, refreshed.size, tiles.length));
      if (refreshed.size < tiles.length) setTimeout(refresh, FIRST_ROUND_PAUSE);
    },
  };
}

/** The most urgent first, and of those the newest. The others stay in the plant file's order. */
function byUrgency(tiles) {
  const urgent = URGENT.flatMap((level) =>
    tiles.filter((each) => each.level === level).sort((a, b) => b.since - a.since),
  );
  return [...new Set([...urgent, ...tiles])];
}

/** The tile under the pointer keeps its place, and the one with the keyboard's focus keeps that. */
function arrange(grid, elements, pointed) {
  const present = [...grid.children];
  const order = elements.filter((each) => each !== pointed);
  if (pointed) order.splice(present.indexOf(pointed), 0, pointed);
  if (order.every((each, n) => each === present[n])) return;
  // An element that is moved loses the focus, so the others are moved around it.
  const still = Math.max(order.indexOf(document.activeElement), 0);
  order[still].before(...order.slice(0, still));
  order[still].after(...order.slice(still + 1));
}

function summaryOf(needingAttention, checked, all) {
  if (checked < all)
    return t("Units that need attention: {} of the {} checked so far", needingAttention, checked);
  return needingAttention
    ? t("Units that need attention: {} of {}", needingAttention, all)
    : t("Nothing needs attention.");
}

function isInSight(element) {
  const { top, bottom } = element.getBoundingClientRect();
  return bottom > 0 && top < innerHeight;
}

/**
 * `view.summary(unit)` returns the main figure as `state`, pairs of a level and words as
 * `attention`, and a chart's `title` with `trend(place)`, which draws it.
 */
function tile(description, view, hasTrend) {
  const [state, attention, footer] = [h("div.state"), h("div.attention"), h("p.quiet.footer")];
  const [title, plot] = [h("h3"), chart(t("The last 24 h"))];
  const panel = card(description.name, "tile", state, attention, hasTrend && [title, plot], footer);
  show(panel.aside, named(description.kind), description.simulated && h("b.badge", t("SIMULATED")));
  const element = h("a", { href: link("unit", description.name) }, panel.element);
  const standing = () => alarmsOn(description).join();
  let [alarms, since] = ["", null];
  return {
    element,
    get level() {
      const own = element.className;
      return !URGENT.includes(own) && element.querySelector(".failed") ? "unknown" : own;
    },
    /** When its level last changed, or 0 if that was before the page was opened. */
    get since() {
      return since ?? 0;
    },
    /** The banner hears of every unit's alarms, long before a tile's turn may come. */
    get hasNewAlarms() {
      return standing() !== alarms;
    },
    refresh: () =>
      panel.update(async () => {
        const unit = await unitState(description);
        const summary = await view.summary(unit);
        const noticed = [...alarmsOn(unit), ...dataFaults(unit), ...summary.attention];
        const flags = noticed.filter(([level]) => level);
        flags.sort(([a], [b]) => LEVELS.indexOf(a) - LEVELS.indexOf(b));
        const level = flags[0]?.[0] ?? "";
        if (since === null) since = 0;
        else if (level !== element.className) since = performance.now();
        [element.className, alarms] = [level, standing()];
        state.classList.toggle("old", unit.data.stale);
        show(state, summary.state);
        const distinct = new Map(flags.map(([level, words]) => [words, flag(level, words)]));
        distinct.delete(state.querySelector(".withheld b")?.nextSibling.data); // the state shows it
        // After a day without data the live page has nothing to show.
        const last = unit.now - ms(unit.data.newest) > DAY && unit.data.newest;
        element.href = last ? pastLink(unit, last) : link("unit", unit.name);
        show(
          attention,
          flags.length ? [...distinct.values()] : h("p.quiet", t("Nothing needs attention.")),
          last && h("span.button", t("Open the last stored time")),
        );
        const newest = unit.data.newest
          ? t("Newest data: {}", age(unit.data.newest, unit))
          : t("No data");
        show(
          footer,
          h("span", newest),
          h("span", `${hourMinute(unit.now, unit)} ${unit.timezone}`),
        );
        show(title, summary.title);
        if (hasTrend) await summary.trend(plot);
      }),
  };
}
