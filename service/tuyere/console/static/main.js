// Signing in, choosing the page from the address, and refreshing it.

import { refreshBanner, stopWatching, watchAlarms } from "./alarms/banner.js";
import { Outage, Refusal, call, dropRequests, unitState } from "./api.js";
import { demoBar } from "./demo.js";
import { show } from "./dom.js";
import { MINUTE } from "./format.js";
import { showAlerts, showPast, showSimulated, showTop } from "./frame.js";
import { key } from "./key.js";
import { alarmsPage } from "./pages/alarms.js";
import { effectsPage } from "./pages/effects.js";
import { modelsPage } from "./pages/models.js";
import { plantPage } from "./pages/plant.js";
import { shiftPage } from "./pages/shift.js";
import { signInPage } from "./pages/sign-in.js";
import { timeInAddress } from "./past/address.js";
import { pastBar } from "./past/bar.js";
import { language, t } from "./words.js";

const IS_DEMO = document.documentElement.dataset.plant === "demo";
const REFRESH_INTERVAL = IS_DEMO ? 2000 : 5000;
const STEP_PAUSE = 300; // ms
const main = document.querySelector("main");

/** The state of the open page. */
let current = {};

/** The page stays in sight until the next is there, but can do nothing more. */
function leave() {
  clearTimeout(current.timer);
  dropRequests();
  current.step?.abort();
  if (current.page) current.page.element.inert = true;
  current = {};
  for (const box of document.querySelectorAll("dialog")) box.close();
}

