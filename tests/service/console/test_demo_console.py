"""A visitor's walk through the demo. Each test leaves the plant as the next one finds it."""

import csv
import re

import pytest
from playwright.sync_api import expect

from tests.forks import DEMO_OPENS, demo_client
from tests.servers import eventually
from tuyere_models.core.times import HOUR, iso

MARKUP = '<img src=x onerror="document.title=1"><b>wet</b> coke'
# A page, the number of its charts, and something that it says once it has its answers.
PAGES = [
    ((), 3, r"Heat level|炉温"),
    (("unit", "bf1"), 12, r"Adjust the matrix|建议调整矩阵"),
    (("unit", "eaf1"), 2, r"1[56]\d\d°C"),
    (("unit", "cv1"), 2, r"(Blow|吹炼) S\d"),
    (("alarms",), 0, r"names none|未配置数据源"),
    (("shift", "bf1", iso(DEMO_OPENS - 8 * HOUR)), 0, r"(Pressure drop|压差)kPa1\d\d\.\d"),
    (("shift", "eaf1"), 0, r"Heats|炉次"),
    (("shift", "cv1"), 0, r"Blows|吹炼记录"),
    (("models", "bf1", "silicon"), 0, r"narx"),
    (("models", "eaf1"), 0, r"Naive is the mean|基准：此前"),
]


@pytest.fixture(scope="module")
def demo(tmp_path_factory):
    with demo_client(tmp_path_factory.mktemp("demo")) as client:
        yield client


@pytest.mark.parametrize(("language", "size"), [("en-GB", (1920, 1080)), ("zh-CN", (768, 1024))])
def test_every_page_shows_its_answers_and_that_they_are_simulated(screen, demo, language, size):
    with screen(demo, language=language, size=size) as page:
        assert "key" not in page.url
        for address, charts, said in PAGES:
            page.go(*address)
            expect(page.locator("main")).to_contain_text(re.compile(said))
            expect(page.locator(".js-plotly-plot")).to_have_count(charts)
            expect(page.locator("#simulated > b")).to_have_text(re.compile("SIMULATED|仿真"))
            assert page.evaluate("document.documentElement.scrollWidth") == size[0]
            if address[:1] == ("unit",) and size[0] == 1920:
                assert page.evaluate("document.documentElement.scrollHeight") == size[1]
            if address == ("unit", "cv1"):
                expect(page.locator("img.flame")).to_have_js_property("naturalWidth", 128)
            text = page.locator("body").inner_text()
            assert not re.search(r"undefined|NaN|null|\[object|\{\d?\}", text)
            if language == "zh-CN":
                assert not re.search("[a-z] [a-z]{2}", text)


def test_a_what_if_names_wrong_entries_and_stores_nothing(screen, demo):
    before = demo.get("/v1/units/bf1/matrices").json()
    with screen(demo, "unit", "bf1") as page:
        page.button("What if…").click()
        for entry, typed, told in [
            ("Ore, °, position 1", "385", "Ore, °, position 1 must be from 36 to 41"),
            ("Ore, °, position 1", "38.4", "Ore, °, position 1 must be from 36 to 41, in steps"),
            ("Ore, °, position 1", "38,5", "Ore, °, position 1 needs a number, with a point"),
            ("Ore, °, position 1", "36", "Ore, °, position 2 must be below the 36 at position 1"),
            ("Ore rings, position 1", "1.5", "Ore rings, position 1 must be from 1 to 2"),
            ("Coke rings, position 4", "", "Coke rings, position 4 needs a number"),
        ]:
            field = page.get_by_label(entry, exact=True)
            field.clear()
            field.press_sequentially(typed)
            field.press("Enter")
            expect(page.locator(".remark")).to_contain_text(told)
            expect(field).to_have_value(typed)
            expect(page.button("Run the what-if")).to_be_disabled()
            page.button("Back to the present matrix").click()
        for _ in range(2):
            page.button("Centre →").first.click()
        with page.expect_response(lambda reply: reply.request.method == "POST") as posted:
            page.button("Run the what-if").click()
        present = before["matrices"][-1]["matrix"]
        moved = present | {"ore_angles": [angle - 1 for angle in present["ore_angles"]]}
        assert posted.value.request.post_data_json == {"matrix": moved}
        changed = posted.value.json()
        held = demo.get("/v1/units/bf1/forecast", params={"at": changed["at"]}).json()
        after, without = (e["result"]["signals"]["eta_co"]["value"][-1] for e in (changed, held))
        shown = page.locator("dialog h4", has_text="η_CO").locator("b").inner_text()
        assert float(shown.replace("−", "-")) == pytest.approx(after - without, abs=0.006)
        assert after != without
        hidden = page.locator("dialog .comparison .chart").first.element_handle()
        page.button("Centre →").first.click()
        expect(page.locator("dialog .comparison")).to_be_hidden()
        page.confirm("Close")
        page.refresh()
        page.wait_for_function("chart => !chart.data", arg=hidden)  # or memory would grow
    assert demo.get("/v1/units/bf1/matrices").json() == before


