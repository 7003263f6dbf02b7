"""A unit's page as of a past time."""

import re

import pytest
from playwright.sync_api import expect

from tests import plants
from tests.bundles import deploy, reference
from tests.forks import Site
from tests.servers import sender
from tuyere.demo.blast_furnace import DemoFurnace
from tuyere_models.core.times import DAY, HOUR, MINUTE, iso
from tuyere_training.simulators.converter import Blow, Camera
from tuyere_training.simulators.histories import blast_furnace, converter

EAF = """
[units.eaf1]
kind = "eaf"
timezone = "Europe/Berlin"
inputs = ["probe_temperature", "energy", "minutes"]
"""
LAST = plants.T0 + 6 * HOUR  # of the furnace's samples


@pytest.fixture(scope="module")
def history(tmp_path_factory, tap):
    """A plant with old data, and models that were promoted long after. Only cv1's saw its data."""
    site = Site(tmp_path_factory.mktemp("past"), blast_furnace.PLANT + converter.PLANT + EAF)
    site.set_clock(LAST)
    with site.serving() as client:
        send = sender(client, "/v1/units")
        DemoFurnace(send, LAST).catch_up(LAST)
        deploy(client, "/v1/units/cv1/models/slag-endpoint", reference("slag-endpoint"))
        camera = Camera(Blow(1001, 1))
        for n in range(4):
            site.set_clock(LAST + n // 2 * 2 * HOUR + n % 2 * MINUTE)
            frame = converter.frame_file(camera, 600 + 60 * n)
            send("POST", "/cv1/slag-endpoint", params={"blow": f"B{n // 2}"}, content=frame)
        site.set_clock(LAST + 300 * DAY)
        send("POST", "/eaf1/heats", json=plants.heats(30).to_dict("records"))
        deploy(client, "/v1/units/eaf1/models/tap-temperature", tap.bundle)
        for task in ("health", "silicon", "charging"):
            deploy(client, f"/v1/units/bf1/models/{task}", reference(task))
        yield client


def test_old_history_opens_from_the_plant_page_with_today_s_answers_and_changes_nothing(
    screen, history
):
    with screen(history) as page:
        expect(page.card("bf1")).to_contain_text("Open the last stored time")
        sent = []
        page.card("bf1").click()
        expect(page).to_have_title("NOT LIVE · bf1 2024-03-01 06:00 · Tuyere")
        page.on("request", lambda each: sent.append(each))
        page.clock.install()
        page.keyboard.press("Shift+ArrowLeft")
        expect(page.locator(".origin .badge")).to_have_text(["Today's model"] * 3)
        expect(page.locator(".origin").last).to_contain_text("for 05:00")
        expect(page.locator("[aria-busy]")).to_have_count(0)
        grade = history.get("/v1/units/bf1/health", params={"at": iso(LAST - HOUR)}).json()
        expect(page.locator(".grade .value")).to_have_text(str(grade["result"]["grade"]))
        expect(page.locator(".day .point").first).to_be_attached()
        expect(page.locator(".trend .value").first).to_have_text(re.compile(r"\d+\.\dkPa"))
        measured = "[...document.querySelectorAll('.trend .chart, .silicon .chart')]"
        times = page.evaluate(f"{measured}.flatMap((chart) => chart.data.at(-1).x)")
        assert max(times) == LAST - HOUR
        expect(page.locator("#alerts")).to_be_empty()
        expect(page.locator("main button")).to_have_count(0)
        assert page.evaluate("document.documentElement.scrollHeight") == 1080
        assert not [each for each in sent if each.method != "GET" or "recommendation" in each.url]
        sent.clear()
        page.clock.fast_forward(MINUTE)
        page.refresh()
        page.emulate_media(media="print")
        expect(page.locator("#past .mark")).to_be_visible()
        page.emulate_media(media="screen")
        assert not [each for each in sent if "/v1/units" in each.url]  # only the banner goes on
        page.get_by_role("link", name="Back to live").click()
        expect(page).to_have_title("bf1 · Tuyere")
        expect(page.locator("#past")).to_be_empty()
        page.locator("#alerts").get_by_role("link", name="Open the last stored time").click()
        expect(page.locator("#past")).to_contain_text("2024-03-01 06:00")


def test_a_link_survives_signing_in_and_heats_are_stepped_past_a_slow_reply(screen, history):
    with screen(history, key="", size=(768, 1024)) as page:
        page.go("unit", "eaf1", "2024-03-01T11:00")
        page.get_by_label("Key").fill(history.headers["Authorization"].split()[1])
        page.button("Sign in").click()
        card = page.card("Tap temperature")
        expect(card).to_contain_text("Heat H10, predicted for 11:00")
        expect(card).to_contain_text("0 s ago")
        held = []
        page.route("**/heats/past?*", lambda route: held.append(route), times=1)
        with page.expect_request("**/heats/past?*"):
            page.button("Previous heat").click()
        expect(card.locator(".body")).to_have_css("opacity", "0")  # heat H10 is later than this
        with page.expect_event("requestfailed", lambda sent: "heats/past" in sent.url):
            for _ in range(2):
                page.keyboard.press("ArrowLeft")
        expect(card).to_contain_text("Heat H7, predicted for 08:00")
        held[0].continue_()
        expect(card.locator(".body")).to_have_css("opacity", "1")
        assert page.url.endswith("#/unit/eaf1/2024-03-01T08:00+01:00")
        page.mouse.wheel(0, 2000)
        expect(page.get_by_role("link", name="Back to live")).to_be_in_viewport()
        assert page.evaluate("document.documentElement.scrollWidth") == 768


def test_a_typed_time_is_the_unit_s_and_may_be_twofold_skipped_or_yet_to_come(screen, history):
    with screen(history, "unit", "eaf1", expected_errors="422") as page:
        page.button("Look back…").click()
        for typed, told in [
            ("2024-03-31T02:30", "The clocks skipped that time."),
            ("2030-01-01T00:00", "That time has not come yet."),
            ("2024-10-27T02:30", "That time came twice."),
        ]:
            page.get_by_label("Time in Europe/Berlin").fill(typed)
            page.confirm("Open")
            expect(page.get_by_role("dialog")).to_contain_text(told)
        page.get_by_label("After the clocks went back").check()
        page.confirm("Open")
        expect(page.locator(".when")).to_have_text(
            "eaf1 · 2024-10-27 02:30Europe/Berlin, UTC+01:00"
        )
        expect(page.get_by_role("dialog")).to_have_count(0)
        for address, told in [
            ("2024-10-27T02:30", "cannot be read"),
            ("2030-01-01T00:00Z", "has not come yet"),
            ("2024-02-30T00:00Z", "cannot be read"),
        ]:
            page.go("unit", "eaf1", address)
            expect(page.locator("#alerts")).to_contain_text(told)


def test_blows_show_what_was_said_then_until_today_s_model_is_chosen(screen, history):
    with screen(history, "unit", "cv1", iso(LAST + 2 * HOUR), language="zh-CN") as page:
        expect(page.locator(".course .aside")).to_have_text("吹炼 B1")
        page.button("上一次吹炼").click()
        expect(page.locator(".blows td:first-child")).to_have_text(["B0"])
        expect(page.locator(".origin .badge")).to_have_text("当时的结果")
        expect(page.locator("img.flame")).to_be_hidden()
        expect(page.button("上一次吹炼")).to_be_disabled()
        page.get_by_label("仅用当前模型").check()
        expect(page.locator(".origin .badge")).to_have_text("当前模型回算")
        assert not re.search("[a-z] [a-z]{2}|undefined|NaN", page.locator("body").inner_text())


def test_risk_and_the_chances_of_leaving_the_band_show_only_where_a_model_gives_them(
    screen, history
):
    def altered(route):
        past, url = route.fetch().json(), route.request.url
        result, is_new = past["answer"]["result"], "T04%3A50" not in url
        result |= {"risk": 0.42 if is_new else None, "warning": is_new and "T06%3A00" in url}
        result["band"] = {"low": 0.35, "high": 0.55, "source": "plant"} if is_new else None
        for step, p_low in zip(result.get("steps", []), (0.2, 0.61), strict=False):
            step |= {"p_low": p_low if is_new else None, "p_high": 0.001, "direction": "steady"}
        route.fulfill(json=past)

    with screen(history, "models", "cv1") as page:
        page.route(re.compile("/past/(health|silicon)"), altered)
        page.go("unit", "bf1", iso(LAST))
        health, silicon = page.card("Health"), page.card("Hot-metal silicon")
        expect(health.locator(".verdict.warning")).to_contain_text("Early warning")
        expect(silicon).to_contain_text("Chance over 0.55< 1 %< 1 %Chance under 0.3520 %61 %")
        expect(silicon.locator(".flag.warning")).to_contain_text("under 0.35 % by 10:00")
        expect(silicon).not_to_contain_text(re.compile("[↑↓→]"))
        page.keyboard.press("ArrowLeft")
        expect(health).to_contain_text("Chance of a blast cut within the hour42 %")
        page.keyboard.press("Shift+ArrowLeft")
        for card in (health, silicon):
            expect(card).not_to_contain_text(re.compile("Chance|hearth|Early warning"))
