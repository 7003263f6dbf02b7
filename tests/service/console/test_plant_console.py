"""The console of a real plant, which has keys of each role and may have no data or no service."""

import pytest
from playwright.sync_api import expect

from tests import plants
from tests.bundles import altered, deploy, reference
from tests.forks import Site
from tests.servers import free_port, sender
from tuyere.core.roles import Role
from tuyere.demo.blast_furnace import DemoFurnace
from tuyere.storage.keys import KeyStore
from tuyere_models.core.times import DAY, HOUR, MINUTE, iso
from tuyere_training.simulators.converter import Blow, Camera
from tuyere_training.simulators.histories import blast_furnace, converter, eaf

PLANT = (
    plants.PLANT_FOR_REFERENCE + '[units."转炉"]\nkind = "converter"\ntimezone = "Asia/Kolkata"\n'
)
NOW = plants.T0 + 6 * HOUR
REPORT = """<h1>Report</h1>
<script>parent.document.title = sessionStorage.getItem("tuyere.key")</script>
<img src="x" onerror="document.body.textContent = 'ran'">"""


@pytest.fixture
def site(tmp_path):
    made = Site(tmp_path, PLANT)
    made.set_clock(NOW)
    return made


def key_of(site, role):
    with site.database() as database:
        return KeyStore(database).create(f"an {role}", role)


def post_minutes(client, last, count=30):
    times = [iso(last - n * MINUTE) for n in range(count)]
    body = {"time": times, "values": {"顶压": [0.221] * count}}
    client.post("/v1/units/bf1/samples", json=body).raise_for_status()


def test_signing_in_takes_a_key_and_a_revoked_one_signs_out(screen, site):
    key = key_of(site, Role.OPERATOR)
    with site.serving() as client, screen(client, key="", expected_errors="401") as page:
        for typed, then in (
            ("钥匙", "That key is not known"),
            (f" {key} ", "an operator · Operator"),
        ):
            page.get_by_label("Key").fill(typed)
            page.button("Sign in").click()
            expect(page.locator("body")).to_contain_text(then)
        assert page.evaluate("localStorage.length") == 0
        page.reload()
        page.button("Sign out").click()
        assert page.evaluate("sessionStorage.length") == 0
        page.get_by_label("Key").fill(key)
        page.get_by_label("Stay signed in").check()
        page.button("Sign in").click()
        expect(page.card("bf1")).to_be_visible()
        site.run("keys", "revoke", "an operator")
        page.refresh()
        expect(page.locator(".sign-in")).to_contain_text("has been revoked")
        assert page.evaluate("localStorage.length") == 0


def test_a_plant_with_no_data_and_no_model_says_so_on_every_page(screen, site):
    with site.serving() as client, screen(client) as page:
        expect(page.locator(".tile", has_text="No data has arrived yet.")).to_have_count(4)
        expect(page.locator("#simulated")).to_be_hidden()
        for address, said in [
            (("unit", "bf1"), "A charging model for bf1 has not been promoted yet."),
            (("unit", "eaf1"), "No heat has been posted or asked about."),
            (("unit", "转炉"), "No blow in progress"),
            (("models", "转炉"), "No bundle has been uploaded."),
            (("shift", "bf1"), "08:00 – 2024-03-01 16:00 Asia/Shanghai · in progress, up to 14:00"),
            (("shift", "bf1", "2024-03-02T09:00"), "Asia/Shanghai · not begun"),
            (("unit", "%", "<b>"), "Units that need attention: 4 of 4"),
        ]:
            page.go(*address)
            expect(page.locator("main")).to_contain_text(said)


def test_stale_data_and_a_lost_connection_show_and_pass(screen, site):
    port = free_port()
    with (
        site.serving(port) as client,
        screen(client, "unit", "bf1", expected_errors="ERR_") as page,
    ):
        expect(page.locator("#alerts")).to_contain_text("No data has arrived yet.")
        expect(page.locator(".trend .js-plotly-plot")).to_have_count(5)
        expect(page.locator(".trend .ytick")).to_have_count(0)  # no scale is made up
        post_minutes(client, NOW - 2 * HOUR)
        page.refresh()
        expect(page.locator("#alerts")).to_contain_text("No data since 12:00, 2 h ago.")
        expect(page.locator(".clock")).to_have_text("2024-03-01 14:00Asia/Shanghai")
        figure = page.locator(".trend .value").first
        expect(figure).to_have_text("221.0kPa")
        expect(figure).to_have_css("font-style", "italic")
        post_minutes(client, NOW)
        page.refresh()
        expect(figure).to_have_css("font-style", "normal")
        client.server.kill()
        client.server.join()
        page.refresh()
        expect(page.locator("#alerts")).to_contain_text(
            "No connection to the service. What you see"
        )
        expect(figure).to_have_css("font-style", "italic")
        with site.serving(port):  # and the page finds it by itself
            expect(page.locator("#alerts")).to_be_empty()
            expect(figure).to_have_css("font-style", "normal")


