"""Whose key a tab acts under, what outlives a key, and what is said when one is not taken."""

from itertools import count

import pytest
from playwright.sync_api import expect

from tests.bundles import deploy, reference
from tests.forks import Site
from tests.plants import T0
from tests.servers import free_port
from tuyere.core.roles import Role
from tuyere.storage.alarms import Alarm, AlarmStore
from tuyere.storage.keys import KeyStore

PLANT = '[units.cv1]\nkind = "converter"\ntimezone = "UTC"\n'
STORED = "[...Object.values(sessionStorage), ...Object.values(localStorage)]"
# The reply is there in full, and is handed to the console only by `letThrough`.
HOLD = """(ending) => {
  const plain = fetch;
  window.fetch = async (url, options) => {
    if (!url.split("?")[0].endsWith(ending)) return plain(url, options);
    const body = await (await plain(url, options)).blob();
    const whole = { ok: true, text: await body.text(), blob: body };
    await new Promise((resolve) => (window.letThrough = resolve));
    return { ok: true, text: () => whole.text, blob: () => whole.blob };
  };
  window.saved = 0;
  HTMLAnchorElement.prototype.click = () => saved++;
}"""
_numbers = count()


@pytest.fixture(scope="module")
def plant(tmp_path_factory):
    site = Site(tmp_path_factory.mktemp("keys"), PLANT)
    site.set_clock(T0)
    with site.serving() as client:
        deploy(client, "/v1/units/cv1/models/slag-endpoint", reference("slag-endpoint"))
        client.site = site
        yield client


def new_operator(plant):
    name = f"operator {next(_numbers)}"
    with plant.site.database() as database:
        return name, KeyStore(database).create(name, Role.OPERATOR)


def submit(page, key, stays):
    page.get_by_label("Key").fill(key)
    page.get_by_label("Stay signed in").set_checked(stays)
    page.button("Sign in").click()


def sign_in(page, key, stays):
    submit(page, key, stays)
    expect(page.button("Sign out")).to_be_visible()


def test_a_key_stays_signed_in_although_the_page_was_reloaded_in_an_outage(screen, plant):
    _, key = new_operator(plant)
    with screen(plant, key="", expected_errors="503") as page:
        page.route("**/v1/key?*", lambda route: route.fulfill(status=503))
        submit(page, key, stays=True)
        expect(page.locator("body")).to_contain_text("The service cannot answer.")
        assert page.evaluate("Object.values(localStorage)") == []
        page.unroute("**/v1/key?*")
        page.reload()
        expect(page.button("Sign out")).to_be_visible()
        assert page.evaluate("Object.values(localStorage)") == [key]


@pytest.mark.parametrize("second_stays", [True, False])
def test_a_tab_acts_in_the_name_that_it_shows_whoever_signs_in_beside_it(
    screen, plant, second_stays
):
    (name, key), (other_name, other_key) = new_operator(plant), new_operator(plant)
    with plant.site.database() as database:
        AlarmStore(database).keep([Alarm("gone", name, "low", T0, name, "", cleared=T0)])
    with screen(plant, key="", expected_errors="401") as first:
        second = first.new_tab()
        second.goto(f"{plant.base_url}/")
        expect(second.get_by_label("Key")).to_be_visible()
        sign_in(first, key, stays=True)
        first.go("alarms")
        row = first.get_by_role("row").filter(has_text=name)
        expect(row).to_be_visible()
        submit(second, "mistyped", second_stays)
        expect(second.locator(".sign-in")).to_contain_text("That key is not known")
        assert first.evaluate(STORED) == [key]
        sign_in(second, other_key, second_stays)
        row.get_by_role("button", name="Acknowledge").click()
        expect(row).to_contain_text(f"Acknowledged by {name}")
        expect(first.locator("#top .who")).to_contain_text(name)
        first.button("中文").click()  # which loads the page again
        expect(first.locator("#top .who")).to_have_text(f"{name} · 操作员")
        expect(second.locator("#top .who")).to_contain_text(other_name)


def test_signing_out_ends_that_key_in_every_tab_and_no_other_key(screen, plant):
    (_, key), (other_name, other_key) = new_operator(plant), new_operator(plant)
    with screen(plant, key="") as first:
        sign_in(first, key, stays=True)
        same, other = first.new_tab(), first.new_tab()
        same.goto(f"{plant.base_url}/#key={key}")
        other.goto(f"{plant.base_url}/#key={other_key}")
        expect(same.button("Sign out")).to_be_visible()
        first.button("Sign out").click()
        expect(same.locator(".sign-in")).to_contain_text("You signed out in another tab.")
        assert same.evaluate(STORED) == []
        other.go("alarms")
        expect(other.card("Standing alarms")).to_contain_text("No alarm stands.")
        expect(other.locator("#top .who")).to_contain_text(other_name)


@pytest.mark.parametrize(
    ("section", "button", "path", "leaves_by"),
    [
        ("models", "Report", "/report", "Sign out"),
        ("models", "Report", "/report", "Alarms"),
        ("shift", "Save as CSV", "/reports/shift", "Sign out"),
    ],
)
def test_a_reply_that_outlives_its_key_or_page_shows_and_saves_nothing(
    screen, plant, section, button, path, leaves_by
):
    with screen(plant, section, "cv1") as page:
        expect(page.button(button)).to_be_visible()
        page.evaluate(HOLD, path)
        page.button(button).click()
        page.wait_for_function("() => window.letThrough")
        page.locator("#top").get_by_text(leaves_by).click()
        expect(page.locator(".sign-in, .alarm-list")).to_be_visible()
        page.evaluate("() => new Promise((done) => (letThrough(), setTimeout(done)))")
        assert (page.locator("dialog").count(), page.evaluate("saved")) == (0, 0)


def test_a_key_that_a_service_on_another_database_does_not_know_is_kept(screen, tmp_path):
    site, port = Site(tmp_path, PLANT), free_port()
    with site.serving(port) as client, screen(client, expected_errors="401|ERR_") as page:
        client.server.kill()
        client.server.join()
        with Site(tmp_path / "unmounted", PLANT).serving(port):
            page.refresh()
            expect(page.locator(".sign-in")).to_contain_text("may be on another database")
            expect(page.locator("body")).not_to_contain_text("revoked")
        with site.serving(port):  # and the page finds it by itself
            expect(page.card("cv1")).to_be_visible()


@pytest.mark.parametrize("status", [401, 502])
def test_a_proxy_s_refusal_is_told_as_it_is_and_the_key_is_kept(screen, plant, status):
    with screen(plant, "alarms", expected_errors=str(status)) as page:
        page.route("**/v1/**", lambda route: route.fulfill(status=status, body="<h1>No</h1>"))
        page.refresh()
        expect(page.locator("#alerts, .sign-in").get_by_text(f"HTTP {status}")).to_be_visible()
        assert page.evaluate(STORED) == [plant.site.key]
