"""Whether the furnace has run undisturbed since its advice was due. If not, the advice is void."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple, TypeAlias, TypeGuard

import numpy as np

from tuyere_models.core.arrays import Times
from tuyere_models.core.messages import Message, Name, sentences
from tuyere_models.core.times import MINUTE, iso
from tuyere_models.core.withheld import Withheld
from tuyere_models.data.history import History
from tuyere_models.runtime.task import Outcome
from tuyere_models.tasks.health.grades import LABELS, MILD, OFF_BLAST
from tuyere_models.tasks.health.task import Health

Grades: TypeAlias = Mapping[int, Outcome]  # the answers of a health model, by time

UPSET, STOPPED, RESTART, VOIDED = "upset", "off_blast", "restart", "voided"  # codes
_GRADE_EVERY = 5 * MINUTE  # the rule holds an upset's grade for three times as long
# With this probability of an upset, a network may call one in a minute that was not graded.
_MIN_SUSPICION = 0.02
_MAX_UNGRADED = 30 * MINUTE  # a hang can come and go in this time
# Readings that health refuses to grade, although nothing shows that they are false.
_UNEXPLAINED = ("unfamiliar", "unconfirmed_stop")


class Disturbance(NamedTuple):
    time: int
    is_stop: bool  # or a cut of blast; or else an upset
    signs: Sequence[Message] = ()


def grades_between(health: Health, history: History, start: int, end: int) -> dict[int, Outcome]:
    """Grades at both ends, every five minutes between, and every minute near a possible upset.

    Only those that are disturbed or warned of have reasons.
    """

    def graded(times: Times) -> dict[int, Outcome]:
        outcomes = health.answer_each(history, times, _holds_advice) if len(times) else []
        return dict(zip(times.tolist(), outcomes, strict=True))

    minutes = np.arange(start // MINUTE + 1, end // MINUTE + 1) * MINUTE
    regular = np.array(sorted({start, *minutes[minutes % _GRADE_EVERY == 0].tolist(), end}))
    grades = graded(regular)
    suspect = np.array([_is_suspect(each) for each in grades.values()])
    first_upset = min((time for time, each in grades.items() if is_disturbed(each)), default=end)
    between = minutes[(minutes < first_upset) & (minutes % _GRADE_EVERY > 0)]
    after = regular.searchsorted(between)
    return grades | graded(between[suspect[after] | suspect[after - 1]])


def is_disturbed(health: Outcome) -> TypeGuard[dict[str, Any]]:
    """Whether it shows an upset, a stop, or the cut of blast with which a stop begins."""
    if isinstance(health, Withheld):
        return False
    return bool(health["grade"] <= OFF_BLAST or health.get("blast_cut"))


def is_warned(health: Outcome) -> TypeGuard[dict[str, Any]]:
    """Whether an upset or a cut may be coming. Most such signs pass, so they void no advice."""
    if isinstance(health, Withheld):
        return False
    return bool(health.get("warning") or health.get("unconfirmed"))


def _holds_advice(health: Outcome) -> bool:
    return is_disturbed(health) or is_warned(health)


def warned_now(signs: Sequence[Message]) -> Withheld:
    wait = Message("An upset or a blast cut may be coming, so leave the matrix as it is for now.")
    return Withheld("warning", wait).adding(*signs)


def disturbed_now(grade: int, signs: Sequence[Message]) -> Withheld:
    if grade == OFF_BLAST:
        return Withheld.of(STOPPED, "The furnace is off blast.")
    if grade > OFF_BLAST:
        return Withheld.of(STOPPED, "The furnace is on reduced blast.").adding(*signs)
    state = Message("The furnace is at grade {}, {}.", grade, Name(LABELS[grade]))
    first = Message("Deal with that first.")
    return Withheld(UPSET, state).adding(*signs, first)


def first_disturbance(grades: Grades) -> Disturbance | None:
    for time, health in sorted(grades.items()):
        if is_disturbed(health):
            return Disturbance(time, health["grade"] >= OFF_BLAST, health.get("reasons", ()))
    return None


def voided(disturbance: Disturbance, expires: int) -> Withheld:
    time, is_stop, signs = disturbance
    if is_stop:
        cause = Message("The stop or cut of blast at {} made the advice void.", iso(time))
    else:
        cause = Message("The upset at {} made the advice void.", iso(time))
    then = [Message("The reasons at that time were: “{}”", sentences(*signs))] if signs else []
    return Withheld(VOIDED, cause).adding(*then, _next(expires))


def first_ungraded(grades: Grades, expires: int) -> Withheld | None:
    """Withholds the advice if health gave no grade for a time, which may have hidden an upset."""
    began = None
    for time, health in sorted(grades.items()):
        if not isinstance(health, Withheld):
            began = None
            continue
        began = began or time
        if health.code in _UNEXPLAINED or time - began >= _MAX_UNGRADED:
            unseen = Message("That was at {}, so an upset may have been missed.", iso(time))
            return Withheld("ungraded", health.message).adding(unseen, _next(expires))
    return None


def _is_suspect(health: Outcome) -> bool:
    if isinstance(health, Withheld) or _holds_advice(health):
        return True
    chances = (health["probabilities"][str(grade)] for grade in range(1, MILD + 1))
    return bool(sum(chances) >= _MIN_SUSPICION)


def _next(expires: int) -> Message:
    return Message("New advice is due at {}.", iso(expires))
