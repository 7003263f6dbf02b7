"""A furnace's page while it changes: under a pressed button, and when its data stops."""

import re

import pytest
from playwright.sync_api import expect

from tests import plants
from tests.bundles import deploy, reference
from tests.forks import Site
from tuyere.demo.blast_furnace import FURNACE_PLANT, DemoFurnace
from tuyere_models.core.times import HOUR, MINUTE, SECOND
from tuyere_models.tasks import tasks_of

NOW = plants.T0 + 6 * HOUR
SPAN = r"\d[\d.]* (?:s|min|h|d)\b(?: \d+ min)?"
AGE = re.compile(rf"(?:in the last|come for|values for|is) ({SPAN})|({SPAN}) (?:ago|old)")
# Counts the replies that have been read to their end.
REPLIES = """() => {
  const plain = Response.prototype.text;
  window.replies = [];
  Response.prototype.text = async function () {
    const text = await plain.call(this);
    setTimeout(() => replies.push(new URL(this.url).pathname));
    return text;
  };
}"""


@pytest.fixture(scope="module")
def furnace(tmp_path_factory):
    site = Site(tmp_path_factory.mktemp("furnace"), FURNACE_PLANT)
    site.set_clock(NOW)
    with site.serving() as client:

        def send(method, path, **body):
            return client.request(method, f"/v1/units{path}", **body).raise_for_status().json()

        DemoFurnace(send, NOW).catch_up(NOW)
        for task in tasks_of("blast_furnace"):
            deploy(client, f"/v1/units/bf1/models/{task}", reference(task))
        client.site = site
        yield client


def test_a_button_acts_although_a_reply_comes_while_it_is_pressed(screen, furnace):
    with screen(furnace, "unit", "bf1") as page:
        page.evaluate(REPLIES)
        page.button("What if…").click()
        held = []
        page.route("**/forecast?", lambda route: held.append(route), times=1)
        with page.expect_request("**/forecast?"):
            page.button("Run the what-if").click()
        page.button("Close").hover()
        page.mouse.down()
        page.evaluate("replies.length = 0")
        held[0].continue_()  # its charts would push the button down
        page.wait_for_function("() => replies.some((path) => path.endsWith('/forecast'))")
        page.evaluate("() => fetch('healthz').then(() => new Promise((r) => setTimeout(r, 300)))")
        page.mouse.up()
        expect(page.get_by_role("dialog")).to_have_count(0)

        # A new minute redraws the top bar.
        for minute, press, release in [
            (1, page.mouse.down, page.mouse.up),
            (2, lambda: page.keyboard.down(" "), lambda: page.keyboard.up(" ")),
        ]:
            page.button("Look back…").hover()
            page.button("Look back…").focus()
            press()
            furnace.site.set_clock(NOW + minute * MINUTE)
            page.evaluate("replies.length = 0")
            page.refresh()
            page.wait_for_function("() => replies.length")
            release()
            page.confirm("Cancel")
            expect(page.locator(".clock")).to_contain_text(f"06:0{minute}")
        page.button("Look back…").focus()
        furnace.site.set_clock(NOW + 3 * MINUTE)
        page.refresh()
        expect(page.locator(".clock")).to_contain_text("06:03")
        expect(page.button("Look back…")).to_be_focused()


def test_stale_data_has_one_age_on_the_page_and_on_its_tile(screen, furnace):
    furnace.site.set_clock(NOW + 5 * HOUR + 20 * MINUTE + 20 * SECOND)
    with screen(furnace, "unit", "bf1") as page:
        expect(page.locator("#banner")).to_contain_text("Data lost")
        expect(page.locator(".card .aside").filter(has_text="simulated")).to_have_count(4)
        said = page.locator("body").inner_text()
        page.go()
        expect(page.card("bf1")).to_contain_text("Newest data")
        said += page.locator("body").inner_text()
        said = said.replace("grade in the last 24 h", "")
        assert {"".join(each) for each in AGE.findall(said)} == {"5 h 20 min"}
