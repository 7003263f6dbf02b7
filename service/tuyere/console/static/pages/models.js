// A task's versions, their scores, and the changes that an engineer may make.

import { Refusal, call, unitPath } from "../api.js";
import { button, h, link, show, table } from "../dom.js";
import { dateTime } from "../format.js";
import {
  attempt,
  card,
  dialog,
  failureFlag,
  flag,
  noteField,
  trainedOn,
  unitChooser,
} from "../parts.js";
import { named, t } from "../words.js";
import { comparisonOf } from "./comparison.js";
import { scorecardOf, sideBySide } from "./scorecard.js";

/** Each change's label, HTTP method and path. */
const CHANGES = {
  shadow: [t("Shadow"), "PUT", "shadow"],
  promote: [t("Promote"), "PUT", "live"],
  rollback: [t("Roll back"), "POST", "rollback"],
  withdraw: [t("Withdraw"), "DELETE", "live"],
  unshadow: [t("Stop the shadow"), "DELETE", "shadow"],
};

// A week of answers can take the service a while, so it gets a pause in proportion.
const [SCORING_PAUSE_FACTOR, MAX_SCORING_PAUSE] = [30, 30_000];

const objectionFlag = (objection) => flag("warning", t("Objection: {}.", objection));

function askForReason({ element }) {
  element.firstChild.replaceWith(t("Your reason for promoting it anyway"));
  element.querySelector("textarea").required = true;
}

/** A version is called live only if every worker answers with it. */
function stateOf(version, { live, shadow, workers, not_loaded }) {
  const refusing = not_loaded
    .filter((each) => each.version === version)
    .reduce((sum, each) => sum + each.workers, 0);
  if (refusing)
    return flag("warning", h("b", refusing < workers ? t("PARTLY SERVING") : t("NOT SERVING")));
  if (version === live) return h("b.badge", t("LIVE"));
  const standsIn = not_loaded.some((each) => each.answering === version && each.role === "live");
  return [
    standsIn && h("b.badge", t("STILL ANSWERING")),
    version === shadow && h("b.badge.hollow", t("SHADOW")),
  ];
}

function notLoadedFlag({ role, version, message, workers, answering }, models) {
  const count = [version, workers, models.workers, message];
  const what =
    models.workers > 1
      ? t("{} could not be loaded on {} of {} workers: {}.", ...count)
      : t("{} could not be loaded: {}.", version, message);
  const meanwhile =
    role === "live"
      ? answering
        ? t("Meanwhile {} answers in its place, until a restart.", answering)
        : t("Meanwhile there is no answer in its place.")
      : answering
        ? t("Meanwhile {} is the shadow in its place.", answering)
        : t("Meanwhile no shadow runs in its place.");
  return flag("warning", what, " ", h("b", meanwhile));
}

