"""Whether a live model is due to be trained again, from its recent answers.

A furnace's inputs wander out of their training range within weeks, and a model that reads changes
goes on being right. So drift alone counts only where no score can show that.
"""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from tuyere_models.core.arrays import Floats
from tuyere_models.core.messages import Message, name_list, sentences
from tuyere_models.core.times import DAY
from tuyere_models.scoring.chance import Gain, relative_gain
from tuyere_models.scoring.claims import Claim, Settled
from tuyere_models.scoring.findings import MIN_ERROR_GAP

MIN_SPAN, MIN_ANSWERS = 2 * DAY, 20  # an upset or a failed sensor can last for a day
MAX_OUTSIDE = 50  # % of an input's values, outside all that training saw
MAX_UNFAMILIAR = 25  # % of the answers


@dataclass(frozen=True)
class Cause:
    code: str
    message: Message


def skill(claims: Settled) -> Gain:
    """The model's gain over its naive answer, as a share of that one's error."""

    def errors(own: Iterable[Claim]) -> Floats:
        return np.array([(each.at, each.error, each.naive_error) for each in own], float).T

    return relative_gain([errors(own.values()) for own in claims.values() if own])


def causes(
    gain: Gain, drifts: Sequence[Mapping[str, Any]], unfamiliar: int, answers: int, span: int
) -> list[Cause]:
    """Of so many `answers` over that `span`, some were withheld as `unfamiliar`."""
    found = []
    if gain.is_clear(MIN_ERROR_GAP) and gain.mean < 0:
        said = Message(
            "It has fallen behind its naive answer: its errors are {} % larger, and chance could "
            "explain {} %.",
            f"{-100 * gain.mean:.0f}",
            f"{100 * gain.margin:.0f}",
        )
        if gain.is_unbounded:
            said = Message("It has fallen behind its naive answer, which made no error.")
        found.append(Cause("behind_naive", said))
    if span < MIN_SPAN or answers < MIN_ANSWERS:
        return found
    left = [each["signal"] for each in drifts if each["drifted"] and each["outside"] > MAX_OUTSIDE]
    if left and not gain.mean > 0:  # also if there are no scores
        said = Message(
            "Inputs have drifted, and were mostly outside all that training saw: {}. Check their "
            "sensors first.",
            name_list(left),
        )
        found.append(Cause("drifted", said))
    if (share := 100 * unfamiliar / answers) > MAX_UNFAMILIAR:
        said = Message(
            "It withheld {} % of its answers, because its inputs were unlike those of training. "
            "Check the sensors first.",
            f"{share:.0f}",
        )
        found.append(Cause("unfamiliar", said))
    return found


def advice(found: Sequence[Cause], gain: Gain) -> Message:
    if found:
        return sentences(Message("Retraining is due."), *(each.message for each in found))
    if gain.mean > MIN_ERROR_GAP:
        ahead = f"{100 * gain.mean:.0f}"
        return Message("Retraining is not due: its errors are {} % below the naive ones.", ahead)
    return Message("Nothing shows that retraining is due.")
