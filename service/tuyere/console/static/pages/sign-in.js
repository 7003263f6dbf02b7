import { h } from "../dom.js";
import { key } from "../key.js";
import { flag } from "../parts.js";
import { t } from "../words.js";

export function signInPage(why, enter) {
  const secret = h("input", { type: "password", required: true, autocomplete: "current-password" });
  const lasting = h("input", { type: "checkbox" });
  function onsubmit(event) {
    event.preventDefault();
    // The demo prints its key after a name, and a header holds nothing but plain characters.
    const typed = secret.value.split("=").at(-1);
    key.forget(); // one that was refused
    key.keep(typed.replace(/[^\w-]/g, "") || "none", lasting.checked);
    enter();
  }
  return h(
    "form.card.sign-in",
    { onsubmit },
    h("h1", t("Sign in")),
    why && flag("warning", why),
    h("label.field", t("Key"), secret),
    h("label.inline", lasting, t("Stay signed in on this screen")),
    h("button.main", t("Sign in")),
    h(
      "p.quiet",
      t("An engineer makes a key with:"),
      h("code", "tuyere keys create NAME --role operator"),
    ),
  );
}
