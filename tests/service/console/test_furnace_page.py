"""A furnace's page while it changes: under a pressed button, and when its data stops."""

import re

import pytest
from playwright.sync_api import expect

from tests import plants
from tests.bundles import deploy, reference
from tests.forks import Site
from tests.servers import sender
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
        send = sender(client, "/v1/units")
        DemoFurnace(send, NOW).catch_up(NOW)
        for task in tasks_of("blast_furnace"):
            deploy(client, f"/v1/units/bf1/models/{task}", reference(task))
        client.site = site
        yield client


def test_a_button_acts_although_a_refresh_comes_while_it_is_pressed(screen, furnace):
    def press(name, minutes, down, up):
        page.button(name).hover()
        page.button(name).focus()
        down()
        furnace.site.set_clock(NOW + minutes * MINUTE)
        page.evaluate("replies.length = 0")
        page.refresh()
        page.wait_for_function("() => replies.includes('/v1/units/bf1')")
        page.wait_for_timeout(300)  # for a redraw that did not wait
        up()
        expect(page.get_by_role("dialog")).to_be_visible()
        page.keyboard.press("Escape")
        expect(page.locator(".clock")).to_contain_text(f"06:{minutes:02}")

    with screen(furnace, "unit", "bf1") as page:
        page.evaluate(REPLIES)
        page.button("What if…").click()
        page.button("Run the what-if").click()
        expect(page.get_by_role("dialog")).to_contain_text("What the change does")
        page.confirm("Close")
        # Data goes stale, and its alert moves the cards. Each new minute replaces the top bar.
        press("What if…", 30, page.mouse.down, page.mouse.up)
        press("Look back…", 31, page.mouse.down, page.mouse.up)
        press("Look back…", 32, lambda: page.keyboard.down(" "), lambda: page.keyboard.up(" "))
        page.button("Look back…").focus()
        furnace.site.set_clock(NOW + 33 * MINUTE)
        page.refresh()
        expect(page.locator(".clock")).to_contain_text("06:33")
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
