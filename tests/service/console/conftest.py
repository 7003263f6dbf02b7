import re
from contextlib import contextmanager
from urllib.parse import urlsplit

import pytest
from playwright.sync_api import expect, sync_playwright

PATIENCE = 60_000  # the tests wait for what they expect, and never time it


@pytest.fixture(scope="module")
def browser(chromium):
    expect.set_options(timeout=PATIENCE)
    with sync_playwright() as playwright:
        no_other_host = "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"
        no_emulated_gpu = ["--disable-gpu", "--disable-software-rasterizer"]  # twice as quick
        flags = [no_other_host, *no_emulated_gpu]
        yield playwright.chromium.launch(executable_path=chromium, args=flags)


def new_tab(context):
    page = context.new_page()
    page.go = lambda *parts: page.evaluate("to => location.hash = to", "/".join(["#", *parts]))
    # As when its tab comes back into sight, which spares a test the wait for the timer.
    page.refresh = lambda: page.locator("html").dispatch_event("visibilitychange")
    page.card = lambda name: page.get_by_role("region", name=name, exact=True)
    page.button = lambda name: page.get_by_role("button", name=name, exact=True)
    page.confirm = lambda name: (
        page.get_by_role("dialog").get_by_role("button", name=name, exact=True).click()
    )
    page.new_tab = lambda: new_tab(context)
    return page


@pytest.fixture
def screen(browser):
    """Opens the console at a page. Any error, and any request to another host, fails the test."""

    @contextmanager
    def opened(client, *at, key=None, language="en-GB", size=(1920, 1080), expected_errors="$^"):
        viewport = dict(zip(("width", "height"), size, strict=True))
        # The screen stands in another zone than any unit.
        place = {"locale": language, "timezone_id": "America/Lima", "viewport": viewport}
        # The proxy's certificate is the test's own.
        with browser.new_context(**place, ignore_https_errors=True) as context:
            errors, hosts = [], set()
            context.set_default_timeout(PATIENCE)
            context.on("weberror", lambda raised: errors.append(raised.error.stack))
            context.on("console", lambda said: said.type == "error" and errors.append(said.text))
            context.on("request", lambda sent: hosts.add(urlsplit(sent.url).netloc))
            key = client.headers["Authorization"].removeprefix("Bearer ") if key is None else key
            page = new_tab(context)
            if at:
                page.add_init_script(f"if (top === self) sessionStorage['tuyere.key'] = '{key}'")
            fragment = "/".join(["#", *at]) if at else f"#key={key}" * bool(key)
            page.goto(f"{client.base_url}/{fragment}")
            page.locator("nav a, .sign-in").first.wait_for()
            yield page
        assert [each for each in errors if not re.search(expected_errors, each)] == []
        assert hosts - {""} == {f"127.0.0.1:{client.base_url.port}"}

    return opened
