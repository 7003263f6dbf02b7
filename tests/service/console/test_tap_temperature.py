"""What the melter sees of a heat: its warnings, its advice and a dry run."""

import re

import pytest
from playwright.sync_api import expect

from tests import plants
from tests.bundles import deploy
from tests.forks import Site
from tests.melters import melted
from tests.servers import eventually
from tuyere_models.plant.file import parse_plant

TASK = "tap-temperature"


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


@pytest.fixture(scope="module")
def steering(tmp_path_factory):
    """A furnace whose names are in no catalogue."""
    folder = tmp_path_factory.mktemp("steering")
    plant = '[units.eaf1]\nkind = "eaf"\ntimezone = "UTC"\nenergy_input = "flat_bath_kwh"\n'
    table, unit = (
        melted().rename(columns={"energy": "flat_bath_kwh"}),
        parse_plant(plant).unit("eaf1"),
    )
    bundles = {
        method: plants.trained_without_plots(folder, TASK, table, method, described=unit).bundle
        for method in ("linear", "mean")
    }
    site = Site(folder, plant)
    site.set_clock(plants.T0)
    with site.serving() as client:
        yield client, bundles


def asked(steering, method, heat, **changes):
    client, bundles = steering
    version = deploy(client, f"/v1/units/eaf1/models/{TASK}", bundles[method])
    inputs = {"probe_temperature": 1580, "flat_bath_kwh": 1500, "power_on_min": 4} | changes
    question = {"heat": heat, "inputs": inputs, "target": 1640}

    def answer():
        return client.post(f"/v1/units/eaf1/{TASK}", json=question).json()["model"] or {}

    eventually(lambda: answer().get("version") == version)
    return client


@pytest.mark.parametrize(
    ("language", "words"),
    [
        ("en-GB", ("Advised change", "Dry run…", "Target, °C", "Try this advice")),
        ("zh-CN", ("建议调整量", "试算…", "目标温度，°C", "按此建议试算")),
    ],
)
def test_the_advice_is_shown_and_a_dry_run_records_nothing(screen, steering, language, words):
    advised, dry_run, target, follow = words
    client = asked(steering, "linear", "A1")
    before = client.get("/v1/units/eaf1/heats").json()
    with screen(client, "unit", "eaf1", language=language) as page:
        expect(page.locator(".heat .to-target")).to_contain_text(
            re.compile(rf"{advised}\+[78]\d\d")
        )
        page.button(dry_run).click()
        outcome = page.locator("dialog .outcome")
        page.get_by_label(target).fill("1610")
        expect(outcome).to_contain_text(re.compile(rf"{advised}−[23]\d\d"))
        page.button(follow).click()
        expect(outcome.locator(".value").first).to_have_text("1610°C")
        page.get_by_label(target).fill("161")
        expect(outcome).to_contain_text("1350")
    assert client.get("/v1/units/eaf1/heats").json() == before


def test_warnings_and_captions_are_true_of_the_model_and_in_plain_words(screen, steering):
    client = asked(steering, "linear", "A1", flat_bath_kwh=5000, power_on_min=None)
    with screen(client, "unit", "eaf1") as page:
        cards = page.locator(".cards")
        expect(cards).to_contain_text("This heat is unusual in flat bath kwh.")
        expect(cards).to_contain_text("Predicted without: Power-on time.")
        expect(cards).not_to_contain_text("_")
        asked(steering, "linear", "A1", flat_bath_kwh=5e6)
        page.refresh()
        expect(cards.locator(".withheld")).to_contain_text("Flat bath kwh")
        asked(steering, "mean", "A1")
        page.refresh()
        expect(cards).to_contain_text("None of this heat's figures is used")
        expect(cards).not_to_contain_text(re.compile("bar|[Dd]rift|better than"))
        expect(cards).to_contain_text("There is no advice on energy.")
        expect(cards).not_to_contain_text("_")
        expect(cards.locator(".contributions .chart")).to_be_hidden()