def test_an_engineer_uploads_and_overrides_and_no_report_runs_script(screen, site, tmp_path):
    (tmp_path / "model.zip").write_bytes(altered(reference("health"), report=REPORT))
    (tmp_path / "notes.zip").write_text("no zip")
    blocked = "Blocked script execution|413|422|404"
    with (
        site.serving() as client,
        screen(client, "models", "bf2", "health", expected_errors=blocked) as page,
    ):
        refused_by_a_proxy = [{"status": 413, "body": "<h1>Too large</h1>"}]

        def proxy(route):
            if route.request.method == "POST" and refused_by_a_proxy:
                route.fulfill(**refused_by_a_proxy.pop())
            else:
                route.continue_()

        page.route("**/models/health?*", proxy)
        for file, said in [
            ("model.zip", "HTTP 413"),
            ("notes.zip", "not a whole zip file"),
            ("model.zip", "Uploaded as"),
        ]:
            page.locator("[type=file]").set_input_files(tmp_path / file)
            expect(page.card("Versions")).to_contain_text(said)
        with page.expect_console_message(lambda said: "Blocked script" in said.text):
            page.button("Report").click()
        expect(page.frame_locator("iframe").locator("h1")).to_have_text("Report")
        assert page.title() == "Models · Tuyere" and page.frames[1].evaluate("origin") == "null"
        page.button("Close").click()
        for action, state in (("Shadow", "SHADOW"), ("Stop the shadow", "")):
            page.button(action).click()
            page.confirm(action)
            expect(page.card("Versions").locator("td").nth(1)).to_have_text(state)
        page.button("Promote").click()
        expect(page.get_by_role("dialog")).to_contain_text("trained on simulated data")
        page.confirm("Promote")  # is not sent without a reason
        page.get_by_label("Your reason").fill("<i>A trial</i>")
        page.confirm("Promote")
        expect(page.card("History of changes").locator(".note").first).to_have_text(
            "<i>A trial</i>"
        )


@pytest.fixture(scope="module")
def works(tmp_path_factory):
    """Its blast furnace has no health model, and posts its samples but only its first matrix."""
    plant = "\n".join(each.PLANT for each in (blast_furnace, eaf, converter))
    site = Site(tmp_path_factory.mktemp("works"), plant)
    site.set_clock(NOW)
    with site.serving() as client:
        send = sender(client, "/v1/units")
        DemoFurnace(send, NOW).catch_up(NOW)
        for unit, task in [
            ("bf1", "charging"),
            ("bf1", "silicon"),
            ("eaf1", "tap-temperature"),
            ("cv1", "slag-endpoint"),
        ]:
            deploy(client, f"/v1/units/{unit}/models/{task}", reference(task))
        client.site = site
        yield client


def test_buttons_follow_the_role(screen, works):
    with screen(works, key="") as page:
        for role, buttons in [
            (Role.VIEWER, ["What if…"]),
            (Role.INGEST, ["What if…"]),
            (Role.OPERATOR, ["Accept", "Modify", "Reject", "Record a matrix", "What if…"]),
        ]:
            page.goto(f"{works.base_url}/#key={key_of(works.site, role)}")
            expect(page.locator(".who")).to_contain_text(f"an {role}")
            page.go("unit", "bf1")
            expect(page.locator("main button")).to_have_text(buttons)
            page.go("models", "bf1", "charging")
            expect(page.locator("main button")).to_have_text(["Report"])


def test_behind_a_proxy_a_request_that_fails_costs_only_its_own_card(screen, works):
    def proxy(route):
        _, under, path = route.request.url.partition("/tuyere/")
        if not under or "/silicon?" in path or "/scorecard?" in path:
            route.abort()
        else:
            route.continue_(url=f"{works.base_url}/{path}")

    silicon = works.get("/v1/units/bf1/silicon").json()["result"]
    with screen(works, expected_errors="ERR_FAILED") as page:
        next_period = page.card("bf1").locator(".state .value")
        expect(next_period).to_contain_text(f"{silicon['steps'][0]['value']:.2f}")
        expect(page.card("bf1").locator("h3")).to_have_text("Hot-metal silicon")
        page.route("**", proxy)
        page.goto(f"{works.base_url}/tuyere/")
        expect(page.card("bf1")).to_contain_text("The service did not reply in time.")
        expect(page.locator(".summary")).to_have_text("Units that need attention: 3 of 3")
        for address, failed, button in [
            (("unit", "bf1"), "Hot-metal silicon", "Accept"),
            (("models", "bf1"), "Scorecard of the last 7 days", "Upload a bundle"),
        ]:
            page.go(*address)
            expect(page.card(failed)).to_contain_text("The service did not reply in time.")
            expect(page.button(button)).to_be_visible()
            expect(page.locator("#alerts")).to_be_empty()


