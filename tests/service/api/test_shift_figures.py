"""The shift report's figures and gaps, and its times when the clocks change."""

import numpy as np
import pytest

from tests import plants
from tests.plants import T0, ms
from tuyere_models.core.times import HOUR, MINUTE, SECOND, iso, iso_each

BERLIN = '[units.bf2]\nkind = "blast_furnace"\ntimezone = "Europe/Berlin"\n'


def test_the_report_s_gas_figures_are_those_of_the_samples(worker):
    api = worker(BERLIN + 'signals.h2.delay = "2min"\n')
    time = T0 + 10 * SECOND * np.arange(720)
    gases = np.random.default_rng(0).normal([[23], [20], [3]], 0.4, (3, len(time))).round(4)
    gases[:, 100:133] /= 20  # the analyser draws air
    gases[:, 300:400] *= 0.8  # lean gas
    gases[0, 500:503] = -9999
    values = dict(zip(("co", "co2", "h2"), gases.tolist(), strict=True))
    api.post("/bf2/samples", json={"time": iso_each(time), "values": values}).raise_for_status()
    span = {"from": iso(T0), "to": iso(T0 + 2 * HOUR)}
    rows = api.get("/bf2/reports/shift", params=span).json()["signals"]
    assert {row["signal"] for row in rows} == {*values, "eta_co"}
    for row in rows:
        shown = api.get("/bf2/samples", params=span | {"signal": row["signal"]}).json()["values"]
        good = np.array([each for each in shown[row["signal"]] if each is not None])
        figures = [row[name] for name in ("mean", "sd", "min", "max")]
        assert figures == pytest.approx([good.mean(), good.std(), good.min(), good.max()], 1e-4)
        assert len(good) > 580


def test_a_set_point_counts_for_as_long_as_it_stood(api):
    body = {"time": [iso(T0 - HOUR), iso(T0 + 6 * HOUR)], "values": {"O2 set": [2, 4]}}
    api.post("/bf1/samples", json=body).raise_for_status()
    [row] = api.get("/bf1/reports/shift", params={"at": iso(T0)}).json()["signals"]
    assert [row[name] for name in ("mean", "min", "max", "count")] == [2.5, 2, 4, 480]


def test_an_arc_furnace_s_report_has_a_gap_where_its_heats_stopped(api):
    api.post("/eaf1/heats", json=plants.heats(20).drop(range(10, 14)).to_dict("records"))

    def gaps(hour):
        report = api.get("/eaf1/reports/shift", params={"at": iso(T0 + hour * HOUR)}).json()
        return [(gap["from"], gap["minutes"], gap["signals"]) for gap in report["gaps"]]

    assert gaps(0) == []
    assert gaps(8) == [(iso(T0 + 9 * HOUR), 300, ["heats"])]
    assert gaps(24) == [(iso(T0 + 24 * HOUR), 480, ["heats"])]


def test_the_clocks_changes_refuse_only_a_time_that_two_shifts_have(worker):
    api = worker(BERLIN + 'shifts = ["02:30", "14:00"]\n')

    def span(at):
        report = api.get("/bf2/reports/shift", params={"at": at}).json()
        return report.get("detail") or (report["from"], report["to"])

    before = "2023-10-28T12:00:00Z", "2023-10-29T00:30:00Z"
    after = "2023-10-29T00:30:00Z", "2023-10-29T13:00:00Z"
    assert [span(f"2023-10-29T02:10+0{n}:00") for n in (2, 1)] == [before, after]
    assert "add the offset" in span("2023-10-29T02:10")
    assert span("2023-10-29T02:40") == span("2023-10-29T02:30") == after
    assert span("2024-03-31T02:10")[1] == span("2024-03-31T02:30")[0] == "2024-03-31T01:30:00Z"


def test_the_sheet_and_its_name_tell_the_two_hours_apart(worker):
    api = worker(BERLIN)
    first = ms("2023-10-29T02:15+02:00")
    times = [iso(first + n * HOUR) for n in range(3)]
    api.post("/bf2/samples", json={"time": times, "values": {"si": [0.4, 0.5, 0.6]}})

    def sheet(start):
        span = {"from": iso(start), "to": iso(first + 125 * MINUTE), "format": "csv"}
        return api.get("/bf2/reports/shift", params=span)

    for row in ("02:15:00+02:00,0.4", "02:15:00+01:00,0.5", "03:15:00,0.6"):
        assert f"2023-10-29 {row}" in sheet(first).text
    names = [sheet(first + n * HOUR).headers["content-disposition"][-16:] for n in range(2)]
    assert names == ["-0215%2B0200.csv", "-0215%2B0100.csv"]
