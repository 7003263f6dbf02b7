// The page stands still while a control is pressed. A browser drops a click whose control was
// replaced or moved between its press and its release.

const CONTROLS = "a, button, summary, label:has([type=checkbox], [type=radio])";
const MAX_PRESS = 10_000; // ms; a stuck mouse must not freeze the page
const CLICK_DELAY = 100; // ms; a finger's click comes a little after its release

let [isPressed, timer] = [false, null];
const waiting = new Map();

/** Does `work` now, or else after the click. It takes the place of earlier work on that `subject`. */
export function afterPress(work, subject = work) {
  waiting.delete(subject);
  if (isPressed) waiting.set(subject, work);
  else work();
}

function endIn(delay) {
  clearTimeout(timer);
  timer = setTimeout(() => {
    isPressed = false;
    for (const [subject, work] of waiting) afterPress(work, subject);
  }, delay);
}

function begin({ target }) {
  if (!target.closest?.(CONTROLS)) return;
  isPressed = true;
  endIn(MAX_PRESS);
}

const on = (type, listener) => addEventListener(type, listener, { capture: true });
const release = () => isPressed && endIn(CLICK_DELAY);

on("pointerdown", (event) => event.button === 0 && begin(event));
on("keydown", (event) => event.key === " " && !event.repeat && begin(event));
on("keyup", (event) => event.key === " " && release());
for (const type of ["pointerup", "pointercancel", "contextmenu"]) on(type, release);
// The control acts at once, on what was shown. What has waited comes after it.
on("click", () => ((isPressed = false), endIn(0)));
