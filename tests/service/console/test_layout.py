"""A blast furnace's page as a whole: it fits a control room's screen, and a tablet's width."""

import re

import pytest
from playwright.sync_api import expect

from tests import plants
from tests.bundles import deploy, reference
from tests.forks import Site
from tests.servers import eventually, sender
from tuyere.demo.blast_furnace import FURNACE_PLANT, DemoFurnace
from tuyere_models.core.times import HOUR, MINUTE, SECOND, iso

CALM = plants.T0 + 5 * MINUTE
UPSET = CALM + 25 * MINUTE
SCREEN = (1920, 950)  # what a browser leaves of 1920×1080
# It always stands, so that every state has the banner to make room for.
ALARM = '[alarms.warm_top]\nunit = "bf1"\nsignal = "top_temperature"\nabove = 10\n'
SCROLLING = """(sides) => [...document.querySelectorAll("html, .card, .scrolls")]
  .filter((each) => sides.some((side) => each[`scroll${side}`] > each[`client${side}`]))
  .map((each) => each.className || each.tagName)"""


@pytest.fixture
def works(tmp_path):
    site = Site(tmp_path, FURNACE_PLANT + ALARM)
    site.set_clock(CALM)
    with site.serving() as client:
        send = sender(client, "/v1/units")
        furnace = DemoFurnace(send, CALM)
        furnace.catch_up(CALM)
        for task in ("health", "heat-level", "forecast", "charging"):
            deploy(client, f"/v1/units/bf1/models/{task}", reference(task))
        yield site, client, furnace


def check_fit(page, *answers):
    """Once those parts are there."""
    for selector in ("#banner .bar", ".trends .js-plotly-plot", *answers):
        expect(page.locator(selector).first).to_be_in_viewport(ratio=0.99)
    assert page.evaluate(SCROLLING, ["Width", "Height"]) == []
    for width, height in (1024, 768), (768, 1024), SCREEN:
        page.set_viewport_size({"width": width, "height": height})
        assert page.evaluate(SCROLLING, ["Width"]) == []


def test_the_state_and_what_to_do_need_no_scrolling_when_calm_upset_past_or_stale(screen, works):
    site, client, furnace = works
    with (
        screen(client, "unit", "bf1", size=SCREEN) as english,
        screen(client, "unit", "bf1", size=SCREEN, language="zh-CN") as chinese,
    ):
        for page in english, chinese:
            check_fit(page, ".grade", ".hearth", ".heat-level .headline", ".advice button.main")
        expect(english.card("Charging advice")).not_to_contain_text("Expected once")

        furnace.bring_on("hang")
        site.set_clock(UPSET - MINUTE)  # so that the ledger's last step waits for its samples
        furnace.catch_up(UPSET)
        site.set_clock(UPSET)
        last_step = {"from": iso(UPSET - MINUTE - SECOND)}
        eventually(
            lambda: client.get("/v1/units/bf1/ledger/health", params=last_step).json()["entries"]
        )
        upset = "#banner .bar.alarm", ".grade.alarm", ".heat-level .withheld", ".advice summary"
        for page in english, chinese:
            page.refresh()
            check_fit(page, *upset)
        short = r"No advice\s+The furnace is at grade [\w, ]+\. Deal with that first\.\s+Details"
        assert re.fullmatch(short, english.locator(".advice .withheld").inner_text())
        for page in english, chinese:
            expect(page.locator(".advice details")).to_contain_text(
                page.locator(".health li").first.inner_text()
            )
            page.go("unit", "bf1", iso(UPSET))
            marks = (f".{each} .origin .badge" for each in ("trends", "heat-level", "advice"))
            bars = "#banner .bar.alarm", "#past .bar"
            check_fit(page, *bars, *marks, ".grade.alarm", ".hearth", ".advice .matrix")

        site.set_clock(UPSET + 3 * HOUR)
        for page in english, chinese:
            page.go("unit", "bf1")
            cards = (f".{each} .withheld.unknown" for each in ("health", "heat-level", "advice"))
            check_fit(page, "#alerts .button", *cards)
