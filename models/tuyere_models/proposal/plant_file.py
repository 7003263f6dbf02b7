"""Puts a unit's proposed entry together, and tries it on the exports."""

import textwrap
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from tuyere_models.core.errors import InputError, quoted
from tuyere_models.core.progress import Progress, quietly
from tuyere_models.data.history import read_history
from tuyere_models.files.source import Reading, Source
from tuyere_models.plant.file import parse_plant
from tuyere_models.plant.unit import Unit
from tuyere_models.proposal.chute import chute_lines
from tuyere_models.proposal.entries import period_lines, signal_lines
from tuyere_models.proposal.exports import Exports, read_as_training_does, read_exports
from tuyere_models.proposal.formats import Formats
from tuyere_models.proposal.heats import HeatTable
from tuyere_models.proposal.lexicon import Lexicon
from tuyere_models.proposal.lines import Line, comment, toml_key
from tuyere_models.proposal.signals import choose_signals
from tuyere_models.tasks import requirements_of, tasks_of

_MAX_LISTED = 60


@dataclass(frozen=True)
class Proposal:
    text: str  # the unit's tables in the plant file
    lacks: Mapping[str, list[str] | None]  # by task; None if it does not say what it requires
    notes: Sequence[str] = ()
    unsure: Sequence[str] = ()  # the signals whose candidates stay behind a #

    @property
    def ready(self) -> list[str]:
        """The tasks that lack nothing."""
        return [task for task, lacks in self.lacks.items() if lacks == []]


def blank_unit(name: str, kind: str, timezone: str) -> Unit:
    """Refuses a wrong name, kind or time zone, as the plant file would."""
    return parse_plant("\n".join(_heading(name, kind, timezone))).unit(name)


def propose(
    sources: Sequence[Source],
    name: str,
    blank: Unit,
    progress: Progress = quietly,
    assumed: Mapping[str, str] = {},
) -> Proposal:
    """`assumed` gives the reason for the `kind` or `timezone`, if the user has not given it."""
    lexicon = Lexicon.of(type(blank))

    def read(keys: dict[str, Any]) -> Exports:
        # Not of its kind, whose built-in signals would be taken by their names.
        unit = Unit.model_validate({"kind": blank.kind, "timezone": blank.timezone} | keys)
        return read_exports(sources, unit, Reading(progress=progress))

    formats = Formats(read, lexicon)
    if blank.has_heats:
        formats.prefer_named_time()
    exports, keys = formats.exports, formats.lines()
    if sources and not exports.times:
        raise InputError(f"{', '.join(s.name for s in sources)}: no column has a good number")
    choices = choose_signals(exports.columns, type(blank), lexicon, name)
    open_size = formats.tags_of_open_size()
    for choice in choices.values():
        if any(c.tag in open_size for option in choice.credible for c in option.source.columns):
            choice.doubts.append("the unit depends on `decimal`, and is for a decimal comma")
    lines = _heading(name, blank.kind, blank.timezone, assumed)
    lines += [*map(str, keys), *_time_notes(exports)]
    lines += map(str, period_lines(choices, blank))
    entries = list(signal_lines(choices, exports.columns))
    of_heats: list[str] = []
    if blank.has_heats:
        table = HeatTable(exports, choices, lexicon)
        lines += table.lines()
        of_heats = table.header
        entries = [*map(str, table.entries()), *entries]
    if blank.has_matrices:
        lines += chute_lines(exports.matrices, name)
    if entries:
        lines += ["", f"[units.{toml_key(name)}.signals]", *entries]
    unit = parse_plant("\n".join(lines)).unit(name)
    unread = dict.fromkeys(each.written for each in exports.columns if each.tag not in unit.tags)
    if unused := [written for written in unread if written not in of_heats]:
        lines += ["", *_listed(unused)]
        lines += (
            [] if of_heats else [comment('A line NAME = { tag = "COLUMN" } makes one an input.')]
        )
    open_keys = {line.key for line in keys if not line.is_sure}
    tried = {key: value for key, value in formats.tried.items() if key in open_keys}
    reading = Reading(progress=progress)
    lacks = _lacks(sources, unit, tried, reading)
    unsure = [signal for signal, each in choices.items() if each.credible and not each.is_sure]
    return Proposal("\n".join(lines) + "\n", lacks, reading.notes, unsure)


def _heading(name: str, kind: str, timezone: str, assumed: Mapping[str, str] = {}) -> list[str]:
    given = {"kind": kind, "timezone": timezone}
    lines = (Line(key, value, assumed.get(key, "as given")) for key, value in given.items())
    return [f"[units.{toml_key(name)}]", *map(str, lines)]


def _time_notes(exports: Exports) -> Iterator[str]:
    if exports.layouts and not any(each.time_columns for each in exports.layouts):
        yield comment("The rows have no times, so they count as consecutive.")


def _listed(names: list[str]) -> Iterator[str]:
    more = f" and {len(names) - _MAX_LISTED:,} more" if len(names) > _MAX_LISTED else ""
    text = f"Not used: {', '.join(map(quoted, names[:_MAX_LISTED]))}{more}."
    yield from map(comment, textwrap.wrap(text, 98, break_on_hyphens=False))


def _lacks(
    sources: Sequence[Source], unit: Unit, tried: dict[str, Any], reading: Reading
) -> dict[str, list[str] | None]:
    """What each task lacks. `tried` are the values of the keys that the user has yet to choose."""
    unit = unit.model_validate(unit.model_dump(exclude_defaults=True) | tried)
    undecided = [f"one of the `{key}` lines, without its #" for key in tried]
    try:
        batch = read_as_training_does(sources, unit, reading)
    except InputError as error:
        return {task: [f"files that can be read: {error}"] for task in tasks_of(unit.kind)}
    history = read_history(batch.samples, unit)
    lacks: dict[str, list[str] | None] = {}
    for task in tasks_of(unit.kind):
        stated = requirements_of(task)
        lacks[task] = [*undecided, *stated.lacks(unit, history, batch.events)] if stated else None
    return lacks
