"""A task's predictions against the naive answer, and one model's against another's."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import reduce
from itertools import combinations
from typing import TypeAlias

import numpy as np

from tuyere.reports.replay.answers import Answers
from tuyere.reports.replay.chances import chances_table
from tuyere.reports.replay.findings import Findings, Replayed, Verdict
from tuyere.reports.replay.markup import Content, element, table
from tuyere.reports.replay.outcomes import Claims
from tuyere.reports.replay.words import figure, share
from tuyere_models.core.arrays import Floats
from tuyere_models.core.messages import Joined, Message, name_list, sentences
from tuyere_models.core.times import HOUR
from tuyere_models.runtime.estimates import COVERAGE
from tuyere_models.scoring import measures
from tuyere_models.scoring.chance import Gain, relative_gain
from tuyere_models.scoring.claims import Target

# Of predictions whose times ahead do not overlap. Fewer say nothing of another week.
_MIN_SEPARATE_ROWS = 30
_MAX_IN_FULL = 2  # a task with more targets is summed up by counting them
_NEGLIGIBLE = 0.01  # of the rival's error
_TOO_NARROW = COVERAGE - 0.1

Scored: TypeAlias = dict[Answers, Claims]  # of one target, on the same rows


def accuracy(replayed: Replayed, task: str) -> Findings:
    groups = list(_on_common_rows(replayed, task))
    if not groups:
        return Findings()
    findings, models = Findings(), replayed.tasks[task]
    for model in models:
        if own := {target: group[model] for target, group in groups if model in group}:
            findings.verdicts[model] = _summed_up(own)
    for first, second in combinations(models, 2):
        findings.compared += _compared(first, second, groups)
    findings.notes.append(Message("The naive answer is {}.", models[0].scorer.naive))
    if replayed.unit.has_heats and not models[0].manifest.step:
        last = Message(
            "A heat is scored by the last answer before its temperature was measured. Answers "
            "earlier in a heat know less."
        )
        findings.notes.append(last)
    signals = (replayed.unit.signal(target.signal) for target, _ in groups if target.is_scale)
    assays = dict.fromkeys(each.name for each in signals if each.sampled and not each.delay)
    if assays and models[0].manifest.step:
        prompt = Message(
            "The plant file states no delay for {}, so an imported assay counts as known at its "
            "own time. If the laboratory reports later, errors in service will be larger.",
            name_list(list(assays)),
        )
        findings.notes.append(prompt)
    findings.details.append(_table(replayed, groups, len(models) > 1))
    findings.details.append(chances_table(groups, len(models) > 1))
    return findings


def _on_common_rows(replayed: Replayed, task: str) -> Iterator[tuple[Target, Scored]]:
    """Models that have no row of a target in common, as with different steps, stand apart."""
    targets: dict[Target, Scored] = defaultdict(dict)
    for model in replayed.tasks[task]:
        for target, claims in model.claims.items():
            unseen = replayed.is_unseen(task, claims.at) & replayed.is_unseen(task, claims.time)
            if (rows := claims.is_settled & unseen).any():
                targets[target][model] = claims[rows]
    signals = [target.signal for target in targets]
    for target in sorted(targets, key=lambda target: signals.index(target.signal)):
        group = targets[target]
        if len(common := reduce(np.intersect1d, (each.row for each in group.values()))):
            yield target, {m: _in_order(c[np.isin(c.row, common)]) for m, c in group.items()}
        else:
            yield from ((target, {model: claims}) for model, claims in group.items())


def _in_order(claims: Claims) -> Claims:
    return claims[np.lexsort((claims.row, claims.time))]


def _misses(target: Target, claims: Claims, rival: Floats) -> Floats:
    """Shape (2, rows): the size of the model's errors, and of the rival's."""
    errors: Floats = np.abs(np.array([claims.value, rival]) - claims.truth)
    return errors if target.is_scale else np.sign(errors)  # a class is right or wrong


def _verdict(target: Target, claims: Claims, rival: Floats) -> Verdict:
    ahead = int(np.median(claims.time - claims.at))
    if len(np.unique(claims.time // ahead if ahead > 0 else claims.row)) < _MIN_SEPARATE_ROWS:
        return Verdict.TOO_FEW
    own, other = _misses(target, claims, rival)
    return _of_gain(Gain.over_time(claims.time, other - own), _NEGLIGIBLE * other.mean())


def _as_a_whole(own: dict[Target, Claims], verdicts: dict[Target, Verdict]) -> Verdict:
    judged = ((t, c) for t, c in own.items() if verdicts[t] != Verdict.TOO_FEW)
    errors = [np.vstack([c.at, _misses(t, c, c.naive)]) for t, c in judged]
    return _of_gain(relative_gain(errors), _NEGLIGIBLE)


def _of_gain(gain: Gain, least: float) -> Verdict:
    if not gain.is_known:
        return Verdict.TOO_FEW
    if not gain.is_clear(least):
        return Verdict.LEVEL
    return Verdict.BETTER if gain.mean > 0 else Verdict.WORSE


def _summed_up(own: dict[Target, Claims]) -> tuple[Verdict, list[str]]:
    verdicts = {target: _verdict(target, claims, claims.naive) for target, claims in own.items()}
    found = set(verdicts.values())
    if {Verdict.BETTER, Verdict.WORSE} <= found:
        verdict = Verdict.MIXED
    else:
        order = Verdict.WORSE, Verdict.BETTER, Verdict.LEVEL, Verdict.TOO_FEW
        verdict = next(each for each in order if each in found)
        # Among several predictions, one may well win or lose by chance.
        if verdict in order[:2] and len(own) > 1 and verdict != _as_a_whole(own, verdicts):
            verdict = Verdict.LEVEL
    if len(own) <= _MAX_IN_FULL:
        said: list[str] = [sentences(*_in_full(t, own[t], each)) for t, each in verdicts.items()]
    else:
        said = list(_counted(own, verdicts))
    for target, claims in own.items():
        inside = measures.covered(claims.low, claims.high, claims.truth)
        if len(inside) and inside.mean() < _TOO_NARROW and verdicts[target] != Verdict.TOO_FEW:
            narrow = Message(
                "{}: it was too sure of itself. Only {} of the outcomes fell in its 90 % range.",
                target.name,
                share(inside.mean()),
            )
            said.append(narrow)
    return verdict, said


def _in_full(target: Target, claims: Claims, verdict: Verdict) -> Iterator[Message]:
    if target.is_scale:
        model, naive = (_amount(each, claims.unit) for each in _errors(claims))
        yield Message(
            "{}: off by {} on average, and the naive answer by {}.", target.name, model, naive
        )
    else:
        model, naive = _hit_rates(target, claims)
        yield Message(
            "{}: right {} of the time, and the naive answer {}.", target.name, model, naive
        )
    own, other = _misses(target, claims, claims.naive).mean(axis=1)
    gain = 1 - own / (other or 1)
    yield {
        Verdict.BETTER: Message("That is {} less error, and more than chance.", share(gain)),
        Verdict.WORSE: Message("It lost to the naive answer, by more than chance."),
        Verdict.LEVEL: Message("The difference is slight, or could be chance."),
        Verdict.TOO_FEW: Message("The predictions that could be checked are too few to tell."),
    }[verdict]


def _amount(size: str, unit: str) -> str:
    return Message("{} percentage points", size) if unit == "%" else f"{size}\xa0{unit}".strip()


def _counted(own: dict[Target, Claims], verdicts: dict[Target, Verdict]) -> Iterator[str]:
    def having(verdict: Verdict) -> list[Target]:
        return [target for target, each in verdicts.items() if each == verdict]

    def named(some: Sequence[Target]) -> Message:
        return Joined("{}; {}", *(target.name for target in some))

    skill = measures.mean_skill(claims.skill for target, claims in own.items() if target.is_scale)
    if not np.isnan(skill):
        if skill >= 0:
            yield Message("On average its error was {} less than the naive answer's.", share(skill))
        else:
            yield Message(
                "On average its error was {} more than the naive answer's.", share(-skill)
            )
    if better := having(Verdict.BETTER):
        count = len(better)
        yield Message(
            "It was better by more than chance in {} of its {} predictions.", count, len(own)
        )
    if worse := having(Verdict.WORSE):
        yield Message("It lost to the naive answer in: {}.", named(worse))
    if level := having(Verdict.LEVEL):
        yield Message("It was not clearly better or worse in: {}.", named(level))
    if few := having(Verdict.TOO_FEW):
        yield Message("Too few predictions could be checked of: {}.", named(few))


def _compared(
    first: Answers, second: Answers, groups: Sequence[tuple[Target, Scored]]
) -> Iterator[str]:
    verdicts = {
        target: _verdict(target, group[first], group[second].value)
        for target, group in groups
        if first in group and second in group
    }
    labels = first.label, second.label
    if not verdicts:
        yield Message("{} and {} have no predictions in common, so each is scored alone.", *labels)
    elif set(verdicts.values()) == {Verdict.TOO_FEW}:
        yield Message("{} and {} have too few predictions in common to be compared.", *labels)
    elif not {Verdict.BETTER, Verdict.WORSE} & set(verdicts.values()):
        yield Message("Neither {} nor {} is clearly the better.", *labels)
    for verdict, pair in (Verdict.BETTER, labels), (Verdict.WORSE, labels[::-1]):
        if won := [target.name for target, each in verdicts.items() if each == verdict]:
            yield Message("{} beat {} by more than chance in: {}.", *pair, Joined("{}; {}", *won))


def _errors(claims: Claims) -> list[str]:
    both = [measures.mean_error(each, claims.truth) for each in (claims.value, claims.naive)]
    return [figure(each, like=min(both) or max(both)) for each in both]


def _hit_rates(target: Target, claims: Claims) -> list[str]:
    hits = (measures.hits(v, claims.truth, target.tolerance) for v in (claims.value, claims.naive))
    return [share(each.mean()) for each in hits]


def _table(replayed: Replayed, groups: Sequence[tuple[Target, Scored]], named: bool) -> Content:
    def beside(title: str) -> Content:
        return title, element("small", Message("Tuyere / naive"))

    headings = [
        Message("Prediction"),
        *[Message("Model")] * named,
        Message("Times checked"),
        beside(Message("Mean error")),
        beside(Message("Close enough")),
        Message("In its 90 % range"),
        Message("Verdict"),
        Message("Worst miss"),
    ]
    rows = [
        [target.name, *[model.label] * named, *_cells(replayed, target, claims)]
        for target, group in groups
        for model, claims in group.items()
    ]
    return table(headings, rows, "scores")


def _cells(replayed: Replayed, target: Target, claims: Claims) -> Iterator[Content]:
    def pair(both: Sequence[str], unit: str = "") -> Content:
        return element("span.pair", element("b", both[0]), f" / {both[1]} {unit}")

    inside = measures.covered(claims.low, claims.high, claims.truth)
    near = Message("within ±{} {}", f"{target.tolerance:g}", claims.unit)
    yield f"{len(claims.time):,}"
    yield pair(_errors(claims), claims.unit) if target.is_scale else None
    yield pair(_hit_rates(target, claims)), element("small", near) if target.is_scale else None
    yield share(inside.mean()) if len(inside) else None
    yield _verdict(target, claims, claims.naive).badge
    row = int(np.abs(claims.value - claims.truth).argmax())
    value, truth, due = claims.value[row], claims.truth[row], claims.time.item(row)
    like = max(abs(value), abs(truth))
    miss = Message("Said {}, was {}", figure(value, like), figure(truth, like))
    link = replayed.link(due, around=max(3 * (due - claims.at.item(row)), 12 * HOUR))
    yield (link, element("small", miss)) if target.is_scale else None
