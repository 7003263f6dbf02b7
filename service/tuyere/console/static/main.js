// Signing in, choosing the page from the address, and keeping it fresh.

import { Outage, Refusal, call, key, present } from "./api.js";
import { demoBar } from "./demo.js";
import { show } from "./dom.js";
import { showAlerts, showSimulated, showTop } from "./frame.js";
import { modelsPage } from "./pages/models.js";
import { plantPage } from "./pages/plant.js";
import { shiftPage } from "./pages/shift.js";
import { signInPage } from "./pages/sign-in.js";
import { language, t } from "./words.js";

const IS_DEMO = document.documentElement.dataset.plant === "demo";
const PAUSE = IS_DEMO ? 2000 : 5000;
const main = document.querySelector("main");

/** The page on show. A refresh that ends after it was left changes nothing. */
let visit = {};

async function open() {
  clearTimeout(visit.timer);
  for (const box of document.querySelectorAll("dialog")) box.close();
  const linked = location.hash.match(/^#key=([\w-]+)$/);
  if (linked) {
    key.keep(linked[1], false);
    history.replaceState(null, "", location.pathname);
  }
  visit = {};
  if (key.get()) await refresh(visit);
  else signOut();
}

function signOut(why) {
  clearTimeout(visit.timer);
  visit = {};
  key.forget();
  for (const box of document.querySelectorAll("dialog")) box.close();
  showTop();
  showSimulated();
  showAlerts({});
  show(main, signInPage(why, open));
  main.querySelector("input").focus();
}

/** Unlike decodeURIComponent, it takes any address that a user may type. */
const decoded = (part) => new URLSearchParams(`=${part.replaceAll("+", "%2B")}`).get("");

async function begin(own) {
  const [me, units] = await Promise.all([call("GET", "key"), call("GET", "units")]);
  // A module named for each kind exports its `page`, and its `glance` for the plant page.
  const views = await Promise.all(units.map(({ kind }) => import(`./pages/${kind}.js`)));
  if (own !== visit) return;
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
  const context = { units, views, unit, detail, may, refresh: () => refresh(own) };
  own.place = { section: make === plantPage ? "" : section, me, units, signOut: () => signOut() };
  own.unit = make === plantPage ? null : unit;
  own.page = make(context);
  own.demo = IS_DEMO ? demoBar(context) : null;
  showSimulated(own.unit, own.demo?.element);
  main.replaceChildren(own.page.element);
}

/** One at a time, so that an older reply never paints over a newer one. */
async function refresh(own) {
  if (own !== visit) return;
  clearTimeout(own.timer);
  own.again = own.busy;
  if (own.busy) return;
  own.busy = true;
  try {
    if (!own.page) await begin(own);
    if (own !== visit) return;
    const unit = own.unit && (await present(own.unit));
    if (own !== visit) return;
    showTop(own.place, unit);
    const alerts = { unit: own.place.section === "unit" && unit };
    // A new page must not stand under another unit's alerts, nor show old data without its own.
    if (!own.heard) showAlerts(alerts);
    await Promise.all([own.page.refresh(unit), own.demo?.refresh()]);
    own.heard = Date.now();
    if (own === visit) showAlerts(alerts);
  } catch (error) {
    if (own !== visit) return;
    if (error.status === 401) return signOut(t("That key is not known, or has been revoked."));
    showAlerts({ failure: error, heard: own.heard });
    if (!(error instanceof Outage || error instanceof Refusal)) throw error;
  } finally {
    own.busy = false;
    own.timer = setTimeout(() => refresh(own), own.again ? 0 : PAUSE);
  }
}

document.documentElement.lang = language;
addEventListener("hashchange", open);
// A browser slows the timers of a page that is out of sight.
document.addEventListener(
  "visibilitychange",
  () => key.get() && !document.hidden && refresh(visit),
);
open();
