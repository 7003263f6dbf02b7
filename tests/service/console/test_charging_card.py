"""The charging card and the matrix editor, on a chute that is not the default."""

from pathlib import Path

import pytest
from playwright.sync_api import expect

from tests import six_positions
from tests.bundles import deploy
from tests.chutes import MATRIX, SIX, UNBOUNDED, plant
from tests.forks import Site
from tests.plants import T0
from tuyere_models.core.times import DAY, HOUR, iso
from tuyere_training.simulators.histories import START

TILTED = MATRIX | {"ore_angles": (0, 28.8, 31.7, 34.4, 36.9, 38.8)}
ESTIMATE = {"value": 0.2, "low": -0.1, "high": 0.5}
ADVICE = {
    "id": "a",
    "action": "adjust",
    "present": MATRIX.body(),
    "matrix": TILTED.body(),
    "reasons": ["Move the ore 0.5° towards the wall at positions 2–6."],
    "expires": iso(T0 + 4 * HOUR),
    "evidence": {"plant": 0.304, "simulator": 0.696, "changes": 15},
    "trial": {"watch_until": iso(T0 + 2 * DAY), "go_back_if": ["pressure_drop rises by 5 kPa."]},
    "expected": {
        "settled": {"eta_co": ESTIMATE},
        "saving": {"coke_kg_per_t": ESTIMATE},
        "forecast": {"time": [iso(T0), iso(T0 + 4 * HOUR)], "without": {}, "with": {}},
    },
}


@pytest.fixture(scope="module")
def works(tmp_path_factory):
    units = plant(SIX) + plant(UNBOUNDED).replace("bf1", "bf2")
    site = Site(tmp_path_factory.mktemp("chutes"), units)
    site.set_clock(T0)
    with site.serving() as client:
        charged = {"time": iso(T0 - DAY), "matrix": MATRIX.body()}
        client.post("/v1/units/bf1/matrices", json=charged).raise_for_status()
        yield client


def entry(page, name):
    return page.get_by_label(name, exact=True)


def test_a_unit_without_bounds_or_model_records_its_first_matrix_and_compares(screen, works):
    with screen(works, "unit", "bf2") as page:
        page.button("Record a matrix").click()
        expect(page.locator(".remark")).to_contain_text("some position must have a ring")
        for row, position, typed in [
            ("Coke, °", 1, "15.25"),
            ("Coke rings", 1, "2.5"),
            ("Ore, °", 6, "38.3"),
            ("Ore rings", 6, "9"),
        ]:
            entry(page, f"{row}, position {position}").fill(typed)
        page.get_by_label("Charged since").fill(iso(T0 - HOUR)[:16])
        page.confirm("Record as charged")
        card = page.card("Charging advice")
        expect(card.locator("thead")).to_have_text("Position1centre23456wall")
        expect(card.locator("td:not(.idle)")).to_have_text(["15.25", "2.5", "38.3", "9"])
        page.button("What if…").click()
        page.button("Wall →").last.click()
        expect(entry(page, "Ore, °, position 6")).to_have_value("38.8")
        expect(page.locator("dialog .burden .trace")).to_have_count(3)
    [stored] = works.get("/v1/units/bf2/matrices").json()["matrices"]
    assert (stored["time"], stored["matrix"]["coke_angles"][0]) == (iso(T0 - HOUR), 15.25)


def test_bounds_hold_a_what_if_but_not_the_record_of_what_was_charged(screen, works):
    with screen(works, "unit", "bf1") as page:
        page.button("What if…").click()
        entry(page, "Ore, °, position 2").press("ArrowUp")
        expect(entry(page, "Ore, °, position 2")).to_have_value("28.4")
        expect(page.locator(".remark")).to_be_empty()
        for name, typed, told in [
            ("Small ore, °, position 6", "37", "must not be below the 37.1 at position 5"),
            ("Ore rings, position 3", "2.2", "must be from 0 to 4, in steps of 0.5"),
            ("Ore rings, position 1", "1", "Ore, °, position 1 must be from 12 to 24"),
        ]:
            page.button("Back to the present matrix").click()
            entry(page, name).fill(typed)
            expect(page.locator(".remark")).to_contain_text(told)
            expect(page.button("Run the what-if")).to_be_disabled()
        page.confirm("Close")
        page.button("Record a matrix").click()
        entry(page, "Ore, °, position 6").fill("45")
        expect(page.locator(".remark")).to_contain_text("only if it was really charged so")
        expect(page.locator("dialog :invalid")).to_have_count(0)


def advised(page, decisions):
    model = {"method": "td3", "trained_on": "plant_and_simulated"}
    page.route("**/recommendation?*", lambda r: r.fulfill(json={"result": ADVICE, "model": model}))
    page.route("**/bf1/decisions?*", lambda r: r.fulfill(json={"decisions": decisions}))
    page.refresh()
    return page.card("Charging advice")


