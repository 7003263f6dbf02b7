from tests.changes import CHANGED, END, PLANT, SAID, batch
from tests.plants import T0
from tests.replays import Site
from tests.reports import entry, model, shown, written
from tuyere.reports.replay import Report
from tuyere_models.core.times import HOUR


def test_the_report_gives_the_routes_figures_with_the_replayed_grades(tmp_path):
    site = Site(tmp_path, PLANT)
    site.imported(batch())
    report, health = Report(site.past, T0, END), model("health")
    for at in range(T0, END, HOUR):
        result = {"grade": 3 if CHANGED < at < CHANGED + 40 * HOUR else 8, "label": "good"}
        report.add(health, entry(at, result, 8))
    report.write(file := tmp_path / "report.html")
    said = shown(file, "matrices")
    figure = site.api.get("/matrices/effects").json()["effects"][0]["figures"]["eta_co"]
    cell = "+{change:.2f} {before:.2f} → {after:.2f} Beyond ±{wander:.2f} |".format(**figure)
    assert SAID in said and cell in said
    assert "time at grades 1–4 +100.0 points" in said and "The replayed grades" in said
    assert "超出日常波动" in shown(file, "matrices", hidden="en")


def test_a_furnace_without_changes_has_no_such_section(site, tmp_path):
    assert 'id="matrices"' not in written(site, tmp_path).read_text("utf-8")
