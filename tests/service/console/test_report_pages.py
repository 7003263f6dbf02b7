"""The pages that must not flatter: a converter's, the models', and the shift report."""

import pytest
from playwright.sync_api import expect

from tests.bundles import altered, deploy, reference
from tests.flames import BUNDLE, frame, scaled
from tests.forks import Site
from tests.plants import T0, ms
from tuyere.storage.models import ModelStore, Slot
from tuyere_models.core.times import DAY, HOUR, MINUTE, SECOND, iso
from tuyere_training.simulators.histories import converter, eaf

BERLIN = '[units.bf2]\nkind = "blast_furnace"\ntimezone = "Europe/Berlin"\nshifts = ["02:30"]\n'
MODELS = "/v1/units/eaf1/models/tap-temperature"


@pytest.fixture(scope="module")
def works(tmp_path_factory):
    units = converter.PLANT, eaf.PLANT, eaf.PLANT.replace("eaf1", "eaf2"), BERLIN
    site = Site(tmp_path_factory.mktemp("works"), "\n".join(units))
    site.set_clock(T0)
    with site.serving() as client:
        client.site = site
        yield client


def test_a_slow_camera_is_current_and_once_it_stops_is_flagged_until_frames_return(screen, works):
    def film(start):
        for n in range(3):
            works.site.set_clock(now := start + 10 * n * SECOND)
            query = {"blow": "7", "at": iso(now - 10 * MINUTE)}
            works.post("/v1/units/cv1/slag-endpoint", params=query, content=frame(2500 + n))

    deploy(works, "/v1/units/cv1/models/slag-endpoint", BUNDLE)
    film(T0 + HOUR)
    stopped = "The frames stopped before the end point of blow 7 was called"
    with screen(works, "unit", "cv1") as page:
        expect(page.locator(".verdict")).to_have_text("End point not called yet")
        expect(page.locator("#alerts")).to_contain_text("The clock of engineer is 10 min behind")
        expect(page.locator(".old")).to_have_count(0)
        works.site.set_clock(T0 + HOUR + 80 * SECOND)
        page.refresh()
        expect(page.locator(".verdict")).to_contain_text(stopped)
        works.site.set_clock(T0 + 2 * DAY)
        page.go()
        expect(page.card("cv1")).to_contain_text(stopped)
        page.go("shift", "cv1", iso(T0 + HOUR))
        expect(page.locator(".gaps tbody td")).to_have_text(["01:00", "08:00", "7 h", "Frames"])
        film(T0 + 2 * DAY)
        page.go("unit", "cv1")
        expect(page.locator(".verdict")).to_have_text("End point not called yet")
        works.site.set_clock(T0 + 2 * DAY + 30 * SECOND)
        works.post("/v1/units/cv1/slag-endpoint?blow=7", content=scaled(2500, 0.1))
        works.site.set_clock(T0 + 2 * DAY + 2 * MINUTE)
        page.refresh()
        expect(page.locator(".call")).to_contain_text("The frame shows no flame")
        expect(page.locator(".call .unknown, #alerts .flag")).to_have_count(0)


def test_the_scorecard_is_fresh_over_a_promotion(screen, works):
    def run_heat():
        works.site.set_clock(now := next(hours))
        heat = {"heat": str(now), "time": iso(now)}
        asked = heat | {"inputs": {"probe_temperature": 1610}}
        works.post("/v1/units/eaf1/tap-temperature", json=asked).raise_for_status()
        works.site.set_clock(now + SECOND)
        works.post("/v1/units/eaf1/heats", json=[heat | {"tap_temperature": 1620}])

    hours = iter(range(T0 + 3 * DAY, T0 + 4 * DAY, MINUTE))
    bundles = (altered(reference("tap-temperature"), report=str(n)) for n in range(2))
    old = deploy(works, MODELS, next(bundles))
    run_heat()
    with screen(works, "models", "eaf1") as page:
        titles = page.locator(".version h3")
        expect(titles).to_contain_text([f"As live {old}"])
        new = deploy(works, MODELS, next(bundles))
        page.refresh()
        expect(titles).to_contain_text([f"As live {new}", f"Formerly live {old}"])
        expect(page.locator(".version").first).to_contain_text(
            "It has given no answer in this time."
        )
        run_heat()
        page.refresh()
        expect(page.locator(".version").first).to_contain_text("Withheld: 0 %")


