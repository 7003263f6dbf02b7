import pytest
from playwright.sync_api import expect

from tests.forks import Site
from tests.plants import T0
from tuyere_models.core.times import SECOND, iso

UNITS = 60
PLANT = "".join(f'[units.cv{n}]\nkind = "converter"\ntimezone = "UTC"\n' for n in range(UNITS))
# Keeps all that the summary says, however briefly.
SUMMARIES = """() => {
  window.summaries = "";
  const keep = () => (summaries += document.querySelector(".summary")?.textContent);
  new MutationObserver(keep).observe(document.body, { childList: true, subtree: true });
}"""


def test_a_large_plant_s_tiles_are_refreshed_in_turns_and_those_in_sight_always(screen, tmp_path):
    site, asked = Site(tmp_path, PLANT), []
    with site.serving() as client, screen(client, "alarms", size=(800, 600)) as page:
        page.on("request", lambda sent: asked.append(sent.url.partition("/v1/units/")[2]))
        page.evaluate(SUMMARIES)
        page.go()
        expect(page.locator(".summary")).to_have_text("Units that need attention: 60 of 60")
        assert "checked so far" in page.evaluate("summaries")
        assert asked.count("cv0?") > asked.count("cv30?") > 0


@pytest.mark.parametrize("size", [(1920, 1080), (768, 1024)])
def test_a_fault_in_one_of_the_last_units_is_seen_without_scrolling(screen, tmp_path, size):
    furnace = 'kind = "blast_furnace"\ntimezone = "UTC"\nsignals.top_temperature = {}\n'
    alarm = 'unit = "bf18"\nsignal = "top_temperature"\nabove = 450\npriority = "high"\n'
    plant = "".join(f"[units.bf{n}]\n{furnace}" for n in range(20)) + f"[alarms.hot]\n{alarm}"
    site = Site(tmp_path, plant)

    def measure(unit, seconds, value):
        site.set_clock(T0 + seconds * SECOND)
        body = {"time": [iso(T0 + seconds * SECOND)], "values": {"top_temperature": [value]}}
        client.post(f"/v1/units/{unit}/samples", json=body).raise_for_status()

    site.set_clock(T0)
    with site.serving() as client:
        for n in range(19):
            measure(f"bf{n}", 0, 200)
        with screen(client, size=size) as page:
            names = page.locator(".tile h2")
            expect(page.card("bf19")).to_contain_text("No data has arrived yet.")
            expect(page.card("bf19")).to_be_in_viewport(ratio=0.9)
            page.card("bf0").hover()
            focused = page.locator("a", has=page.card("bf1"))
            focused.focus()
            measure("bf18", 10, 500)
            expect(page.locator("#banner")).to_contain_text("bf18 · Hot")
            page.refresh()
            # The tile under the pointer has kept the second place.
            expect(names).to_have_text([f"bf{n}" for n in (18, 0, 19, *range(1, 18))])
            expect(page.card("bf18").get_by_text("Alarm: Hot")).to_be_in_viewport()
            expect(focused).to_be_focused()
            assert page.evaluate("scrollY") == 0


def test_only_a_page_with_a_chart_loads_plotly(screen, tmp_path):
    site = Site(tmp_path, '[units.cv0]\nkind = "converter"\ntimezone = "UTC"\n')
    with site.serving() as client, screen(client, "models", "cv0") as page:
        expect(page.locator("main")).to_contain_text("No bundle has been uploaded.")
        assert page.evaluate("typeof Plotly") == "undefined"
        page.go("")
        expect(page.locator(".js-plotly-plot").first).to_be_visible()