def test_accepted_advice_is_charged_and_markup_in_its_note_stays_text(screen, demo):
    advice = demo.get("/v1/units/bf1/recommendation").json()["result"]
    with screen(demo, "unit", "bf1") as page:
        card = page.card("Charging advice")
        expect(card.locator("ins")).to_have_text([f"{c['to']:g}" for c in advice["changes"]])
        card.get_by_role("button", name="Accept").click()
        page.get_by_label("Note").fill(MARKUP)
        page.confirm("Accept")
        expect(card).to_contain_text("Hold the matrix")
        entries = [f"{value:g}" for row in advice["matrix"].values() for value in row]
        expect(card.locator(".matrix td")).to_have_text(entries)
        expect(card.locator(".note")).to_have_text(MARKUP)
        decided = demo.get("/v1/units/bf1/decisions").json()["decisions"][-1]["time"]
        page.go("shift", "bf1", decided)
        expect(page.locator(".sheet .note")).to_have_text(MARKUP)
        assert page.locator(".note *").count() == 0 and page.title().endswith("Tuyere")
        with page.expect_download() as saved:
            page.button("Save as CSV").click()
        with saved.value.path().open(encoding="utf-8-sig") as file:
            assert any(row[-3:] == ["demo", "accepted", MARKUP] for row in csv.reader(file))


def test_a_model_is_promoted_and_rolled_back(screen, demo):
    def answering():
        return demo.get("/v1/units/bf1/silicon").json()["model"]["method"]

    with screen(demo, "models", "bf1", "silicon", size=(768, 1024)) as page:
        expect(page.button("Promote")).to_be_in_viewport(ratio=0.9)
        live = page.card("Versions").locator("tr", has_text="LIVE")
        for action, method in (("Promote", "narx"), ("Roll back", "blend")):
            page.button(action).click()
            page.confirm(action)
            expect(live).to_contain_text(method)
            assert answering() == method
        changes = page.card("History of changes").locator("td:nth-child(3)")
        expect(changes).to_have_text(
            ["Rollback", "Promote", "Shadow", "Upload", "Promote", "Upload"]
        )
        live.get_by_role("button", name="Report").click()
        report = page.frame_locator("iframe")
        expect(report.locator("h1")).to_have_text("silicon for bf1")
        expect(report.locator("img").first).not_to_have_js_property("naturalWidth", 0)


def test_a_dead_sensor_is_named_where_the_figures_were(screen, demo):
    with screen(demo, "unit", "bf1") as page:
        expect(page.locator(".grade")).to_have_count(1)
        page.button("Dead sensor").click()
        expect(page.button("×60")).to_have_attribute("aria-pressed", "true")
        expect(page.locator("#alerts")).to_have_text("?No reading from: Top pressure.")
        page.button("×1").click()
        expect(page.card("Health")).to_contain_text("Top pressure has no sample in the last 3 min.")
        expect(page.locator(".grade")).to_have_count(0)
        expect(page.locator(".trend .figure.old .label").first).to_have_text("Top pressure")
        expect(page.card("Charging advice").get_by_role("button", name="Modify")).to_have_count(0)
        page.button("中文").click()
        expect(page.card("炉况")).to_contain_text("顶压在最近 3 分钟内没有数据。")
        page.go()
        expect(page.card("bf1")).to_contain_text("以下参数没有读数：顶压。")


def test_a_hang_raises_an_alarm_that_is_acknowledged_and_clears(screen, demo):
    def upsets():
        listed = demo.get("/v1/alarms?unit=bf1").json()["alarms"]
        return [each for each in listed if each["alarm"] == "upset"]

    def run_until(check):
        demo.put("/v1/demo/speed", json={"speed": 600})
        eventually(check, 300)
        demo.put("/v1/demo/speed", json={"speed": 1})

    run_until(lambda: not demo.get("/v1/demo").json()["troubles"])
    demo.post("/v1/demo/troubles", json={"trouble": "hang"})
    run_until(upsets)
    with screen(demo, "unit", "bf1") as page:
        banner = page.locator("#banner")
        expect(page.locator(".grade.alarm, .grade.warning")).to_be_visible()
        expect(banner.locator(".waiting")).to_be_visible()
        assert page.evaluate("document.documentElement.scrollHeight") == 1080
        page.go("alarms")
        row = page.get_by_role("row").filter(has_text="bf1 · Upset")
        row.get_by_role("button", name="Acknowledge").click()
        expect(row).to_contain_text("Acknowledged by demo")
        run_until(lambda: upsets()[0]["cleared"])
        expect(page.card("Past alarms")).to_contain_text("bf1 · Upset")
        expect(banner).not_to_contain_text("Upset")
