"""The report's text in both languages, and its way of writing figures and times."""

import math
import re
from datetime import datetime
from zoneinfo import ZoneInfo

from tuyere.core.language import catalogue, in_chinese
from tuyere_models.core.messages import Joined, Message, Name, sentences
from tuyere_models.core.times import SECOND

# The names that plain English does not spell by putting a space for each underscore.
_ENGLISH = {
    "eta_co": "η_CO",
    "co": "CO",
    "co2": "CO₂",
    "h2": "H₂",
    "si": "silicon",
    "s": "sulphur",
    "heat-level": "heat level",
    "slag-endpoint": "slag end point",
    "tap-temperature": "tap temperature",
    "charging": "charging advice",
    "risk": "chance of a blast cut within the hour",
    "warning": "early warning",
}
_CODE_NAME = re.compile(r"\b[a-z]+(?:_[a-z]+)+\b")


def in_both(text: object, opens: bool = False) -> tuple[str, str]:
    """English and Chinese. A text that `opens` a line gets a capital, unless it is a user's."""
    return _in_english(text, opens), in_chinese(text)


def _in_english(text: object, opens: bool) -> str:
    """With signals by the names that operators know, and not by the plant file's."""
    if not isinstance(text, Message) or (isinstance(text, Name) and not _is_ours(text.id)):
        return str(text)
    own = _spelled(text.id) if isinstance(text, Name) else _CODE_NAME.sub(_in_sentence, text.id)
    if opens and own[:1].isascii():
        own = own[:1].upper() + own[1:]
    # What stands before each blank shows whether its argument begins a sentence.
    leads = [before.endswith(". ") for before in own.split("{}")]
    leads[0] |= opens and own.startswith("{}")
    if isinstance(text, Joined):
        leads = [opens, *[text.id == sentences().id] * len(text.arguments)]
    return text.fill(own, map(_in_english, text.arguments, leads))


def _is_ours(name: str) -> bool:
    return name in catalogue()["names"]


def _in_sentence(name: re.Match[str]) -> str:
    return _spelled(name[0]) if _is_ours(name[0]) else name[0]


def _spelled(name: str) -> str:
    return _ENGLISH.get(name, name.replace("_", " "))


def figure(value: float, like: float | None = None) -> str:
    """With as many decimals as give three digits to it, or to the figure that it is `like`."""
    size = abs(value if like is None else like)
    return f"{value:z.{min(max(2 - math.floor(math.log10(size)), 0), 6) if size else 0}f}"


def share(part: float) -> str:
    """A share of 1 in %. Only none is 0 %, and only all is 100 %."""
    if 0 < part < 0.001 or 0.999 < part < 1:
        return "< 0.1\xa0%" if part < 0.5 else "> 99.9\xa0%"
    return f"{100 * part:.{1 if 0 < part < 0.0995 or 0.99 < part < 1 else 0}f}\xa0%"


def local_time(at: int, zone: ZoneInfo) -> str:
    return f"{datetime.fromtimestamp(at // SECOND, zone):%Y-%m-%d %H:%M}"
