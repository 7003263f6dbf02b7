// Every unit at a glance.

import { present } from "../api.js";
import { chart } from "../charts.js";
import { h, link, show } from "../dom.js";
import { age, hourMinute } from "../format.js";
import { dataFaults } from "../frame.js";
import { SIGNS, card, flag } from "../parts.js";
import { named, t } from "../words.js";

const AT_ONCE = 2; // units; a browser queues what is more, and the queue counts as waiting
const MOST_WITH_TRENDS = 6;
const LEVELS = Object.keys(SIGNS);

export function plantPage({ units, views }) {
  const tiles = units.map((unit, n) => tile(unit, views[n], units.length <= MOST_WITH_TRENDS));
  const summary = h("p.summary");
  return {
    element: h(
      "div.plant",
      h("div.title", h("h1", t("Plant")), summary),
      h(
        "div.tiles",
        tiles.map((each) => each.element),
      ),
    ),
    async refresh() {
      const waiting = tiles.values();
      const work = async () => {
        for (const each of waiting) await each.refresh();
      };
      await Promise.all(Array.from({ length: AT_ONCE }, work));
      const calling = tiles.filter((each) => each.calls).length;
      show(
        summary,
        calling
          ? t("Units that need attention: {} of {}", calling, tiles.length)
          : t("Nothing needs attention."),
      );
    },
  };
}

function tile(listed, view, hasTrend) {
  const [state, attention, footer] = [h("div.state"), h("div.attention"), h("p.quiet.footer")];
  const [title, plot] = [h("h3"), chart(t("The last 24 h"))];
  const own = card(listed.name, "tile", state, attention, hasTrend && [title, plot], footer);
  show(own.aside, named(listed.kind), listed.simulated && h("b.badge", t("SIMULATED")));
  const element = h("a", { href: link("unit", listed.name) }, own.element);
  return {
    element,
    get calls() {
      return element.className !== "" || element.querySelector(".failed") !== null;
    },
    refresh: () =>
      own.update(async () => {
        const unit = await present(listed);
        const glance = await view.glance(unit);
        const flags = [...dataFaults(unit), ...glance.attention].filter(([level]) => level);
        flags.sort(([a], [b]) => LEVELS.indexOf(a) - LEVELS.indexOf(b));
        element.className = flags[0]?.[0] ?? "";
        state.classList.toggle("old", unit.data.stale);
        show(state, glance.state);
        const once = new Map(flags.map(([level, words]) => [words, flag(level, words)]));
        once.delete(state.querySelector(".withheld b")?.nextSibling.data); // it is said above
        show(
          attention,
          flags.length ? [...once.values()] : h("p.quiet", t("Nothing needs attention.")),
        );
        const newest = unit.data.newest
          ? t("Newest data: {}", age(unit.data.newest, unit))
          : t("No data");
        show(
          footer,
          h("span", newest),
          h("span", `${hourMinute(unit.now, unit)} ${unit.timezone}`),
        );
        show(title, glance.title);
        if (hasTrend) await glance.trend(plot);
      }),
  };
}
