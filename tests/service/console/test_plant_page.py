from playwright.sync_api import expect

from tests.forks import Site

UNITS = 60
PLANT = "".join(f'[units.cv{n}]\nkind = "converter"\ntimezone = "UTC"\n' for n in range(UNITS))


def test_a_large_plant_s_tiles_are_refreshed_in_turns_and_those_in_sight_always(screen, tmp_path):
    with Site(tmp_path, PLANT).serving() as client, screen(client, size=(800, 600)) as page:
        asked = []
        page.on("request", lambda sent: asked.append(sent.url.partition("/v1/units/")[2]))
        expect(page.locator(".summary")).to_contain_text("checked so far")
        page.refresh()
        expect(page.locator(".summary")).to_have_text("Units that need attention: 60 of 60")
        assert asked.count("cv0?") > asked.count("cv30?") > 0


def test_only_a_page_with_a_chart_loads_plotly(screen, tmp_path):
    site = Site(tmp_path, '[units.cv0]\nkind = "converter"\ntimezone = "UTC"\n')
    with site.serving() as client, screen(client, "models", "cv0") as page:
        expect(page.locator("main")).to_contain_text("No bundle has been uploaded.")
        assert page.evaluate("typeof Plotly") == "undefined"
        page.go("")
        expect(page.locator(".js-plotly-plot").first).to_be_visible()