def test_a_trial_is_marked_and_the_card_follows_the_decision(screen, works):
    chosen = MATRIX | {"coke_rings": (3, 2, 2, 2, 2.5, 3)}

    def decide(decision, matrix, charged=None):
        charged = charged and {"time": iso(T0), "matrix": charged.body()}
        entry = {"time": iso(T0), "who": "li", "advice": ADVICE, "charged": charged}
        decisions[:] = [entry | {"decision": decision, "matrix": matrix and matrix.body()}]
        page.refresh()

    with screen(works, "unit", "bf1") as page:
        card = advised(page, decisions := [])
        expect(card.locator(".trial")).to_have_text(
            "TRIALWatch it until 2024-03-03 00:00, and go back if:Pressure drop rises by 5 kPa."
        )
        expect(card).to_contain_text(
            "30 % from this furnace (changes: 15), 70 % from the simulator"
        )
        expect(card.locator("ins")).to_have_count(5)
        decide("modified", chosen)
        expect(card.locator("ins")).to_have_text(["3"])
        expect(card.locator(".expected")).to_be_hidden()
        decide("accepted", TILTED, charged=chosen)
        expect(card.locator(".log")).to_contain_text("Accepted The matrix was changed at 00:00.")
        decide("rejected", None, charged=TILTED)
        expect(card.locator(".log")).to_contain_text("Rejected The matrix was changed at 00:00.")
        expect(card.locator("ins")).to_have_count(0)


def test_no_button_moves_when_a_what_if_is_answered_and_cancel_sends_nothing(screen, works):
    trend = {"value": [48, 48.2], "low": [47, 47], "high": [49, 49]}
    times = [iso(T0 + HOUR), iso(T0 + 4 * HOUR)]
    result = {"time": times, "signals": {"eta_co": trend}, "withheld": {}, "reasons": []}
    answer, sent = {"at": iso(T0), "result": result | {"persistence": []}}, []
    with screen(works, "unit", "bf1", expected_errors="503") as page:
        page.route("**/forecast?*", lambda route: route.fulfill(json=answer))
        page.route("**/decision?*", lambda route: sent.append(route))
        advised(page, [])
        page.button("Modify").click()
        buttons = page.locator("dialog button").all()
        places = [each.bounding_box() for each in buttons]
        page.button("Run the what-if").click()
        expect(page.locator("dialog .comparison .js-plotly-plot")).to_have_count(5)
        assert [each.bounding_box() for each in buttons] == places
        page.route("**/forecast?", lambda route: route.fulfill(status=503))
        page.button("Run the what-if").click()
        expect(page.locator(".outcome .flag")).to_contain_text("The service cannot answer. HTTP")
        page.confirm("Cancel")
        expect(page.get_by_role("dialog")).to_have_count(0)
        assert not sent
        page.button("Reject").click()
        page.confirm("Reject")
        expect(page.button("Cancel")).to_be_disabled()
        for _ in range(3):
            page.keyboard.press("Escape")
        sent[0].fulfill(status=503)
        expect(page.get_by_role("dialog")).to_contain_text("See whether this took effect")
        page.keyboard.press("Escape")
        expect(page.get_by_role("dialog")).to_have_count(0)


def test_a_furnace_of_six_positions_goes_from_its_files_to_accepted_advice(screen, tmp_path):
    own = six_positions.plant()
    site = Site(tmp_path, own.file)
    for table in ("signals.csv", "matrices.csv"):
        site.run("import", Path(own.folder.name) / table, "--unit", "bf1")
    site.set_clock(end := START + six_positions.DAYS * DAY)
    with site.serving() as client:
        deploy(client, "/v1/units/bf1/models/charging", six_positions.model().bundle)
        for at in range(end, START, -8 * HOUR):  # back to when a step was last advised
            advice = client.get("/v1/units/bf1/recommendation", params={"at": iso(at)}).json()
            if (advice["result"] or {}).get("action") == "adjust":
                site.set_clock(at)
                break
        with screen(client, "unit", "bf1") as page:
            card = page.card("Charging advice")
            expect(card.locator(".trial")).to_contain_text("go back if:Pressure drop stays over")
            card.get_by_role("button", name="Accept", exact=True).click()
            page.confirm("Accept")
            expect(card.locator(".log")).to_contain_text("Accepted")
        [decision] = client.get("/v1/units/bf1/decisions").json()["decisions"]
    assert decision["matrix"] == decision["advice"]["matrix"] != decision["advice"]["present"]
    assert len(decision["matrix"]["small_ore_rings"]) == 6
