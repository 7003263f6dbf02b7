// Building the page. Text only ever becomes a text node, so no user's words can be markup.

import { afterPress } from "./press.js";
import { t } from "./words.js";

const kept = (children) => children.flat(Infinity).filter((each) => each || each === 0);

/** `h("p.note.old", {title}, children…)`. Attributes are optional; false children are dropped. */
export function h(kind, ...children) {
  const [tag, ...classes] = kind.split(".");
  const element = document.createElement(tag);
  if (classes.some(Boolean)) element.classList.add(...classes.filter(Boolean));
  const attributes = children[0]?.constructor === Object ? children.shift() : {};
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith("on")) element.addEventListener(name.slice(2), value);
    else if (value || value === 0) element.setAttribute(name, value === true ? "" : value);
  }
  element.append(...kept(children));
  return element;
}

/**
 * Replace an element's children, unless they look the same, so that a refresh does not interrupt a
 * selection. Old listeners then stay: they must read any hidden state when they run.
 */
export const show = (place, ...children) => afterPress(() => redraw(place, children), place);

function redraw(place, children) {
  const focused = place.contains(document.activeElement) && document.activeElement;
  const fresh = place.cloneNode();
  fresh.append(...kept(children));
  if (fresh.isEqualNode(place)) return;
  place.replaceChildren(...fresh.childNodes);
  if (!focused) return;
  const alike = [...place.querySelectorAll(focused.tagName)].filter((e) => e.isEqualNode(focused));
  if (alike.length === 1) alike[0].focus({ preventScroll: true });
}

export const button = (label, onclick, kind = "") =>
  h(`button.${kind}`, { type: "button", onclick }, label);

/** A heading that starts with # marks a column of figures. */
export function table(headings, rows, whenEmpty = t("None.")) {
  if (!rows.length) return h("p.quiet", whenEmpty);
  const kind = (column) => (headings[column].startsWith("#") ? "number" : "");
  const head = headings.map((text, column) => h(`th.${kind(column)}`, text.replace(/^#/, "")));
  const cell = (content, column) => h(`td.${kind(column)}`, content);
  const body = rows.map((row) => h("tr", row.map(cell)));
  return h("div.scrolls", h("table", h("thead", h("tr", head)), h("tbody", body)));
}

/** The address of one of the console's pages. */
export const link = (...parts) =>
  `#/${parts.map(encodeURIComponent).join("/")}`.replace(/%3A|%2B/g, decodeURIComponent);
