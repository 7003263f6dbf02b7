"""The heat level's card, on a furnace that wet coke has cooled."""

import re

import pytest
from playwright.sync_api import expect

from tests import plants
from tests.bundles import deploy, reference
from tests.forks import Site
from tests.servers import sender
from tuyere.demo.blast_furnace import FURNACE_PLANT, DemoFurnace
from tuyere_models.core.times import HOUR, MINUTE, iso

START = plants.T0 + 5 * MINUTE
NOW = START + 9 * HOUR
COOLED = re.compile(r"Raise coal from ([\d.]+) to ([\d.]+) t/h")


@pytest.fixture(scope="module")
def cooled(tmp_path_factory):
    site = Site(tmp_path_factory.mktemp("cooled"), FURNACE_PLANT)
    site.set_clock(NOW)
    with site.serving() as client:
        send = sender(client, "/v1/units")
        furnace = DemoFurnace(send, START)
        furnace.catch_up(START)
        furnace.bring_on("wet_coke")
        furnace.catch_up(NOW)
        yield site, client


def test_the_card_takes_silicon_s_place_and_a_rate_that_was_set_first_is_logged(screen, cooled):
    site, client = cooled
    with screen(client, "unit", "bf1") as page:
        expect(page.card("Hot-metal silicon")).to_be_visible()
        deploy(client, "/v1/units/bf1/models/heat-level", reference("heat-level"))
        page.refresh()
        card = page.card("Heat level")
        expect(card.locator(".hearth.warning .value")).to_contain_text("Cold")
        expect(card).to_contain_text("With the advice")
        expect(page.card("Hot-metal silicon")).to_have_count(0)
        assert page.evaluate("document.documentElement.scrollHeight") == 1080
        chosen = float(COOLED.search(card.inner_text())[1]) + 1.5

        site.set_clock(NOW + MINUTE)
        body = {"time": [iso(NOW + MINUTE)], "values": {"coal_rate": [chosen]}}
        client.post("/v1/units/bf1/samples", json=body).raise_for_status()
        page.refresh()
        expect(card).to_contain_text("No advice")
        page.button("Modify").click()
        field = page.get_by_label("Coal rate, t/h")
        for typed in ("57,5", "575", ""):
            field.fill(typed)
            expect(page.get_by_role("status")).to_contain_text("Give a rate from 40 to 66 t/h")
        field.fill(str(chosen - 0.5))
        page.button("+0.5").click()
        page.confirm("Choose this rate")
        expect(card.locator(".log")).to_contain_text(f"Modified {chosen} t/h since 09:06")
        expect(page.button("Modify")).to_have_count(0)


def test_the_card_follows_each_decision_on_coal_and_cancel_sends_nothing(screen, cooled):
    _, client = cooled
    deploy(client, "/v1/units/bf1/models/heat-level", reference("heat-level"))
    answer = client.get("/v1/units/bf1/heat-level", params={"at": iso(NOW)}).json()
    advice, decisions, sent = answer["result"]["advice"], [], []
    present, advised = advice["present"], advice["coal_rate"]

    def decide(decision, chosen, seen=None):
        applied = seen and {"time": iso(NOW), "coal_rate": seen, "as_advised": seen == advised}
        entry = {"time": iso(NOW), "who": "li", "advice": advice, "applied": applied}
        decisions[:] = [entry | {"decision": decision, "coal_rate": chosen}]
        page.refresh()

    with screen(client, "alarms") as page:
        page.route("**/heat-level?*", lambda route: route.fulfill(json=answer))
        page.route("**/heat-level/decisions?*", lambda r: r.fulfill(json={"decisions": decisions}))
        page.on("request", lambda each: each.method == "GET" or sent.append(each))
        page.go("unit", "bf1")
        card = page.card("Heat level")
        for name in ("Accept", "Modify", "Reject"):
            card.get_by_role("button", name=name).click()
            page.confirm("Cancel")
        headline, log = card.locator(".headline"), card.locator(".log")
        decide("modified", 41.5)
        expect(headline).to_contain_text("Set coal to the chosen 41.5 t/h")
        expect(log).to_contain_text("Modified 41.5 t/h, not seen yet")
        decide("accepted", advised, seen=41.5)
        expect(log).to_contain_text(f"Accepted {advised:.1f} t/h Coal was changed to 41.5 t/h")
        decide("rejected", None, seen=advised)
        expect(headline).to_contain_text(f"Advice rejected: coal stays at {present:g}")
        expect(log).to_contain_text("Rejected Coal was changed to")
        assert not sent

        lacking = "There is no advice until the plant file states targets.si, coal.limits."
        why = {"code": "not_configured", "message": lacking}
        answer["result"] |= {"advice": None, "no_advice": why}
        page.refresh()
        expect(card).to_contain_text("No adviceAn engineer must see to this furnace")
        expect(card.locator("details:not([open])")).to_contain_text(lacking)


def test_a_cold_hearth_is_said_to_recover_only_if_heat_is_on_its_way(screen, cooled):
    _, client = cooled
    deploy(client, "/v1/units/bf1/models/heat-level", reference("heat-level"))
    answer = client.get("/v1/units/bf1/heat-level", params={"at": iso(NOW)}).json()
    with screen(client, "alarms") as page:
        page.route("**/heat-level?*", lambda route: route.fulfill(json=answer))
        page.go("unit", "bf1")
        for heading, words in ("steady", "Do not count on it"), ("warming", "Normal again by"):
            answer["result"] |= {"state": "cold", "expected_state": "normal", "heading": heading}
            page.refresh()
            expect(page.card("Heat level")).to_contain_text(words)


def test_stale_data_ends_the_advice_and_a_past_page_has_it_without_buttons(screen, cooled):
    site, client = cooled
    deploy(client, "/v1/units/bf1/models/heat-level", reference("heat-level"))
    site.set_clock(NOW + 3 * HOUR)
    with screen(client, "unit", "bf1", language="zh-CN", size=(768, 1024)) as page:
        card = page.card("炉温")
        expect(card.locator(".withheld.unknown")).to_be_visible()
        expect(card.get_by_role("button")).to_have_count(0)
        page.go("unit", "bf1", iso(NOW))
        expect(card).to_contain_text("加煤：")
        expect(card.locator(".js-plotly-plot")).to_have_count(2)
        expect(card.get_by_role("button")).to_have_count(0)
        assert page.evaluate("document.documentElement.scrollWidth") == 768
