"""The console over TLS, through the shipped nginx, with two replicas on PostgreSQL."""

from contextlib import ExitStack

import httpx
import pytest
from playwright.sync_api import expect

from tests.bundles import reference
from tests.forks import Site, client_of
from tests.plants import T0
from tests.proxy import proxy
from tests.relay import relay
from tests.servers import eventually, free_port, new_database
from tuyere.core.roles import Role
from tuyere.storage.keys import KeyStore
from tuyere_training.simulators.converter import Blow, Camera
from tuyere_training.simulators.histories import converter


@pytest.fixture
def plant(tmp_path, nginx, postgres_url):
    """A client of the proxy, with its `replicas`, their `link` to the database, and `start`."""
    database, ports = httpx.URL(new_database(postgres_url)), [free_port(), free_port()]
    with ExitStack() as stack:
        link = stack.enter_context(relay(database.port))
        site = Site(tmp_path, converter.PLANT, database_url=str(database.copy_with(port=link.port)))
        site.set_clock(T0)
        _, tls = stack.enter_context(proxy(nginx, tmp_path, ports))
        client = stack.enter_context(client_of(tls, site.key))
        client.base_url, client.site, client.link = f"https://127.0.0.1:{tls}", site, link
        client.start = lambda n: stack.enter_context(site.serving(ports[n])).server
        client.replicas = [client.start(0), client.start(1)]
        yield client


def test_an_engineer_works_on_while_each_replica_in_turn_is_stopped(screen, plant, tmp_path):
    (bundle := tmp_path / "model.zip").write_bytes(reference("slag-endpoint"))
    with plant.site.database() as database:  # a key that neither replica has seen
        key = KeyStore(database).create("night shift", Role.ENGINEER)
    # No request may fail: the browser would report it, and so fail the test.
    with screen(plant, "models", "cv1", key=key) as page:
        assert page.evaluate("location.protocol") == "https:"
        page.locator("[type=file]").set_input_files(bundle)
        page.button("Promote").click()
        plant.replicas[0].terminate()
        page.confirm("Promote")
        expect(page.card("History of changes")).to_contain_text("night shiftPromote")
        page.button("Report").click()
        expect(page.frame_locator("iframe").locator("h1")).to_contain_text("cv1")
        page.confirm("Close")

        plant.replicas[0].join()
        plant.start(0)
        plant.replicas[1].kill()
        plant.replicas[1].join()
        frame = converter.frame_file(Camera(Blow(1001, 1)), 600)
        plant.post("/v1/units/cv1/slag-endpoint?blow=B", content=frame).raise_for_status()
        page.go("unit", "cv1")
        expect(page.locator("img.flame")).to_have_js_property("naturalWidth", 128)
        expect(page.locator(".js-plotly-plot").first).to_be_visible()
        expect(page.locator("#alerts")).to_be_empty()
        page.go("shift", "cv1")
        with page.expect_download() as saved:
            page.button("Save as CSV").click()
        assert saved.value.path().stat().st_size > 0


def test_a_lost_database_and_lost_replicas_are_named_and_cost_no_key(screen, plant):
    with screen(plant, "unit", "cv1", expected_errors="503") as page:
        alerts = page.locator("#alerts")
        expect(alerts).to_contain_text("No data has arrived yet.")
        plant.link.cut()
        eventually(lambda: plant.get("/v1/key").status_code == 503)
        page.reload()
        expect(alerts).to_contain_text("The service cannot answer. the database is not available")
        for each in plant.replicas:
            each.kill()
            each.join()
        page.refresh()
        expect(alerts).to_contain_text("no replica answers")
        plant.link.mend()
        plant.start(1)
        expect(alerts).to_contain_text("No data has arrived yet.")
        expect(page.locator("#top .who")).to_contain_text("engineer")