def test_advice_expires_and_is_rejected_then_modified_and_recorded_as_charged(screen, works):
    mean = works.get("/v1/units/bf1/silicon").json()["result"]["last"]
    with screen(works, "unit", "bf1", expected_errors="409") as page:
        expect(page.card("Hot-metal silicon")).to_contain_text(f"period mean {mean:.2f}")
        page.button("Accept").click()
        works.site.set_clock(NOW + 2 * HOUR)
        page.confirm("Accept")
        expect(page.get_by_role("dialog")).to_contain_text("expired at 2024-03-01 08:00: ask for")
        expect(page.get_by_role("dialog")).to_contain_text("This advice is no longer valid.")
        works.site.set_clock(NOW)
        page.confirm("Cancel")
        page.refresh()
        page.button("Reject").click()
        page.confirm("Reject")
        expect(page.locator(".log")).to_contain_text("Rejected")
        page.button("Modify").click()
        angle = page.get_by_label("Ore, °, position 1", exact=True)
        angle.fill("385")
        page.confirm("Choose this matrix")
        expect(page.locator(".remark")).to_contain_text("Ore, °, position 1 must be from 36 to 41")
        expect(angle).to_have_value("385")
        expect(page.button("Centre →").first).to_be_disabled()
        angle.fill("39")
        angle.press("ArrowDown")
        page.get_by_label("Coke rings, position 4").fill("1")
        page.confirm("Choose this matrix")
        expect(page.locator(".log")).to_contain_text("Modified not charged yet")
        page.button("Record as charged").click()
        page.confirm("Record as charged")
        expect(page.locator(".log")).to_contain_text("Modified charged 06:00")
        expect(page.locator(".log")).to_contain_text("Rejected, and then decided again")
        expect(page.button("Record as charged")).to_have_count(0)
    present = works.get("/v1/units/bf1/matrices").json()["matrices"][-1]["matrix"]
    assert (present["ore_angles"][0], present["coke_rings"][3]) == (38.5, 1)
    assert len(works.get("/v1/units/bf1/decisions").json()["decisions"]) == 2


def test_old_heats_and_frames_look_old_and_hide_no_new_answer(screen, works):
    name = '<a href="x">A</a>'
    heats = [{"heat": name, "time": iso(NOW - 400 * DAY), "tap_temperature": 1620}]
    works.post("/v1/units/eaf1/heats", json=heats).raise_for_status()
    works.post(
        "/v1/units/cv1/slag-endpoint",
        params={"blow": "B", "at": iso(NOW - 3 * MINUTE)},
        content=converter.frame_file(Camera(Blow(1001, 1)), 2400),
    ).raise_for_status()
    with screen(works, "unit", "eaf1") as page:
        expect(page.card("Tap temperature")).to_contain_text(f"made for heat {name}.")
        expect(page.card("Recent heats")).to_contain_text("up to 2023-01-26 06:00")
        page.locator(".recent .point").hover(force=True)
        expect(page.locator(".hovertext")).to_contain_text(name)
        asked = {"heat": "B", "inputs": {"probe_temperature": 1610}}
        works.post("/v1/units/eaf1/tap-temperature", json=asked).raise_for_status()
        page.refresh()
        expect(page.card("Tap temperature")).to_contain_text("Heat B, predicted for 06:00")
        expect(page.locator("#alerts")).to_be_empty()
        expect(page.locator(".figure.huge .value")).to_have_css("font-style", "normal")
        page.go("unit", "cv1")
        expect(page.locator(".figure.huge.old")).to_contain_text("3 min ago")
        expect(page.locator("img.flame.old")).to_be_visible()


def test_no_table_runs_into_another_on_paper(screen, works):
    with screen(works, "shift", "bf1", size=(703, 1000)) as page:  # A4 within its margins
        page.emulate_media(media="print")
        signals, casts = (page.locator(f".{n} table").bounding_box() for n in ("signals", "casts"))
        assert signals["x"] + signals["width"] < casts["x"] <= 703 - casts["width"] + 1
        expect(page.button("Print")).to_be_hidden()
        expect(page.locator(".card .badge")).to_be_visible()


def test_drift_is_told_by_what_drifted(screen, works):
    usual = {"signal": "si", "unit": "%", "training_low": 0.3, "training_high": 0.7}
    drift = [usual | {"median": m, "outside": 12, "drifted": True} for m in (0.5, 0.9)]
    span = {"first": iso(NOW), "last": iso(NOW), "answers": 20, "withheld": 0, "reasons": {}}
    card = {"version": "v", "method": "m", "scores": [], "drift": drift, **span}
    tasks = {"silicon": {"naive": None, "live": [card], "shadow": []}}
    with screen(works, "shift", "cv1") as page:
        page.route("**/scorecard?*", lambda route: route.fulfill(json={"tasks": tasks}))
        page.go("models", "bf1", "silicon")
        expect(page.locator(".version .flag")).to_have_text(
            [
                "▲Drift: Silicon was outside its training range for 12 % of the answers.",
                "▲Drift: Silicon is about 0.9000 %, and was mostly 0.3000 to 0.7000 in training.",
            ]
        )