async function open() {
  if (current.bar && pastInAddress(current.unit)) return lookBack(current);
  leave();
  const linked = location.hash.match(/^#key=([\w-]+)$/);
  if (linked) {
    key.keep(linked[1], false);
    history.replaceState(null, "", location.pathname);
    showOnly();
  }
  if (key.get()) await refresh(current);
  else askForKey();
}

function signOut() {
  key.forgetInAllTabs();
  askForKey();
}

function askForKey(why) {
  leave();
  showOnly(signInPage(why, open));
  if (!main.contains(document.activeElement)) main.querySelector("input")?.focus();
}

/** Takes away all that was shown under the last key. */
function showOnly(content) {
  stopWatching();
  document.title = "Tuyere";
  showTop();
  showPast();
  showSimulated();
  showAlerts({});
  show(main, content);
}

/** Unlike decodeURIComponent, it takes any address that a user may type. */
const decoded = (part) => new URLSearchParams(`=${part.replaceAll("+", "%2B")}`).get("");

const address = () => location.hash.split("/").map(decoded).slice(1);

/** Null unless the address is of this unit at some time. `at` is NaN if that cannot be read. */
function pastInAddress(unit) {
  const [section, name, time, source] = address();
  if (section !== "unit" || name !== unit.name || !time) return null;
  return { at: timeInAddress(time, unit), source: source === "replay" ? source : undefined };
}

let lacksModule = false;

/**
 * Each kind of unit has a module of its name, which exports its `page` and its tile's `summary`,
 * and may export its `steps` through the past.
 */
function viewsOf(units) {
  if (lacksModule) location.reload(); // a browser does not ask again for one that did not come
  return Promise.all(units.map(({ kind }) => import(`./pages/${kind}.js`))).catch((error) => {
    lacksModule = error instanceof TypeError;
    throw lacksModule ? new Outage("") : error;
  });
}

async function build(visit) {
  const [me, units] = await Promise.all([call("GET", "key"), call("GET", "units")]);
  key.confirm();
  const views = await viewsOf(units);
  if (visit !== current) return;
  const [section, name, detail] = address();
  const asked = units.find((each) => each.name === name);
  const unit = asked ?? units[0];
  const pages = new Map([
    ["alarms", alarmsPage],
    ["effects", unit.kind === "blast_furnace" ? effectsPage : undefined],
    ["models", modelsPage],
    ["shift", shiftPage],
    ["unit", views[units.indexOf(asked)]?.page],
  ]);
  const isPast = Boolean(pastInAddress(unit));
  const make = pages.get(section) ?? plantPage;
  const changeModels = me.role === "engineer";
  const may = { decide: changeModels || me.role === "operator", changeModels };
  const again = () => refresh(visit);
  const context = { units, views, unit, asked, detail, may, isPast, refresh: again };
  watchAlarms(context);
  visit.navigation = { section: make === plantPage ? "" : section, isPast, me, units, signOut };
  visit.listed = Date.now();
  visit.unit = make === plantPage || make === alarmsPage ? null : unit;
  visit.page = make(context);
  visit.demo = IS_DEMO && !isPast ? demoBar(context) : null;
  const wanted = () => pastInAddress(unit) ?? {};
  visit.bar = isPast ? pastBar(unit, wanted, views[units.indexOf(unit)].steps) : null;
  showPast(visit.bar?.element);
  showSimulated(visit.unit, visit.demo?.element);
  main.replaceChildren(visit.page.element);
}

/** One refresh runs at a time, so that an older reply never paints over a newer one. */
async function refresh(visit) {
  if (visit !== current || visit.bar) return;
  clearTimeout(visit.timer);
  visit.again = visit.busy;
  if (visit.busy) return;
  visit.busy = true;
  try {
    if (!visit.page) await build(visit);
    if (visit !== current) return;
    if (visit.bar) return void lookBack(visit);
    if (await hasPlantChanged(visit)) return void open();
    const unit = visit.unit && (await unitState(visit.unit));
    showTop(visit.navigation, unit);
    const alerts = { unit: visit.navigation.section === "unit" && unit };
    // The alerts do not wait for a slow card, but a failure stands until the whole page is fresh.
    if (!visit.hasFailed) showAlerts(alerts);
    await Promise.all([visit.page.refresh(unit), visit.demo?.refresh()]);
    [visit.lastReply, visit.hasFailed] = [Date.now(), false];
    if (visit === current) showAlerts(alerts);
  } catch (error) {
    visit.hasFailed = true;
    if (visit === current) showFailure(error, visit.lastReply);
  } finally {
    visit.busy = false;
    visit.timer = setTimeout(() => refresh(visit), visit.again ? 0 : REFRESH_INTERVAL);
  }
}

/** The service may have been started again, with another plant file. */
async function hasPlantChanged(visit) {
  if (!visit.hasFailed && Date.now() - visit.listed < MINUTE) return false;
  visit.listed = Date.now();
  return JSON.stringify(await call("GET", "units")) !== JSON.stringify(visit.navigation.units);
}

/** Shows the time of the address. It cancels the last step's requests, and repeats only on failure. */
async function lookBack(visit) {
  clearTimeout(visit.timer);
  visit.step?.abort();
  const { signal } = (visit.step = new AbortController());
  const past = { ...pastInAddress(visit.unit), signal };
  // Until its own reply has come, a card holds another time's figures.
  for (const each of main.querySelectorAll(".card")) each.setAttribute("aria-busy", "true");
  showAlerts({});
  visit.bar.begin();
  try {
    if (!past.at) throw new Refusal(422, t("The time in this link cannot be read."));
    // While a key is held, the steps in between are not asked for.
    const isHurried = performance.now() - visit.stepped < STEP_PAUSE;
    visit.stepped = performance.now();
    if (isHurried) await pause(STEP_PAUSE);
    const unit = await unitState(visit.unit, past);
    visit.bar.update(unit);
    showTop(visit.navigation, unit);
    showAlerts({ unit });
    await visit.page.refresh(unit);
  } catch (error) {
    if (signal.aborted) return;
    showTop(visit.navigation, visit.unit);
    if (error.status === 422) return showAlerts({ refusal: error.message });
    showFailure(error);
  }
  if (visit === current && !signal.aborted && main.querySelector("[aria-busy]"))
    visit.timer = setTimeout(() => lookBack(visit), REFRESH_INTERVAL);
}

const pause = (span) => new Promise((resolve) => setTimeout(resolve, span));

function showFailure(error, lastReply) {
  showAlerts({ failure: error, lastReply });
  if (!(error instanceof Outage || error instanceof Refusal)) throw error;
}

key.onforgotten = () => askForKey(t("You signed out in another tab."));
// Only a revocation is final. After any other refusal the key is kept, and tried again.
key.onrefused = ({ isRevoked, message }) => {
  if (isRevoked) key.forget();
  askForKey(message);
  if (!isRevoked) current.timer = setTimeout(refresh, REFRESH_INTERVAL, current);
};
document.documentElement.lang = language;
addEventListener("hashchange", open);
addEventListener("keydown", (event) => current.bar?.onkeydown(event));
// A browser slows the timers of a page that is out of sight.
document.addEventListener("visibilitychange", () => {
  if (!key.get() || document.hidden) return;
  refresh(current);
  refreshBanner();
});
open();
