"""A page that is left open. `python -m benchmarks.speed week` does so for a simulated week."""

from playwright.sync_api import expect

from tests.forks import Site
from tests.open_pages import PAGES, WATCH, Memory, memory_of, refresh, running_plant
from tests.servers import free_port
from tuyere_models.core.times import MINUTE

STEPS = 6
UNIT = '[units.%s]\nkind = "converter"\ntimezone = "UTC"\n'


def test_no_page_holds_more_memory_after_more_refreshes(screen, tmp_path):
    def after(steps):
        for _ in range(steps):
            plant.advance(MINUTE)
            refresh(page)
        return memory_of(page)

    with running_plant(tmp_path) as plant, screen(plant.client) as page:
        page.add_init_script(WATCH)
        page.reload()
        page.wait_for_function("() => window.Plotly")
        for address in PAGES:
            page.go(address)
            before = after(2)
            grown = Memory(*(b - a for a, b in zip(before, after(STEPS), strict=True)))
            # A leak adds at least one with each step. The heap also grows by compiled code.
            assert max(grown.listeners, grown.blobs) < STEPS, (address, grown)
            assert max(grown.nodes, grown.detached) < 100 and grown.heap < 1e6, (address, grown)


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
