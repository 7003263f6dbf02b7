"""One table, written in random forms, gives the same values or a refusal that names the cause."""

import csv
import gzip
import io
import random
from collections import defaultdict
from datetime import datetime, timedelta
from zoneinfo import ZoneInfo

import pytest

from tests.plants import read, unit
from tuyere_models.core.errors import InputError
from tuyere_models.core.times import milliseconds
from tuyere_models.data.history import read_history
from tuyere_models.files import repeats, tables
from tuyere_models.files.batches import read_batches
from tuyere_models.files.source import Reading, Source

ZONE = "Asia/Kolkata"
TAGS = {"top_pressure": "PI-12", "blast_pressure": "热风压力"}
UNIT = unit(
    'quality = "opc_da"\n' + "".join(f'signals.{s}.tag = "{tag}"\n' for s, tag in TAGS.items()),
    zone=ZONE,
)
# Date, time, tag, value, status; and a good and a bad status.
LANGUAGES = [
    ("Date", "Time", "Series", "Value", "Sts", "", "E"),
    ("Date", "Timestamp", "TagName", "RealValue", "Quality", "192", "24"),
    ("Datum", "Uhrzeit", "Kanal", "Wert", "Qualität", "192 (Gut)", "0 (Schlecht)"),
    ("Fecha", "Hora", "Punto", "Valor", "Estado", "Buena", "Mala"),
    ("日期", "时间", "位号", "数值", "质量", "好", "坏"),
    ("Päivä", "Kello", "Positio", "Value", "Tila", "Good", "Bad"),
]
DAYS = ["%Y-%m-%d", "%Y/%m/%d", "%d.%m.%Y", "%d/%m/%Y", "%m/%d/%y", "%d %b %Y", "%Y年%m月%d日"]
CLOCKS = ["%H:%M", "%H:%M:%S", "%I:%M %p", "%H:%M:%S.000"]


def measurements(rng):
    """Rows of a local time, and for each tag a value and whether it is good. Times may repeat."""
    start = datetime(2023, rng.randint(1, 12), rng.randint(1, 28), rng.randint(7, 21))
    step = timedelta(minutes=rng.choice([20, 60, 120]))
    times = [start + step * n for n in range(rng.randint(4, 40))]
    times = sorted(times + rng.sample(times, rng.choice([0, 2])))
    return [
        (at, [(rng.randint(1500, 2900) / 10, not n or rng.random() > 0.1) for _ in TAGS])
        for n, at in enumerate(times)
    ]


def time_cells(rng, times):
    """For each time, one cell or two."""
    day, clock = rng.choice(DAYS), rng.choice(CLOCKS)
    form = rng.choice(["plain", "plain", "production day", "once", "unix", "offset"])
    aware = [at.replace(tzinfo=ZoneInfo(ZONE)) for at in times]
    if form == "unix":
        scale = rng.choice([1, 10**3, 10**9])
        return form, [[int(at.timestamp()) * scale] for at in aware]
    if form == "offset":
        return form, [[at.isoformat()] for at in aware]
    begins = timedelta(hours=rng.choice([0.1, 6]) * (form == "production day"))
    days = [f"{at - begins:{day}}" for at in times]
    if form == "once":
        days = [text if days.index(text) == n else "" for n, text in enumerate(days)]
    cells = [[text, f"{at:{clock}}"] for text, at in zip(days, times, strict=True)]
    return form, cells if rng.random() < 0.5 else [[" ".join(each).strip()] for each in cells]


def written(rng, rows):
    date, time, tag, value, status, good, bad = rng.choice(LANGUAGES)
    form, times = time_cells(rng, [at for at, _ in rows])
    head, mark, measure = [date, time][-len(times[0]) :], rng.choice(".,"), rng.random() < 0.2

    def cells(number, is_good):
        text = f"{number / 100:.3f} bar" if measure else f"{number}"
        return [text.replace(".", mark), good if is_good else bad]

    series = [[cells(*values[n]) for _, values in rows] for n in range(len(TAGS))]
    names, layout = list(TAGS.values()), rng.choice(["wide", "own times", "long", "groups"])
    if layout == "long":
        header = [[tag, *head, value, status]]
        body = [
            [name, *at, *own]
            for name, column in zip(names, series, strict=True)
            for at, own in zip(times, column, strict=True)
        ]
    else:
        again = layout == "own times"
        header = [[*head, names[0], f"{status} 1", *head * again, names[1], f"{status} 2"]]
        if layout == "groups":
            header = [
                [""] * len(head) + [names[0], "", names[1], ""],
                [*head, *[value, status] * 2],
            ]
        body = [[*at, *a, *at * again, *b] for at, a, b in zip(times, *series, strict=True)]
    if form != "once" and rng.random() < 0.3:
        body.reverse()
    elif form in ("plain", "unix") and rng.random() < 0.3:
        rng.shuffle(body)
    title = rng.choice([[], [["Furnace 2"], []], [["Exported", "2024-01-20 09:00"], []]])
    quoting = rng.choice([csv.QUOTE_MINIMAL, csv.QUOTE_ALL])
    writer = csv.writer(text := io.StringIO(), delimiter=rng.choice(",;\t|"), quoting=quoting)
    writer.writerows([*title, *header, *body])
    return text.getvalue()


@pytest.mark.parametrize("seed", range(4))
def test_a_table_in_any_form_gives_its_values_or_a_refusal_with_the_cause(monkeypatch, seed):
    rng, refused = random.Random(seed), 0
    for _ in range(60):
        rows = measurements(rng)
        text = written(rng, rows)
        content = rng.choice([bytes, gzip.compress])(text.encode(rng.choice(["utf-8", "utf-16"])))
        monkeypatch.setattr(tables, "CHUNK_CELLS", rng.choice([1, 50, 10_000]))
        try:
            history = read_history(read(content, UNIT, Reading(whole=True)).samples, UNIT)
        except InputError as error:
            assert "more than one way" in str(error) or "`decimal" in str(error), text
            refused += 1
            continue
        for n, signal in enumerate(TAGS):
            good = defaultdict(list)
            for at, values in rows:
                if values[n][1]:
                    good[milliseconds(at.replace(tzinfo=ZoneInfo(ZONE)))].append(values[n][0])
            pairs = zip(history[signal].time.tolist(), history[signal].value.tolist(), strict=True)
            means = {at: sum(each) / len(each) for at, each in good.items()}
            assert {at: v for at, v in pairs if v == v} == pytest.approx(means), text
    assert refused < 20


def test_every_batch_of_a_file_gives_a_time_the_same_mean_and_a_later_file_corrects(monkeypatch):
    monkeypatch.setattr(tables, "CHUNK_CELLS", 4)
    monkeypatch.setattr(repeats, "_MAX_BYTES_IN_MEMORY", 1)
    rows = [("08", 0.3), ("08", 0.3), ("09", 0.4), ("10", 0.4), ("08", 0.6), ("11", 0.4)]
    first = "time,si\n" + "".join(f"2024-01-31 {hour}:00,{si}\n" for hour, si in rows)
    texts = first, "time,si\n2024-01-31 08:00,0.5"
    batches = read_batches([Source.of_bytes("f", t.encode()) for t in texts], unit(), Reading())
    eight = milliseconds(datetime(2024, 1, 31, 8))
    given = [v for b in batches for v in b.samples["si"].value[b.samples["si"].time == eight]]
    assert given == pytest.approx([0.4, 0.4, 0.5])
