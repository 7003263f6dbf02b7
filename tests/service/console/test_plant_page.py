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
