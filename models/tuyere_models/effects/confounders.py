"""What may explain a difference, other than the change of matrix."""

from collections.abc import Iterator
from typing import Literal, NamedTuple, TypeAlias

import numpy as np

from tuyere_models.core.arrays import Floats
from tuyere_models.core.messages import Joined, Message
from tuyere_models.core.times import HOUR, MINUTE, duration
from tuyere_models.effects.comparison import MAX_BLAST_SHIFT, Comparison
from tuyere_models.effects.measures import MEASURES
from tuyere_models.effects.wander import COMPARED, SETTLING, mean_of

_MIN_RECORDED = 0.75  # of the hours on blast
_EARLIER = 6 * COMPARED  # hours that show whether the day before a change was itself unusual

ConfounderCode: TypeAlias = Literal[
    "unfinished",
    "next_change",
    "previous_change",
    "stop",
    "cut",
    "blast",
    "blast_unknown",
    "missing_data",
    "came_back",
    "frequent_changes",
]


class Confounder(NamedTuple):
    code: ConfounderCode
    message: Message


def confounders(compared: Comparison) -> list[Confounder]:
    return [
        each for find in (_timing, _blast, _gaps, _returns, _crowding) for each in find(compared)
    ]


def _timing(compared: Comparison) -> Iterator[Confounder]:
    spans, own = compared.spans, compared.changes[compared.which]
    following = compared.changes[compared.which + 1 :]
    finished = spans.after.start + COMPARED
    if following and following[0] < finished:
        gap = _about(following[0] - own)
        yield Confounder("next_change", Message("The next change came {} later.", gap))
    elif len(compared.hours) < finished:
        left = _about(finished - len(compared.hours))
        yield Confounder("unfinished", Message("Not finished: it needs {} more.", left))
    if spans.together:
        gap = _about(own - compared.changes[compared.which - spans.together])
        said = Message("The figures include what was changed in the {} before.", gap)
        yield Confounder("previous_change", said)
    elif len(spans.before) < COMPARED:
        gap = _about(own - compared.changes[compared.which - 1])
        yield Confounder("previous_change", Message("The last change was only {} before.", gap))


def _blast(compared: Comparison) -> Iterator[Confounder]:
    spans, hours = compared.spans, compared.hours
    if hours.stopped[spans.before.start - SETTLING : spans.after.stop].any():
        yield Confounder("stop", Message("The furnace was stopped, or starting up."))
    first, last = hours.time(spans.before.start), hours.time(spans.after.stop)
    cuts = [cut.start for cut in hours.cuts if cut.kind == "cut" and first < cut.end]
    if cuts := [start for start in cuts if start < last]:
        earlier = sum(start < compared.time for start in cuts)
        said = Message("Blast cuts: {} before and {} after.", earlier, len(cuts) - earlier)
        yield Confounder("cut", said)
    if abs(shift := compared.blast_shift) > MAX_BLAST_SHIFT:
        size = f"{100 * abs(shift):.1f}"
        if shift > 0:
            yield Confounder("blast", Message("The blast was {} % higher afterwards.", size))
        else:
            yield Confounder("blast", Message("The blast was {} % lower afterwards.", size))
    elif shift != shift and _is_compared(compared, "pressure_drop"):
        said = Message("The blast volume is not known, so the pressure drop is as measured.")
        yield Confounder("blast_unknown", said)


def _is_compared(compared: Comparison, name: str) -> bool:
    means = compared.hours.means[name]
    return not any(np.isnan(mean_of(means[side])) for side in compared.sides)


def _gaps(compared: Comparison) -> Iterator[Confounder]:
    def has_gaps(values: Floats) -> bool:
        lost = np.isnan(values) & ~compared.hours.left_out
        return any(
            lost[side].sum() > (1 - _MIN_RECORDED) * len(lost[side]) for side in compared.sides
        )

    if lacking := [MEASURES[name].label for name, own in compared.values.items() if has_gaps(own)]:
        said = Message("Records are missing or bad: {}.", Joined("{}, {}", *lacking))
        yield Confounder("missing_data", said)


def _returns(compared: Comparison) -> Iterator[Confounder]:
    """Operators change the matrix in answer to trouble, which also passes by itself."""
    end, first = compared.spans.before.start, compared.which - compared.spans.together
    previous = compared.changes[:first]
    start = max([end - _EARLIER, *(int(each) + SETTLING for each in previous[-1:])])
    if end - start < COMPARED:
        return
    returned = []
    for name, (before, after, _, _, verdict) in compared.figures.items():
        if verdict == "beyond" and before is not None and after is not None:
            earlier = mean_of(compared.values[name][start:end])
            if abs(after - earlier) < abs(before - earlier):
                returned.append(MEASURES[name].label)
    if returned:
        said = Message(
            "The day before was itself unusual, so this may have come back anyway: {}.",
            Joined("{}, {}", *returned),
        )
        yield Confounder("came_back", said)


def _crowding(compared: Comparison) -> Iterator[Confounder]:
    if any(
        each.verdict and compared.usual[name].is_mixed for name, each in compared.figures.items()
    ):
        said = Message("Changes were so frequent that the usual wander includes others.")
        yield Confounder("frequent_changes", said)


def _about(hours: float) -> Message:
    return duration(round(hours) * HOUR if hours >= 1 else max(round(60 * hours), 1) * MINUTE)