def test_a_version_that_does_not_load_is_shown_as_not_serving(screen, works):
    path = "/v1/units/eaf2/models/tap-temperature"
    first, *others = (altered(reference("tap-temperature"), report=name) for name in "abc")
    good = deploy(works, path, first)
    broken = [works.post(path, content=each).json()["version"] for each in others]
    with works.site.database() as database:
        with database.writing() as connection:
            damage = "UPDATE bundles SET content = x'00' WHERE version IN (?, ?)"
            connection.exec_driver_sql(damage, tuple(broken))
        for version, role in zip(broken, ("live", "shadow"), strict=True):
            slot = Slot("eaf2", "tap-temperature", role)
            ModelStore(database).promote(slot, version, "another replica", None)
    with screen(works, "models", "eaf2") as page:
        versions = page.card("Versions")
        states = ["▲NOT SERVING", "▲NOT SERVING", "STILL ANSWERING"]
        expect(versions.locator("td:nth-child(2)")).to_have_text(states)
        expect(versions).to_contain_text(f"{broken[0]} could not be loaded: ")
        expect(versions).to_contain_text(f"Meanwhile {good} answers in its place")
        expect(versions).to_contain_text("Meanwhile no shadow runs")


def test_an_error_is_not_rounded_to_0_where_the_naive_error_is_0(screen, works):
    figures = {"hit_rate": 100, "coverage": None}
    score = {"target": "Si", "rows": 9, "model": figures | {"mae": 0.0312}}
    span = {"first": iso(T0), "last": iso(T0), "answers": 9, "withheld": 0, "reasons": {}}
    card = {"version": "v", "drift": [], "scores": [score | {"naive": figures | {"mae": 0}}]}
    tasks = {"silicon": {"naive": "no change", "live": [card | span], "shadow": []}}
    with screen(works, "alarms") as page:
        page.route("**/scorecard?*", lambda route: route.fulfill(json={"tasks": tasks}))
        page.go("models", "bf2", "silicon")
        expect(page.locator(".version td")).to_contain_text(["0.0312", "0.0000"])
        compared = {"target": "Si", "measure": "mae", "candidate": 0.0312, "live": 0.02, "naive": 0}
        show = """async (scores) => (await import("./console/pages/comparison.js"))
            .comparisonOf({ scores })[1].textContent"""
        assert page.evaluate(show, [compared]).endswith("0.03120.02000.0000")


def test_both_of_the_repeated_hours_open_and_are_told_apart(screen, works):
    times = [iso(ms("2023-10-29T02:45+02:00") + n * HOUR) for n in range(2)]
    works.post("/v1/units/bf2/samples", json={"time": times, "values": {"si": [0.4, 0.5]}})
    with screen(works, "shift", "bf2", expected_errors="422") as page:
        heading = page.locator(".shift .aside")
        for choice, span in [
            ("Before", "2023-10-28 02:30 – 2023-10-29 02:30 UTC+02:00 Europe/Berlin · complete"),
            ("After", "02:30 UTC+02:00 – 2023-10-30 02:30 Europe/Berlin · 25 h, as the clocks"),
        ]:
            page.get_by_label("Go to").fill("2023-10-29T02:10")
            page.get_by_role("link", name=f"{choice} the clocks went back").click()
            expect(heading).to_contain_text(span)
        assert page.url.endswith("/shift/bf2/2023-10-29T02:10+01:00")
        with page.expect_download() as saved:
            page.button("Save as CSV").click()
        assert saved.value.suggested_filename == "bf2-2023-10-29-0230+0200.csv"
        page.get_by_label("Go to").fill("2023-03-26T02:10")
        expect(heading).to_contain_text("2023-03-25 02:30 – 2023-03-26 03:30")
        page.go_back()
        page.emulate_media(media="print")
        casts = page.locator(".casts td:first-child")
        expect(casts).to_have_text(["02:45 UTC+02:00", "02:45 UTC+01:00"])
