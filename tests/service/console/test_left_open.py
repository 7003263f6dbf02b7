"""A page that is left open. `python -m benchmarks.speed week` does so for a simulated week."""

from playwright.sync_api import expect

from tests.forks import Site
from tests.open_pages import PAGES, WATCH, Memory, memory_of, refresh, running_plant
from tests.servers import free_port
from tuyere_models.core.times import MINUTE

STEPS = 5
# A page's content changes a little, but a leak adds a listener a refresh, or a blob a step.
MAX_GROWTH = Memory(heap=1_000_000, objects=2000, nodes=100, detached=100, listeners=8, blobs=1)
UNIT = '[units.%s]\nkind = "converter"\ntimezone = "UTC"\n'


def test_no_page_holds_more_memory_after_more_refreshes(screen, tmp_path):
    def after(steps):
        for _ in range(steps):
            plant.advance(MINUTE)
            refresh(page)
            refresh(page)  # with nothing new, as most are
        return memory_of(page)

    leaks = []
    with running_plant(tmp_path) as plant, screen(plant.client) as page:
        page.add_init_script(WATCH)
        page.reload()
        page.wait_for_function("() => window.Plotly")
        for address in PAGES:
            page.go(address)
            for name, before, later in zip(Memory._fields, after(1), after(STEPS), strict=True):
                if later - before > getattr(MAX_GROWTH, name):
                    leaks.append((address, name, later - before))
    assert leaks == []


def test_a_page_follows_a_restart_with_another_plant_file_and_a_script_that_did_not_come(
    screen, tmp_path
):
    site, port = Site(tmp_path, UNIT % "old"), free_port()
    with site.serving(port) as client, screen(client, key="", expected_errors="ERR_") as page:
        page.route("**/pages/converter.js", lambda route: route.abort(), times=1)
        page.goto(f"{client.base_url}/#key={site.key}")
        expect(page.locator("#alerts")).to_contain_text("No connection to the service.")
        page.refresh()
        expect(page.card("old")).to_contain_text("No data")
        client.server.kill()
        client.server.join()
        page.refresh()
        expect(page.locator("#alerts")).to_contain_text("No connection to the service.")
        (site.folder / "plant.toml").write_text(UNIT % "new")
        with site.serving(port):
            expect(page.locator(".tile h2")).to_have_text(["new"])
            expect(page.locator("#alerts, #banner")).to_have_text(["", ""])
