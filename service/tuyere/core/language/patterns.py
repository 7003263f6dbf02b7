"""Simplified Chinese for Tuyere's English.

The ledger keeps an answer's sentences in English, as they were said. So a sentence is recognised
by its pattern when it is shown, and the words in its blanks are translated in turn. What has no
pattern stays English.
"""

import re
import tomllib
from functools import cache, lru_cache
from importlib import resources

_IN_A_SENTENCE = "(.{0,300}?)"
# A phrase may be one of a list, and must not swallow the others.
_IN_A_PHRASE, _OPENING_A_PHRASE = "((?:(?! and |; ).){0,300}?)", r"([^\s,]{1,200})"
_PROSE = re.compile("[a-z] [a-z]")
_BETWEEN_SENTENCES = re.compile(r"(?<=\.) (?=[A-Za-z])")  # one may open with a signal's name
_JOINTS = {"; and ": "；且", "; ": "；", " and ": "，", ", ": "、"}
_DEEPEST = 5  # blanks within blanks


@cache
def catalogue() -> dict[str, dict[str, str]]:
    """By section and then by the English, whose blanks are `{}`."""
    return tomllib.loads(
        (resources.files("tuyere.core.language") / "zh.toml").read_text(encoding="utf-8")
    )


@cache
def _patterns() -> list[tuple[re.Pattern[str], str]]:
    """The more a pattern spells out, the sooner it is tried."""
    found = []
    for section, blank in (("sentences", _IN_A_SENTENCE), ("phrases", _IN_A_PHRASE)):
        for english, chinese in catalogue()[section].items():
            pattern = blank.join(map(re.escape, english.split("{}")))
            if section == "phrases" and english.startswith("{}"):
                pattern = _OPENING_A_PHRASE + pattern.removeprefix(blank)
            found.append((-len(english.replace("{}", "")), pattern, chinese))
    from tuyere.core.language import catalogue as by_id

    for english, chinese in (
        pair
        for id_, said in by_id()["messages"].items()
        for pair in zip(_BETWEEN_SENTENCES.split(id_), re.split("(?<=。)", said), strict=False)
    ):
        if english.endswith(".") and english not in catalogue()["sentences"]:
            pattern = _IN_A_SENTENCE.join(map(re.escape, english.split("{}")))
            found.append((-len(english.replace("{}", "")), pattern, chinese))
    return [(re.compile(pattern), chinese) for _, pattern, chinese in sorted(found)]


@lru_cache(4096)
def by_pattern(text: str) -> str:
    return re.sub("(?<=。) ", "", " ".join(map(_translated, _BETWEEN_SENTENCES.split(text))))


def _translated(text: str, depth: int = 0) -> str:
    if word := catalogue()["words"].get(text):
        return word
    if depth > _DEEPEST:
        return text
    for pattern, chinese in _patterns():
        if found := pattern.fullmatch(text):
            return chinese.format(*(_translated(each, depth + 1) for each in found.groups()))
    joint = next((each for each in _JOINTS if each in text), None)
    listed = (
        _JOINTS[joint].join(_translated(e, depth + 1) for e in text.split(joint)) if joint else text
    )
    return text if _PROSE.search(listed) else listed
