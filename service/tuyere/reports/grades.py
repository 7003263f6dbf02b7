"""The health grade over time, as it was given at the time."""

from collections.abc import Iterable
from dataclasses import dataclass
from itertools import pairwise

from tuyere.app import Service
from tuyere.storage.ledger import TOO_LATE
from tuyere.storage.models import Slot
from tuyere_models.core.times import HOUR, MINUTE

_LONGEST_STEP = HOUR  # of a health model


@dataclass
class Spell:
    start: int
    end: int
    grade: int | None
    withheld: str | None  # the reason's code

    def goes_on_as(self, later: "Spell") -> bool:
        return (self.end, self.grade, self.withheld) == (later.start, later.grade, later.withheld)


def spells(service: Service, unit: str, start: int, end: int) -> list[Spell]:
    """An entry stands until the next, but not for long: a time without entries has no spell."""
    said = [
        (e.at, e.version, (e.answer["result"] or {}).get("grade"), e.answer["reason"])
        for e in service.ledger.each(Slot(unit, "health"), start - _LONGEST_STEP, end)
    ]
    manifests = service.models.manifests({version for _, version, _, _ in said})
    found: list[Spell] = []
    for (at, version, grade, reason), (following, *_) in pairwise([*said, (end, "", None, None)]):
        stands = max(manifests[version].step or 0, TOO_LATE)
        spell = Spell(max(at, start), min(following, at + stands), grade, reason and reason["code"])
        if spell.start >= spell.end:
            continue
        if found and found[-1].goes_on_as(spell):
            found[-1].end = spell.end
        else:
            found.append(spell)
    return found


def minutes_of(some: Iterable[Spell]) -> float:
    return round(sum(spell.end - spell.start for spell in some) / MINUTE, 1)
