"""A task's scorecard: a card for each version that answered, and shadow against live."""

import math
from array import array
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from typing import Any, TypeAlias

import numpy as np

from tuyere.lifecycle.scorecard.figures import drift, model_figures, naive_figures
from tuyere.lifecycle.scorecard.scorer import Claim, Scorer, Target
from tuyere.lifecycle.scorecard.scorers import scorer_of
from tuyere.storage.ledger import Ledger
from tuyere.storage.models import LIVE, SHADOW, ModelStore, Slot
from tuyere.storage.unit_history import UnitHistory
from tuyere_models.core.times import iso
from tuyere_models.runtime.bundle import Manifest
from tuyere_models.scoring.entry import Entry

# By due time, subject and span. A mean over an hour is easier to hit than one over a minute, so
# versions with different steps have no row in common.
Settled: TypeAlias = dict[Target, dict[tuple[int, str | None, int], Claim]]

_MAX_INPUT_ROWS = 20_000  # a camera's frames are many more than a median needs


class Tally:
    """What one version said in one role."""

    def __init__(self, first: int) -> None:
        self.first = self.last = first
        self.answers = 0
        self.withheld: Counter[str] = Counter()
        self.inputs: dict[str, array[float]] = defaultdict(lambda: array("d"))
        self.claims: list[Claim] = []
        self._every = 1  # of so many entries, one gives its inputs

    def add(self, entry: Entry, scorer: Scorer) -> None:
        self.answers, self.last, basis = self.answers + 1, entry.at, entry.basis or {}
        if self.answers % self._every == 0:
            for name, value in basis.get("inputs", {}).items():
                self.inputs[name].append(value)
        if self.answers == self._every * _MAX_INPUT_ROWS:
            self._every *= 2
            for values in self.inputs.values():
                del values[::2]
        if reason := entry.answer["reason"]:
            self.withheld[reason["code"]] += 1
        else:
            self.claims += scorer.claims(entry, basis.get("naive"))

    def card(self, manifest: Manifest) -> dict[str, Any]:
        return {
            "method": manifest.method,
            "trained_on": manifest.trained_on,
            "first": iso(self.first),
            "last": iso(self.last),
            "answers": self.answers,
            "withheld": round(100 * self.withheld.total() / self.answers, 1),
            "reasons": dict(self.withheld.most_common()),
            "drift": [
                drift(each, np.array(self.inputs[each.name]))
                for each in manifest.inputs
                if each.name in self.inputs
            ],
        }


def task_scorecard(
    task: str, start: int, end: int, now: int, past: UnitHistory, ledger: Ledger, models: ModelStore
) -> dict[str, Any]:
    scorer = scorer_of(task)
    tallies: dict[tuple[str, str], Tally] = {}
    for role in (LIVE, SHADOW):
        for entry in ledger.each(Slot(past.name, task, role), start, end):
            if not entry.backfill:
                if (role, entry.version) not in tallies:
                    tallies[role, entry.version] = Tally(entry.at)
                tallies[role, entry.version].add(entry, scorer)
    if due := [claim for each in tallies.values() for claim in each.claims if claim.due <= now]:
        scorer.settle(due, past, ledger)
    manifests = models.manifests([version for _, version in tallies])
    live = _settled(c for (role, _), each in tallies.items() if role == LIVE for c in each.claims)
    cards: dict[str, list[dict[str, Any]]] = {LIVE: [], SHADOW: []}
    for (role, version), tally in sorted(tallies.items(), key=lambda item: -item[1].last):
        own = _settled(tally.claims)
        card = {"version": version, **tally.card(manifests[version])}
        card["scores"] = list(_scores(model=own))
        if role == SHADOW:
            card["against_live"] = list(_scores(shadow=own, live=live))
        cards[role].append(card)
    return {"naive": scorer.naive, **cards}


def _settled(claims: Iterable[Claim]) -> Settled:
    """Those with a truth and a naive answer. Of several about one thing, the last counts."""
    settled: Settled = defaultdict(dict)
    for claim in sorted(claims, key=lambda claim: (claim.order, claim.at)):
        if not math.isnan(claim.truth + claim.naive):
            settled[claim.target][claim.due, claim.subject, claim.span] = claim
    return settled


def _scores(**contenders: Settled) -> Iterator[dict[str, Any]]:
    """Each contender and the naive answer, on the rows that all of them answered."""
    first, *others = contenders.values()
    for target, claims in first.items():
        rows = sorted(
            (row for row in claims if all(row in each.get(target, ()) for each in others)),
            key=lambda row: row[0],
        )
        if rows:
            yield {
                "target": target.name,
                "signal": target.signal,
                "tolerance": target.tolerance,
                "rows": len(rows),
                **{
                    name: model_figures([each[target][row] for row in rows])
                    for name, each in contenders.items()
                },
                "naive": naive_figures([claims[row] for row in rows]),
            }
