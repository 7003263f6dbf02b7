"""What operators see of a sender whose clock is wrong."""

from playwright.sync_api import expect

from tests import plants
from tests.forks import Site
from tuyere_models.core.times import MINUTE, iso


def test_a_fast_clock_is_named_on_the_plant_s_page_and_on_its_unit_s(screen, tmp_path):
    site = Site(tmp_path, plants.PLANT)
    site.set_clock(plants.T0)
    with site.serving() as client:
        for now in range(plants.T0, plants.T0 + 3 * MINUTE, MINUTE):
            site.set_clock(now)
            body = {"time": [iso(now + 7 * MINUTE)], "values": {"top_pressure": [220]}}
            client.post("/v1/units/bf2/samples", json=body).raise_for_status()
        with screen(client, "unit", "bf2") as page:
            expect(page.locator("#alerts")).to_contain_text("is 7 min ahead")
            page.go()
            expect(page.card("bf2")).to_contain_text("is 7 min ahead")
