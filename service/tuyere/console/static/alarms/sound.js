// The alarms' sound, and the top bar's button for it. A browser may allow none before the first click.

import { button } from "../dom.js";
import { afterPress } from "../press.js";
import { t } from "../words.js";

const MUTED = "tuyere.muted";
const BEEPS = { critical: 4, high: 3, medium: 2, low: 1 };
const [PITCH, VOLUME, BEEP, GAP] = [880, 0.25, 0.14, 0.08]; // Hz, of 1, s, s
const REPEAT = 3500; // ms

let speaker;
let sounded = -Infinity;
const isMuted = () => localStorage.getItem(MUTED) !== null;
const canSound = () => speaker?.state === "running";
const replace = () => document.querySelector("#top .sound")?.replaceWith(soundButton());
const redraw = () => afterPress(replace);

export function soundButton() {
  speaker ??= Object.assign(new AudioContext(), { onstatechange: redraw });
  if (isMuted()) return button(t("Sound is off"), () => mute(false), "sound.muted");
  if (canSound()) return button(t("Sound is on"), () => mute(true), "sound");
  const blocked = button(t("No sound until you click"), allow, "sound.blocked");
  blocked.title = t("The browser plays no sound before the page has been clicked.");
  return blocked;
}

function mute(isWanted) {
  if (isWanted) localStorage.setItem(MUTED, "");
  else localStorage.removeItem(MUTED);
  redraw();
  document.querySelector("#top .sound").focus();
  if (!isWanted) beep(1); // so that the loudspeaker can be tried
}

const allow = () => canSound() || speaker?.resume();

/** Call it as long as an alarm waits to be acknowledged. */
export function sound(priority) {
  if (performance.now() - sounded >= REPEAT) beep(BEEPS[priority]);
}

function beep(count) {
  if (isMuted() || !canSound()) return;
  sounded = performance.now();
  for (let n = 0; n < count; n++) {
    const tone = new OscillatorNode(speaker, { type: "triangle", frequency: PITCH });
    tone.connect(new GainNode(speaker, { gain: VOLUME })).connect(speaker.destination);
    const start = speaker.currentTime + n * (BEEP + GAP);
    tone.start(start);
    tone.stop(start + BEEP);
  }
}

addEventListener("click", allow);
addEventListener("keyup", allow);
addEventListener("storage", redraw); // another tab was muted
