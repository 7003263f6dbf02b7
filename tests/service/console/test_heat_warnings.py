"""What the melter sees of a probe that is doubted."""

from playwright.sync_api import expect

from tests import plants
from tests.bundles import deploy
from tests.forks import Site


def test_a_doubted_probe_is_the_first_thing_on_the_page_until_another_is_taken(
    screen, tap, tmp_path
):
    site = Site(tmp_path, plants.PLANT)
    site.set_clock(plants.T0)

    def ask(minutes):
        inputs = {"probe_temperature": 1560, "energy": 2000, "minutes": minutes}
        asked = {"heat": "A1", "inputs": inputs}
        client.post("/v1/units/eaf1/tap-temperature", json=asked).raise_for_status()

    with site.serving() as client:
        deploy(client, "/v1/units/eaf1/models/tap-temperature", tap.bundle)
        ask(0.2)
        with screen(client, "unit", "eaf1") as page:
            card = page.card("Tap temperature")
            expect(card.locator(".verdict.warning")).to_contain_text("Take another probe")
            expect(card.locator(".figure.old")).to_contain_text("valid only if the probe was wrong")
            expect(card.locator(".flag.warning").first).to_contain_text("the heat is too cold")
            site.set_clock(plants.T0 + 60_000)
            ask(5)
            page.refresh()
            expect(card).not_to_contain_text("another probe")
