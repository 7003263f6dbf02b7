"""Whether a candidate is clearly better or worse than the live model, on the same questions."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any, Literal, TypeAlias

import numpy as np

from tuyere_models.core.arrays import Floats, Times
from tuyere_models.core.messages import Message
from tuyere_models.core.times import DAY, HOUR
from tuyere_models.data.cuts import Cut
from tuyere_models.scoring.alarms import AlarmScore, is_calm, score_alarms, within
from tuyere_models.scoring.answers import Answer
from tuyere_models.scoring.chance import Gain, is_lopsided, relative_gain
from tuyere_models.scoring.claims import Claim, Target
from tuyere_models.scoring.measures import percent, six_digits

Verdict: TypeAlias = Literal["better", "level", "worse"]
Pair: TypeAlias = tuple[Answer, Answer]  # the candidate's and the live model's; in time order

# Smaller differences are not worth an engineer's signature, however certain they are.
MIN_ERROR_GAP = 0.05  # of the live model's error
MIN_WITHHELD_GAP = 0.10  # of the questions
MIN_ALARM_RATIO = 1.5
MUTE = 0.2  # of the other model's alarms
# False alarms that operators bear. Within these, a model may trade some for warnings.
BEARABLE_A_DAY, BEARABLE_SHARE = 1.0, 0.05


@dataclass(frozen=True)
class Finding:
    verdict: Verdict
    message: Message


def paired(candidate: Sequence[Answer], live: Sequence[Answer]) -> list[Pair]:
    """The questions that both were asked, and that at least one answered."""
    others = {(each.at, each.subject): each for each in live}
    pairs = ((each, others.get((each.at, each.subject))) for each in candidate)
    return [(own, its) for own, its in pairs if its and not (own.is_withheld and its.is_withheld)]


def _verdict(gain: Gain, least: float) -> Verdict:
    if not gain.is_clear(least):
        return "level"
    return "better" if gain.mean > 0 else "worse"


def errors_of(pairs: Sequence[Pair]) -> dict[Target, Floats]:
    """Shape (4, rows): the time, and the errors of the candidate, the live model and the naive.

    A withheld row has the naive answer's error. For the candidate it has the live model's if that
    is greater, so that it cannot win by withholding the hard rows.
    """
    rows = defaultdict(list)
    for own, its in pairs:
        mine, theirs = _known(own), _known(its)
        for key, claim in (mine | theirs).items():
            if (key in mine or own.is_withheld) and (key in theirs or its.is_withheld):
                naive = claim.naive_error
                live = theirs[key].error if key in theirs else naive
                candidate = mine[key].error if key in mine else max(naive, live)
                rows[claim.target].append((own.at, candidate, live, naive))
    return {target: np.array(each, float).T for target, each in rows.items()}


def _known(answer: Answer) -> dict[tuple[Target, int], Claim]:
    return {(each.target, each.span): each for each in answer.claims if each.is_settled}


def error_table(errors: dict[Target, Floats]) -> Iterator[dict[str, Any]]:
    """For each target the MAE, or for a class the % of rows that were wrong."""
    for target, rows in errors.items():
        means = rows[1:].mean(axis=1) * (1 if target.is_scale else 100)
        yield {
            "target": target.name,
            "measure": "mae" if target.is_scale else "wrong",
            "rows": rows.shape[1],
            **dict(zip(("candidate", "live", "naive"), map(six_digits, means), strict=True)),
        }


def on_errors(errors: dict[Target, Floats]) -> Iterator[Finding]:
    gain = relative_gain([rows[:3] for rows in errors.values()])
    if gain.is_known:
        size, chance = f"{100 * abs(gain.mean):.0f}", f"{100 * gain.margin:.0f}"
        if gain.is_unbounded:
            said = Message("It made errors, and the live version made none.")
        elif gain.mean < 0:
            said = Message("Its errors are {} % larger; chance could explain {} %.", size, chance)
        else:
            said = Message("Its errors are {} % smaller; chance could explain {} %.", size, chance)
        yield Finding(_verdict(gain, MIN_ERROR_GAP), said)


def on_withholding(pairs: Sequence[Pair]) -> Iterator[Finding]:
    """Nothing unless they differ clearly, since answering as often shows no more than that."""
    own, its = (np.array([pair[n].is_withheld for pair in pairs], bool) for n in (0, 1))
    gain = Gain.over_time(np.array([pair[0].at for pair in pairs]), 1.0 * its - own)
    if (verdict := _verdict(gain, MIN_WITHHELD_GAP)) != "level":
        shares = f"{percent(own):.0f}", f"{percent(its):.0f}"
        said = Message("It withholds {} % of these answers, and the live version {} %.", *shares)
        yield Finding(verdict, said)


def on_alarms(pairs: Sequence[Pair], cuts: Sequence[Cut]) -> Iterator[Finding]:
    time = np.array([pair[0].at for pair in pairs], np.int64)
    own, its = (
        score_alarms(time, np.array([pair[n].is_alarm for pair in pairs], bool), cuts)
        for n in (0, 1)
    )
    calm = time[is_calm(time, cuts)]
    gain = Gain.over_time(calm, _nuisance(its, calm) - _nuisance(own, calm))
    if not gain.is_known or own.calm < DAY:
        return
    noise: Verdict = "level"
    if gain.is_clear(0) and _is_unbearable(*((its, own) if gain.mean > 0 else (own, its))):
        noise = "better" if gain.mean > 0 else "worse"
    said = Message(
        "It gives {} false alarms a day and is in alarm for {} % of the calm time; the live "
        "version {} and {} %.",
        *(f"{n:.1f}" for s in (own, its) for n in (s.false_a_day, 100 * s.calm_time_in_alarm)),
    )
    yield Finding(noise, said)
    if own.cuts:
        mine, theirs = (
            {cut for cut, lead in each.leads.items() if cut.kind == "cut" and lead is not None}
            for each in (own, its)
        )
        warnings: Verdict = "level"
        # An alarm that seldom stops is bound to stand before the cuts too.
        if noise == "level" and own.warned != its.warned:
            more, fewer = (own, its) if own.warned > its.warned else (its, own)
            if is_lopsided(len(mine - theirs), len(theirs - mine)) or _is_mute(fewer, more):
                warnings = "better" if more is own else "worse"
        counts = own.cuts, own.warned, its.warned
        said = Message("Of {} blast cuts it warns of {}, and the live version of {}.", *counts)
        yield Finding(warnings, said)


def _nuisance(score: AlarmScore, calm: Times) -> Floats:
    """Whether each calm time lies in a false alarm, which takes an hour's attention at least."""
    firsts = np.array([each.first for each in score.false_alarms], np.int64)
    lasts = np.array([each.last for each in score.false_alarms], np.int64)
    return within(calm, firsts, np.maximum(lasts, firsts + HOUR - 1)).astype(float)


def _is_mute(quiet: AlarmScore, other: AlarmScore) -> bool:
    """A month has too few cuts to show that a model has all but stopped alarming; this does."""
    few, many = (len(each.false_alarms) + each.warned for each in (quiet, other))
    return few < MUTE * many and is_lopsided(few, many)


def _is_unbearable(noisy: AlarmScore, quiet: AlarmScore) -> bool:
    return noisy.false_a_day > max(
        BEARABLE_A_DAY, MIN_ALARM_RATIO * quiet.false_a_day
    ) or noisy.calm_time_in_alarm > max(BEARABLE_SHARE, MIN_ALARM_RATIO * quiet.calm_time_in_alarm)
