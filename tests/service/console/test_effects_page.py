from playwright.sync_api import expect

from tests.changes import CHANGED, PLANT, SAID, TILTED, signals
from tests.chutes import MATRIX
from tests.forks import Site
from tests.plants import T0
from tuyere_models.core.times import DAY, iso, iso_each


def test_a_furnace_s_page_leads_to_its_changes_and_each_can_be_drawn(screen, tmp_path):
    time, values = signals()
    del values["cooling_water_rise"]
    samples = {"time": iso_each(time), "values": {n: v.tolist() for n, v in values.items()}}
    with Site(tmp_path, PLANT).serving() as client:
        client.post("/v1/units/bf1/samples", json=samples).raise_for_status()
        with screen(client, "unit", "bf1", size=(768, 1024)) as page:
            page.get_by_role("link", name="Changes of matrix").click()
            expect(page.locator(".changes")).to_contain_text("No change of matrix was recorded")
            for at, matrix in (T0, MATRIX), (CHANGED, TILTED), (CHANGED + DAY, MATRIX):
                client.post(
                    "/v1/units/bf1/matrices", json={"time": iso(at), "matrix": matrix.body()}
                )
            page.refresh()
            rows, chosen = page.locator(".changes tbody tr"), page.card("The chosen change")
            expect(rows).to_have_count(2)
            expect(chosen).to_contain_text("The last change was only 24 h before.")
            expect(rows.last.locator(".beyond")).to_contain_text("Beyond ±")
            rows.last.get_by_role("button", name=SAID).click()
            expect(chosen).to_contain_text("Beyond the usual wander: η_CO +")
            expect(chosen).to_contain_text("The next change came 24 h later.")
            expect(chosen.locator(".js-plotly-plot:visible")).to_have_count(3)
            assert page.evaluate("document.documentElement.scrollWidth") == 768
