"""The console's pages in Debian's chromium, each in a new window with an empty cache."""

import shutil
from contextlib import contextmanager

from playwright.sync_api import sync_playwright

from benchmarks.speed.sites import ROUTES

_UNITS = ("bf1", "eaf1", "cv1")
PAGES = (
    "",
    "alarms",
    "effects/bf1",
    *(f"{section}/{unit}" for section in ("unit", "shift") for unit in _UNITS),
    *(f"models/bf1/{task}" for task in ROUTES),
    *(f"models/{unit}" for unit in _UNITS[1:]),
)
_FLAGS = (
    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
    "--disable-gpu",
    "--disable-software-rasterizer",
)
_WATCH = """
const watch = (window.watch = { open: 0, failed: 0, last: Infinity }), plainFetch = fetch;
const note = () => (watch.last = performance.now());
new MutationObserver(note).observe(document, { childList: true, subtree: true });
const asksOfBanner = new Set();
window.fetch = (...asked) => {
  // The banner asks again every two seconds, which is no part of loading.
  if (asksOfBanner.has(asked[0])) return plainFetch(...asked);
  if (/^v1.(alarms|sources|channels)[?]/.test(asked[0])) asksOfBanner.add(asked[0]);
  watch.open++;
  watch.first ??= performance.now();
  const reply = plainFetch(...asked);
  const count = (ok) => (watch.open--, (watch.failed += !ok), note());
  reply.then(({ ok, status }) => count(ok || status === 404), () => count(false));
  return reply;
};
"""
# A page refreshes itself five seconds after it is complete.
_SETTLED = """
document.querySelector("nav a") && !watch.open && performance.now() - watch.last > 1500
"""


@contextmanager
def browser():
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=shutil.which("chromium"), args=_FLAGS)


def opened(chromium, client, name, script):
    """That page in a window of its own, under the client's key. The script runs before it."""
    key = client.headers["Authorization"].removeprefix("Bearer ")
    page = chromium.new_page(viewport={"width": 1920, "height": 1080})
    page.add_init_script(f'if (top === self) sessionStorage["tuyere.key"] = "{key}"; {script}')
    page.goto(f"{client.base_url}/#/{name}")
    return page


def timed_pages(site):
    """Each page, its seconds until complete, those since its first API call, and failed calls."""
    with browser() as chromium:
        for name in PAGES:
            with opened(chromium, site.client, name, _WATCH) as page:
                page.wait_for_function(f"() => {_SETTLED.strip()}", polling=100, timeout=300_000)
                watch = page.evaluate("() => watch")
            last, first = watch["last"] / 1000, watch["first"] / 1000
            yield f"#/{name}", last, last - first, watch["failed"]
