"""The banner, the alarms page and the sound."""

import re

import pytest
from playwright.sync_api import expect

from tests.forks import Site
from tests.plants import T0
from tests.servers import eventually, free_port
from tuyere.core.roles import Role
from tuyere.storage.alarms import Alarm, AlarmStore
from tuyere.storage.keys import KeyStore
from tuyere_models.core.times import HOUR, SECOND, iso

NOW = T0 + 6 * HOUR
LINKS = ("source", "channel")
MARKUP = "<img src=x onerror=alert(1)><b>Spray</b>"
PLANT = f"""
[units.bf1]
kind = "blast_furnace"
timezone = "Asia/Shanghai"
signals.top_temperature = {{}}

[alarms.hot_top]
unit = "bf1"
signal = "top_temperature"
above = 450
priority = "high"
instruction = "{MARKUP}"
"""
# Playwright's own scripts count as a click, so the browser's rule is put in the page's way here.
SPEAKER = """
window.beeps = 0;
OscillatorNode.prototype.start = OscillatorNode.prototype.stop = () => (window.beeps += 0.5);
window.AudioContext = class extends AudioContext {
  constructor() { super(); this.suspend(); }
};
"""


@pytest.fixture
def site(tmp_path):
    made = Site(tmp_path, PLANT)
    made.set_clock(NOW)
    return made


def measure(site, client, seconds, value):
    site.set_clock(NOW + seconds * SECOND)
    body = {"time": [iso(NOW + seconds * SECOND)], "values": {"top_temperature": [value]}}
    client.post("/v1/units/bf1/samples", json=body).raise_for_status()


def test_an_alarm_is_on_every_page_and_sounds_until_it_is_acknowledged(screen, site):
    with site.serving() as client, screen(client, "alarms") as page:
        page.add_init_script(SPEAKER)
        page.reload()
        banner = page.locator("#banner")
        expect(page.card("Standing alarms")).to_contain_text("No alarm stands.")
        expect(banner).to_have_text("")
        measure(site, client, 0, 500)
        expect(banner.locator(".waiting")).to_contain_text("bf1 · Hot topHigh · 2024-03-01 14:00")
        expect(banner).to_contain_text("When raised: Top temperature is 500")
        assert page.evaluate("beeps") == 0
        page.button("No sound until you click").click()
        eventually(lambda: page.evaluate("beeps") >= 3)
        page.button("Sound is on").click()

        for address in [(), ("models",), ("shift",), ("unit", "bf1", iso(NOW - HOUR))]:
            page.go(*address)
            expect(banner).to_contain_text(f"What to do: {MARKUP}")
        expect(banner.locator(".mark")).to_have_text("NOW")
        expect(banner.get_by_role("button")).to_have_count(0)
        page.go()
        expect(page.card("bf1")).to_contain_text("Alarm: Hot top")
        page.reload()
        expect(page.button("Sound is off")).to_be_visible()
        page.button("Acknowledge").click()
        expect(banner).to_contain_text("Acknowledged by engineer")
        expect(banner.locator(".waiting")).to_have_count(0)
        assert page.evaluate("beeps") == 0

        banner.get_by_role("link", name="Details").click()
        measure(site, client, 10, 200)
        expect(banner).to_have_text("")
        page.refresh()
        expect(page.card("Past alarms")).to_contain_text(re.compile("by engineer.*Cleared"))
        assert page.locator("img").count() == 0


def test_an_operator_shelves_in_chinese_and_a_viewer_only_looks(screen, site):
    with site.database() as database:
        viewer = KeyStore(database).create("wall", Role.VIEWER)
        AlarmStore(database).keep(
            Alarm("gone", "old", "low", T0 + n, f"第 {n} 次", "", cleared=T0 + n) for n in range(26)
        )
    with site.serving() as client:
        measure(site, client, 0, 500)
        with screen(client, "alarms", key=viewer) as page:
            expect(page.locator("#banner .waiting")).to_be_visible()
            page.button("Older").click()
            expect(page.card("Past alarms").locator("tbody tr")).to_contain_text(["第 0 次"])
            expect(page.locator(":is(#banner, td) button")).to_have_count(0)
            page.get_by_label("Unit").select_option("bf1")
            expect(page.card("Past alarms")).to_contain_text("None.")
        with screen(client, "alarms", language="zh-CN", size=(768, 1024)) as page:
            standing = page.card("当前报警")
            standing.get_by_role("button", name="搁置…").click()
            page.get_by_label("时长").select_option("480min")
            page.get_by_label("原因").fill(MARKUP)
            page.confirm("搁置")
            expect(standing).to_contain_text(re.compile("已由 engineer 搁置至 .* · <img"))
            expect(page.locator("#banner")).to_have_text("")
            [shelved] = client.get("/v1/alarms?standing=true").json()["alarms"]
            assert shelved["shelved_until"] == iso(NOW + 8 * HOUR)
            page.button("取消搁置").click()
            expect(page.locator("#banner .waiting")).to_contain_text("Hot top")
            assert page.evaluate("document.documentElement.scrollWidth") == 768


def test_a_failing_source_or_channel_and_a_lost_service_are_told(screen, tmp_path):
    links = f"""
[channels.room]
kind = "webhook"
url = "http://127.0.0.1:{free_port()}"

[sources.lab]
kind = "folder"
unit = "bf1"
path = "absent"
"""
    (site := Site(tmp_path, PLANT + links)).set_clock(NOW)
    with site.serving() as client, screen(client, "alarms", expected_errors="ERR_") as page:
        measure(site, client, 0, 500)
        eventually(lambda: all("failing" in client.get(f"/v1/{p}s").text for p in LINKS))
        page.refresh()
        expect(page.locator("#banner")).to_contain_text("Not working: lab, room")
        expect(page.card("Sources")).to_contain_text(re.compile("Failing.*absent"))
        expect(page.card("Channels")).to_contain_text(re.compile("Failing1.*was refused"))
        page.go("unit", "bf1", iso(NOW - HOUR))
        expect(page.locator("#banner .mark")).to_be_visible()
        client.server.kill()
        expect(page.locator("#banner")).to_contain_text("Alarms cannot be checked.")
