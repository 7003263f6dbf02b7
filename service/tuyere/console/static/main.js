// Signing in, choosing the page from the address, and refreshing it.

import { Outage, Refusal, call, key, unitState } from "./api.js";
import { demoBar } from "./demo.js";
import { show } from "./dom.js";
import { showAlerts, showSimulated, showTop } from "./frame.js";
import { modelsPage } from "./pages/models.js";
import { plantPage } from "./pages/plant.js";
import { shiftPage } from "./pages/shift.js";
import { signInPage } from "./pages/sign-in.js";
import { language, t } from "./words.js";

const IS_DEMO = document.documentElement.dataset.plant === "demo";
const REFRESH_INTERVAL = IS_DEMO ? 2000 : 5000;
const main = document.querySelector("main");

/** The state of the open page. A refresh that ends after its page was left changes nothing. */
let current = {};

function leave() {
  clearTimeout(current.timer);
  current = {};
  for (const box of document.querySelectorAll("dialog")) box.close();
}

async function open() {
  leave();
  const linked = location.hash.match(/^#key=([\w-]+)$/);
  if (linked) {
    key.keep(linked[1], false);
    history.replaceState(null, "", location.pathname);
  }
  if (key.get()) await refresh(current);
  else signOut();
}

function signOut(why) {
  leave();
  key.forget();
  showTop();
  showSimulated();
  showAlerts({});
  show(main, signInPage(why, open));
  main.querySelector("input").focus();
}

/** Unlike decodeURIComponent, it takes any address that a user may type. */
const decoded = (part) => new URLSearchParams(`=${part.replaceAll("+", "%2B")}`).get("");

async function build(visit) {
  const [me, units] = await Promise.all([call("GET", "key"), call("GET", "units")]);
  // Each kind of unit has a module of its name, which exports its `page` and its tile's `summary`.
  const views = await Promise.all(units.map(({ kind }) => import(`./pages/${kind}.js`)));
  if (visit !== current) return;
  const [, section, name, detail] = location.hash.split("/").map(decoded);
  const asked = units.find((each) => each.name === name);
  const unit = asked ?? units[0];
  const pages = new Map([
    ["models", modelsPage],
    ["shift", shiftPage],
    ["unit", views[units.indexOf(asked)]?.page],
  ]);
  const make = pages.get(section) ?? plantPage;
  const changeModels = me.role === "engineer";
  const may = { decide: changeModels || me.role === "operator", changeModels };
  const context = { units, views, unit, detail, may, refresh: () => refresh(visit) };
  visit.navigation = {
    section: make === plantPage ? "" : section,
    me,
    units,
    signOut: () => signOut(),
  };
  visit.unit = make === plantPage ? null : unit;
  visit.page = make(context);
  visit.demo = IS_DEMO ? demoBar(context) : null;
  showSimulated(visit.unit, visit.demo?.element);
  main.replaceChildren(visit.page.element);
}

/** One refresh runs at a time, so that an older reply never paints over a newer one. */
async function refresh(visit) {
  if (visit !== current) return;
  clearTimeout(visit.timer);
  visit.again = visit.busy;
  if (visit.busy) return;
  visit.busy = true;
  try {
    if (!visit.page) await build(visit);
    if (visit !== current) return;
    const unit = visit.unit && (await unitState(visit.unit));
    if (visit !== current) return;
    showTop(visit.navigation, unit);
    const alerts = { unit: visit.navigation.section === "unit" && unit };
    // A new page must not stand under another unit's alerts, nor show old data without its own.
    if (!visit.lastReply) showAlerts(alerts);
    await Promise.all([visit.page.refresh(unit), visit.demo?.refresh()]);
    visit.lastReply = Date.now();
    if (visit === current) showAlerts(alerts);
  } catch (error) {
    if (visit !== current) return;
    if (error.status === 401) return signOut(t("That key is not known, or has been revoked."));
    showAlerts({ failure: error, lastReply: visit.lastReply });
    if (!(error instanceof Outage || error instanceof Refusal)) throw error;
  } finally {
    visit.busy = false;
    visit.timer = setTimeout(() => refresh(visit), visit.again ? 0 : REFRESH_INTERVAL);
  }
}

document.documentElement.lang = language;
addEventListener("hashchange", open);
// A browser slows the timers of a page that is out of sight.
document.addEventListener(
  "visibilitychange",
  () => key.get() && !document.hidden && refresh(current),
);
open();
