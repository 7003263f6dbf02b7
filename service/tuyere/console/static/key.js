// The user's key. A tab keeps to the one whose name it shows, whatever another tab stores.

const STORED = "tuyere.key";
const TO_LAST = "tuyere.key.to-last";
const otherTabs = new BroadcastChannel(STORED);
let own = sessionStorage.getItem(STORED) ?? localStorage.getItem(STORED);

export const key = {
  get: () => own,
  keep(secret, lasting) {
    own = secret;
    sessionStorage.setItem(STORED, secret);
    if (lasting) sessionStorage.setItem(TO_LAST, "yes");
    else sessionStorage.removeItem(TO_LAST);
  },
  /** The service has taken it. Until then it may be a typing error, and replaces no lasting key. */
  confirm() {
    if (!sessionStorage.getItem(TO_LAST)) return;
    sessionStorage.removeItem(TO_LAST);
    localStorage.setItem(STORED, own);
    sessionStorage.removeItem(STORED);
  },
  forget() {
    for (const storage of [sessionStorage, localStorage])
      if (storage.getItem(STORED) === own) storage.removeItem(STORED);
    sessionStorage.removeItem(TO_LAST);
    own = null;
  },
  /** So that no tab is left to act in the name of someone who has gone. */
  forgetInAllTabs() {
    otherTabs.postMessage(own);
    key.forget();
  },
  /** Called when the service does not take it, with the reason. */
  onrefused() {},
  /** Called when another tab has signed it out. */
  onforgotten() {},
};

// When another tab's key takes the lasting place, a reload must still find this tab's own.
addEventListener("storage", () => {
  const lasting = localStorage.getItem(STORED);
  if (own && lasting && lasting !== own) sessionStorage.setItem(STORED, own);
});

otherTabs.onmessage = ({ data }) => {
  if (!own || data !== own) return;
  key.forget();
  key.onforgotten();
};
