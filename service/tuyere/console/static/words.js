// The console's language. The English text in `t(…)` is the id in the catalogue, zh.po, which the
// service sends as zh.json. The API translates its own sentences.

const CHOSEN = "tuyere.language";
const preferred = localStorage.getItem(CHOSEN) ?? navigator.language;

export const language = preferred.startsWith("zh") ? "zh-CN" : "en";

/** Only the names that `named` cannot spell by its rule. */
const ENGLISH_NAMES = {
  eta_co: "η_CO",
  co: "CO",
  co2: "CO₂",
  h2: "H₂",
  si: "Silicon",
  s: "Sulphur",
  hot_metal_si: "Hot metal Si",
  hot_metal_mn: "Hot metal Mn",
  hot_metal_p: "Hot metal P",
  hot_metal_s: "Hot metal S",
  power_on_min: "Power-on time",
  probe_oxygen_ppm: "Oxygen at the probe",
  eaf: "Arc furnace",
  endpoint: "End point",
  "heat-level": "Heat level",
  "slag-endpoint": "Slag end point",
  "tap-temperature": "Tap temperature",
};
const catalogue =
  language === "en"
    ? { messages: {}, names: ENGLISH_NAMES }
    : await (await fetch("console/zh.json")).json();
const messages = new Map(Object.entries(catalogue.messages));
const names = new Map(Object.entries(catalogue.names));

export function chooseLanguage(other) {
  localStorage.setItem(CHOSEN, other);
  location.reload();
}

/** The blanks are `{}` in English, and `{0}`, `{1}` in Chinese, whose order may differ. */
export function t(english, ...blanks) {
  let next = 0;
  return (messages.get(english) ?? english).replace(/\{(\d?)\}/g, (_, n) => blanks[n || next++]);
}

/** A name from the API, such as a signal's or a stage's. An unknown one is only tidied. */
export function named(name) {
  const [, signal, stage] = name.match(/^(.+)_stage_(\d)$/) ?? [];
  if (stage) return t("{} in stage {}", named(signal), stage);
  return (
    names.get(name) ?? name.replaceAll("_", " ").replace(/^[a-z]/, (first) => first.toUpperCase())
  );
}

export const joined = (items) => items.join(language === "en" ? ", " : "、");
export const listed = (some) => joined(some.map(named));

/** Not in a key of the plant file, such as `targets.si`. */
const SIGNAL =
  /(?<!\w\.)\b(?:si|co2?|h2|permeability|(?:blast|top|pressure|stock|coal|oxygen|cooling|hot|probe|eta|flame|tap)_[a-z_]+)\b/g;

/** The text, with the display name of each name that the `pattern` finds. */
export const withNames = (text, pattern) =>
  text.replace(pattern, (name, at) => {
    const opens = language !== "en" || at === 0 || text.endsWith(". ", at);
    return opens ? named(name) : named(name).replace(/^[A-Z](?=[a-z])/, (c) => c.toLowerCase());
  });

/** The API's English has the plant file's name for a signal (`eta_co`). Operators know `η_CO`. */
export const withDisplayNames = (text) => (language === "en" ? withNames(text, SIGNAL) : text);
