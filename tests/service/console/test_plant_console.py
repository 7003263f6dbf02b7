"""The console of a real plant, which has keys of each role and may have no data or no service."""

import pytest
from playwright.sync_api import expect

from tests import plants
from tests.bundles import altered, deploy, reference
from tests.forks import Site
from tests.servers import free_port
from tuyere.cli.demo.blast_furnace import DemoFurnace
from tuyere.storage.keys import KeyStore, Role
from tuyere_models.times import HOUR, MINUTE, iso
from tuyere_training.simulated import blast_furnace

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
            (("shift", "bf1"), "2024-03-01 08:00 – 2024-03-01 16:00 Asia/Shanghai"),
            (("unit", "%", "<b>"), "Units that need attention: 4 of 4"),
        ]:
            page.go(*address)
            expect(page.locator("main")).to_contain_text(said)


def test_stale_data_and_a_lost_connection_show_and_pass(screen, site):
    port = free_port()
    with site.serving(port) as client, screen(client, expected_errors="ERR_CONNECTION") as page:
        post_minutes(client, NOW - 2 * HOUR)
        page.go("unit", "bf1")
        expect(page.locator("#alerts")).to_contain_text("No data since 12:00, 2 h ago.")
        expect(page.locator(".clock")).to_have_text("2024-03-01 14:00Asia/Shanghai")
        figure = page.locator(".trend .value").first
        expect(figure).to_have_text("221.0kPa")
        expect(figure).to_have_css("font-style", "italic")
        post_minutes(client, NOW)
        expect(figure).to_have_css("font-style", "normal")
        client.server.terminate()
        expect(page.locator("#alerts")).to_contain_text(
            "No connection to the service. What you see"
        )
        expect(figure).to_have_css("font-style", "italic")
        with site.serving(port):
            expect(page.locator("#alerts")).to_be_empty()
            expect(figure).to_have_css("font-style", "normal")


def test_an_engineer_uploads_and_overrides_and_no_report_runs_script(screen, site, tmp_path):
    (tmp_path / "model.zip").write_bytes(altered(reference("health"), report=REPORT))
    (tmp_path / "notes.zip").write_text("no zip")
    blocked = "Blocked script execution|422|404"
    with site.serving() as client, screen(client, expected_errors=blocked) as page:
        page.go("models", "bf2", "health")
        for file, said in (("notes.zip", "not a whole zip file"), ("model.zip", "Uploaded as")):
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


@pytest.mark.parametrize(
    ("role", "buttons"),
    [
        (Role.INGEST, ["What if…", "Report"]),
        (Role.OPERATOR, ["Accept", "Modify", "Reject", "What if…", "Report"]),
    ],
)
def test_buttons_follow_the_role(screen, advised, role, buttons):
    site, client = advised
    with screen(client, key_of(site, role)) as page:
        page.go("unit", "bf1")
        expect(page.locator("main button")).to_have_text(buttons[:-1])
        page.go("models", "bf1", "charging")
        expect(page.locator("main button")).to_have_text(buttons[-1:])


@pytest.fixture(scope="module")
def advised(tmp_path_factory):
    """A furnace whose control system posts its samples, and only its first matrix."""
    site = Site(tmp_path_factory.mktemp("advised"), blast_furnace.PLANT)
    site.set_clock(NOW)
    with site.serving() as client:

        def send(method, path, **body):
            return client.request(method, f"/v1/units{path}", **body).raise_for_status().json()

        DemoFurnace(send, NOW).catch_up(NOW)
        deploy(client, "/v1/units/bf1/models/charging", reference("charging"))
        yield site, client


def test_advice_is_rejected_then_modified_and_recorded_as_charged(screen, advised):
    _, client = advised
    with screen(client) as page:
        page.go("unit", "bf1")
        page.button("Reject").click()
        page.confirm("Reject")
        expect(page.locator(".log")).to_contain_text("Rejected")
        page.button("Modify").click()
        page.get_by_label("Coke rings, position 4").fill("1")
        page.confirm("Choose this matrix")
        expect(page.locator(".log")).to_contain_text("Modified not charged yet")
        page.button("Record as charged").click()
        page.confirm("Record as charged")
        expect(page.locator(".log")).to_contain_text("Modified charged 06:00")
        expect(page.button("Record as charged")).to_have_count(0)
    present = client.get("/v1/units/bf1/matrices").json()["matrices"][-1]["matrix"]
    assert present["coke_rings"][3] == 1


def test_a_heats_name_stays_text_in_a_chart(screen, site):
    name = '<a href="x">A</a>'
    heats = [{"heat": name, "time": iso(NOW - MINUTE), "tap_temperature": 1620}]
    with site.serving() as client, screen(client) as page:
        client.post("/v1/units/eaf1/heats", json=heats).raise_for_status()
        page.go("unit", "eaf1")
        expect(page.card("Tap temperature")).to_contain_text(f"made for heat {name}.")
        page.locator(".recent .point").hover(force=True)
        expect(page.locator(".hovertext")).to_contain_text(name)
