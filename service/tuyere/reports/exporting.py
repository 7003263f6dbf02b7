"""A unit's stored history as the CSV files that `train` and `import` read back unchanged."""

from collections.abc import Iterator, Sequence
from itertools import chain
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np
import orjson

from tuyere.core.new_files import new_file
from tuyere.core.spreadsheets import write_rows
from tuyere.reports.sample_versions import QUALITY_WORDS, sample_versions
from tuyere.storage.record.entries import TAG, Entries
from tuyere.storage.unit_snapshot import UnitSnapshot
from tuyere_models.core.errors import InputError
from tuyere_models.core.times import iso, iso_each
from tuyere_models.data.events import Event, stuck_notes
from tuyere_models.data.heats import HEAT
from tuyere_models.data.matrices import MATRIX
from tuyere_models.files.columns import SIMULATED, TIME_NAMES, plain, text_cell
from tuyere_models.files.heats import SEPARATE
from tuyere_models.files.matrices import chute_of
from tuyere_models.plant.arc_furnace import ArcFurnace
from tuyere_models.plant.matrix import Matrix
from tuyere_models.plant.unit import Unit

Table: TypeAlias = Iterator[Sequence[Any]]  # its header, and then its rows

# Not tables, so that `train` and `import` skip them.
_CORRECTIONS, _EARLIER = "corrections.jsonl", "matrices_of_earlier_chutes.jsonl"
_NO_NUMBER = "No Data"


def export(stored: UnitSnapshot, unit: Unit, out: Path) -> dict[Path, int]:
    """Into a folder, or into `out` if that names a CSV file. Returns each file's rows."""
    matrix, heat = (next(stored.events(kind), None) for kind in (MATRIX, HEAT))
    sample = next(stored.samples(), None)
    firsts = [each.time for each in (matrix, heat) if each] + (
        [sample.time.item(0)] if sample else []
    )
    if not firsts:
        raise InputError(f"{stored.unit} has no sample, matrix or heat stored in that span")
    # Simulated data is marked in the files, since they may be used with another plant file.
    unmarked = unit.simulated and not (heat and SIMULATED in heat.body)
    mark: list[Sequence[Any]] = [(iso(min(firsts)), SIMULATED, 1.0, None)] if unmarked else []
    tables = {"samples": _samples(stored, mark)} if sample or mark else {}
    chute, own, earlier = chute_of(unit), list[Event](), list[Event]()
    for event in stored.events(MATRIX):
        (earlier if chute and not chute.fits(event.body) else own).append(event)
    if own:
        tables["matrices"] = _matrices(own)
    if heat:
        tables["heats"] = _heats(stored, unit)
    as_file = out.suffix.lower() == ".csv"
    if as_file and (len(tables) > 1 or earlier):
        named = [*tables, "matrices of an earlier chute"] if earlier else tables
        raise InputError(f"{' and '.join(named)} need a file each: let --out name a folder")
    with new_file(out) as draft:
        if as_file:
            return {out: _write(draft, next(iter(tables.values())), unit)}
        draft.mkdir()
        rows = {out / f"{n}.csv": _write(draft / f"{n}.csv", t, unit) for n, t in tables.items()}
        if earlier:
            lines = (orjson.dumps({"time": iso(e.time), "matrix": e.body}) + b"\n" for e in earlier)
            (draft / _EARLIER).write_bytes(b"".join(lines))
            rows[out / _EARLIER] = len(earlier)
        if corrected := _write_corrections(draft / _CORRECTIONS, stored):
            rows[out / _CORRECTIONS] = corrected
        return rows


def _samples(stored: UnitSnapshot, mark: list[Sequence[Any]]) -> Table:
    """A long table, in which a tag may have any name and its own times."""
    names = {tag: text_cell(name) for tag, name in stored.tag_names.items()}

    def rows(entries: Entries) -> Table:
        times, of_time = np.unique(entries.time, return_inverse=True)
        own, tags = entries.readings(), entries.column(TAG).tolist()
        values, qualities = own.value.astype(object), own.quality.tolist()
        values[np.isnan(own.value)] = _NO_NUMBER
        stamps = np.array(iso_each(times), object)[of_time].tolist()
        words = map(QUALITY_WORDS.get, qualities, qualities)
        return zip(stamps, map(names.get, tags), values.tolist(), words, strict=True)

    header = "time", "tag", "value", "quality"
    return chain([header], mark, chain.from_iterable(map(rows, stored.samples())))


def _matrices(events: list[Event]) -> Table:
    yield "time", *Matrix(**events[0].body).columns()
    for event in events:
        rows = {name: event.body[name] for name in events[0].body}
        yield iso(event.time), *Matrix(**rows).columns().values()


def _heats(stored: UnitSnapshot, unit: Unit) -> Table:
    names = list(dict.fromkeys(name for heat in stored.events(HEAT) for name in heat.body))
    mark = {SEPARATE: "yes"} if stuck_notes(stored.events(HEAT)) else {}
    names += mark
    taken = set(map(plain, names))
    time = next(name for name in (*unit.time_column, *TIME_NAMES) if plain(name) not in taken)
    yield [text_cell(name) for name in (ArcFurnace.of(unit).heat_column, time, *names)]
    for heat in stored.events(HEAT):
        cells = (
            heat.key,
            iso(heat.time),
            *(mark.get(name) or heat.body.get(name, "") for name in names),
        )
        yield [text_cell(cell) if isinstance(cell, str) else cell for cell in cells]


def _write_corrections(path: Path, stored: UnitSnapshot) -> int:
    """A line for each corrected matrix, heat or sample, with all its versions. Returns how many."""
    events = (
        {
            kind: versions[-1].event.key,
            "versions": [v.heading() | {"values": v.event.body} for v in versions],
        }
        for kind in (MATRIX, HEAT)
        for versions in stored.versions(kind)
        if len(versions) > 1
    )
    lines = 0
    with path.open("wb") as file:
        for line in chain(events, sample_versions(stored, only_corrected=True)):
            file.write(orjson.dumps(line, option=orjson.OPT_APPEND_NEWLINE))
            lines += 1
    if not lines:
        path.unlink()
    return lines


def _write(path: Path, table: Table, unit: Unit) -> int:
    with path.open("w", encoding="utf-8", newline="") as file:
        return write_rows(file, table, unit) - 1