export function modelsPage({ units, unit, detail, may, refresh }) {
  const task = unit.tasks.includes(detail) ? detail : unit.tasks[0];
  const path = (...parts) => unitPath(unit, "models", task, ...parts);
  const [list, scores, changes] = [h("div"), h("div"), h("div")];
  const [faults, outcome] = [h("div"), h("div", { role: "status" })];
  const file = h("input", {
    type: "file",
    accept: ".zip",
    hidden: true,
    "aria-label": t("Upload a bundle"),
    onchange: upload,
  });
  const uploading = may.changeModels && [button(t("Upload a bundle"), () => file.click()), file];
  const buttons = h("div.buttons", uploading);
  const versions = card(t("Versions"), "versions", faults, list, buttons, outcome);
  const scorecard = card(t("Scorecard of the last 7 days"), "scorecard", scores);
  const history = card(t("History of changes"), "history", changes);
  let scored = { next: 0 }; // when to score again, and for which state of the versions

  async function upload() {
    const [body] = file.files;
    if (!body) return;
    show(outcome, h("p.quiet", t("Checking {}…", body.name)));
    await attempt(outcome, async () => {
      const { version } = await call("POST", path(), { body });
      const uploaded = t("Uploaded as {}. It is not used until it is promoted.", version);
      show(outcome, flag("notice", uploaded));
    });
    file.value = "";
    refresh();
  }

  /** `expected` is the live or shadow version that the page shows, and `version` the new one. */
  function changeButton(change, explanation, expected, version, objection) {
    const [label, method, ending] = CHANGES[change];
    async function send(note) {
      const json = { version, [method === "PUT" ? "override" : "note"]: note };
      try {
        const query = { expected: expected ?? "none" };
        await call(method, path(ending), { json, query, unit });
        show(outcome);
      } catch (error) {
        // After a conflict the dialog is out of date, so it closes and the page shows the error.
        if (!(error instanceof Refusal && error.status === 409)) throw error;
        show(outcome, failureFlag(error));
        outcome.scrollIntoView({ block: "center" });
      }
      refresh();
    }
    return button(label, () => {
      const compared = h("div", { role: "status" });
      const note = noteField(t("Note"));
      if (objection) askForReason(note);
      dialog({
        title: t("{}: {}", label, `${unit.name} · ${named(task)}`),
        content: [
          h("p", explanation),
          objection && objectionFlag(objection),
          compared,
          note.element,
        ],
        confirm: label,
        action: () => send(note.text()),
      });
      if (change === "promote" && expected) compare(version, compared, note);
    });
  }

  /** The promotion compares again, so it need not wait for this. */
  async function compare(version, place, note) {
    show(place, h("p.quiet", t("Comparing it with the live version…")));
    await attempt(place, async () => {
      const comparison = await call("GET", path(version, "comparison"), { slow: true, unit });
      show(place, comparisonOf(comparison));
      if (comparison.verdict === "worse") askForReason(note);
    });
  }

  async function openReport(version) {
    const srcdoc = await call("GET", path(version, "report"), { read: "text" });
    // An empty sandbox runs no script, and gives the report an origin that is not the console's.
    const content = h("iframe.report", { sandbox: true, srcdoc, title: t("Training report") });
    dialog({ title: `${t("Training report")} ${version}`, kind: "wide", content });
  }

  /** The changes that can be made to a version, as it stands among the `models`. */
  function changesOf({ version, objection }, { live, shadow, previous }) {
    if (version === live) {
      const goesBack = t("{} will be live again, in place of {}.", previous, live);
      const goesOut = t("{} will be taken out of service. Operators will get no answer.", live);
      return [
        previous && changeButton("rollback", goesBack, live, previous),
        changeButton("withdraw", goesOut, live),
      ];
    }
    const asShadow = t("{} will run on the same data. Its answers go only to the ledger.", version);
    const asLive = t("{} will give the answers that operators see.", version);
    return [
      version === shadow
        ? changeButton("unshadow", t("Its answers stay in the ledger."), shadow)
        : changeButton("shadow", asShadow, shadow, version),
      changeButton("promote", asLive, live, version, objection),
    ];
  }

  function row(uploaded, models) {
    const { version, method, trained_on, objection } = uploaded;
    const [score] = uploaded.scores;
    // So that `show` renews the buttons whenever what they expect has changed.
    const expecting = { "data-expects": [models.previous, models.live, models.shadow].join() };
    const report = button(t("Report"), () => attempt(outcome, () => openReport(version)));
    return [
      h("code", version),
      stateOf(version, models),
      method,
      trainedOn(trained_on),
      [score && t("{}: {}", score.target, score.measure), objection && objectionFlag(objection)],
      ...sideBySide([score?.model, score?.naive], 4),
      h("div.buttons", expecting, may.changeModels && changesOf(uploaded, models), report),
    ];
  }

  function showModels(models, local) {
    const headings = [
      t("Version"),
      t("State"),
      t("Method"),
      t("Trained on"),
      t("On the test rows"),
      `#${t("Model")}`,
      `#${t("Naive")}`,
      "",
    ];
    const uploaded = models.versions.toReversed().map((each) => row(each, models));
    show(list, table(headings, uploaded, t("No bundle has been uploaded.")));
    show(
      faults,
      models.not_loaded.map((each) => notLoadedFlag(each, models)),
    );
    const rows = models.history.toReversed().map((change) => historyRow(change, local));
    show(changes, table([t("Time"), t("Who"), t("Change"), t("Version"), t("Note")], rows));
  }

  const chooser = unitChooser(units, unit, (name) => (location.hash = link("models", name, task)));
  const tabs = unit.tasks.map((each) =>
    h(
      "a",
      { href: link("models", unit.name, each), "aria-current": each === task && "page" },
      named(each),
    ),
  );
  return {
    element: h(
      "div.models",
      h("div.title", h("h1", t("Models")), chooser, h("nav", tabs)),
      versions.element,
      scorecard.element,
      history.element,
    ),
    async refresh(local) {
      await versions.update(async () => {
        const models = await call("GET", path(), { unit });
        showModels(models, local);
        const state = JSON.stringify([models.live, models.shadow, models.not_loaded]);
        if (state !== scored.state) {
          scored = { next: 0, state, models };
          show(scores, h("p.quiet", t("Scoring…")));
        }
      });
      if (!scored.models || performance.now() < scored.next) return;
      await scorecard.update(async () => {
        const [options, began] = [{ query: { task }, slow: true, unit }, performance.now()];
        const { tasks } = await call("GET", unitPath(unit, "scorecard"), options);
        const took = performance.now() - began;
        scored.next = began + took + Math.min(SCORING_PAUSE_FACTOR * took, MAX_SCORING_PAUSE);
        show(scores, scorecardOf(tasks[task], scored.models, local));
      });
    },
  };
}

function historyRow({ time, who, action, version, note, overrode, comparison }, unit) {
  const why = [
    h("span.note", note),
    overrode && h("div.quiet", t("Objection: {}.", overrode)),
    comparison?.live && h("div.quiet", comparison.message),
  ];
  return [dateTime(time, unit), who, named(action), h("code", version), why];
}
