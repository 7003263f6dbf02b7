"""Splits a column's name into the words of the lexicon, however they are joined."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from itertools import accumulate, islice, product
from typing import NamedTuple

from tuyere_models.proposal.lexicon import Meaning, without_accents

INDEX, FURNACE = "index", "furnace"
_SYMBOLS = {"%": " percentsign ", "°": " deg", "º": " deg", "^": "", "∆": "δ", "△": "δ"}
# A number, a Chinese character, or letters up to a change of case.
_TOKEN = re.compile(
    r"\d+|[\u3400-\u9fff]|[A-Z]+(?![a-z])|[A-Z]?[a-z]+|[^\W\dA-Za-z_\u3400-\u9fff]+"
)
_ADDRESS = re.compile(r"^nsu?=[^;]*;[sigb]=")  # of an OPC UA node
_INITIALS = re.compile(r"(?<![\w.])(?:[A-Za-z]\.){2,}")  # as in H.B. Press
_CODE = re.compile(r"[A-Za-z\d]*[A-Za-z]-?\d{3,}")  # an instrument's, such as 10LBA20CP001
_MAX_CHARACTERS, _MAX_WORD, _MAX_SENSES = 200, 24, 512
_LONG = 4  # letters; a shorter word turns up inside others by chance
_NUMBER = [Meaning(frozenset([INDEX]))]


class Word(NamedTuple):
    text: str
    meanings: list[Meaning]  # none if it is unknown


class Sense(NamedTuple):
    """One way to understand a whole name."""

    terms: frozenset[str]
    unit: str | None
    marks: tuple[str, ...]  # the numbers, letters and directions that tell instruments apart


@dataclass(frozen=True)
class Name:
    senses: tuple[Sense, ...]
    unknown: tuple[str, ...]
    furnace: str | None  # its number or letter, as in BF2 or 2号高炉


def parse_name(text: str, lexicon: Mapping[str, list[Meaning]]) -> Name:
    text = _ADDRESS.sub("", text[:_MAX_CHARACTERS])
    text = _INITIALS.sub(lambda found: found[0].replace(".", "") + " ", text)
    words = _words(text, lexicon)
    furnace = _take_furnace_number(words)
    known = [word for word in words if word.meanings]
    senses = []
    for meanings in islice(product(*(word.meanings for word in known)), _MAX_SENSES):
        terms = frozenset[str]().union(*(each.terms for each in meanings))
        units = {each.unit for each in meanings if each.unit}
        marks = [word.text for word, m in zip(known, meanings, strict=True) if INDEX in m.terms]
        if len(units) < 2:
            senses.append(Sense(terms - {INDEX}, next(iter(units), None), tuple(marks)))
    codes = " ".join(_CODE.findall(text)).casefold()
    unknown = tuple(
        w.text for w in words if not (w.meanings or (len(w.text) < _LONG and w.text in codes))
    )
    return Name(tuple(dict.fromkeys(senses)), unknown, furnace)


def _take_furnace_number(words: list[Word]) -> str | None:
    telling = [w for w in words if not w.meanings or any(each.terms for each in w.meanings)]
    for place, word in enumerate(telling):
        if any(FURNACE in each.terms for each in word.meanings):
            before, after = telling[max(place - 1, 0) : place], telling[place + 1 : place + 2]
            # Chinese puts the number first.
            for beside in after + before if word.text.isascii() else before + after:
                if re.fullmatch(r"\d\d?|[abc一二三四]", beside.text):
                    words.remove(beside)
                    return beside.text.lstrip("0").translate(str.maketrans("一二三四", "1234"))
    return None


def _words(text: str, lexicon: Mapping[str, list[Meaning]]) -> list[Word]:
    """The split that leaves the fewest letters unknown, and then has the fewest words."""
    text = without_accents(text.replace("º", "°").replace("ß", "ss"))
    found = list(_TOKEN.finditer(text.translate(str.maketrans(_SYMBOLS))))
    tokens = [each[0].casefold() for each in found]
    letters, edges = "".join(tokens), [0, *accumulate(map(len, tokens))]
    gaps = {
        edge: after.string[before.end() : after.start()]
        for edge, before, after in zip(edges[1:], found, found[1:], strict=False)
    }

    def is_torn(start: int, end: int) -> bool:
        """In CO_2, P_A and BAR_A the end is a mark. CO2, Pa, bar(a) and t/h are words."""
        cuts = [
            edge for edge in range(start + 1, end) if gaps.get(edge) not in (None, "", "/", "(")
        ]
        is_short = end - start <= 2
        return letters[start].isascii() and any(
            is_short or letters[n].isdigit() or letters[n:end] == "a" for n in cuts
        )

    best: dict[int, tuple[tuple[int, int], list[Word]]] = {0: ((0, 0), [])}
    for start in range(len(letters)):
        if start not in best:
            continue
        (unknown, count), so_far = best[start]
        for end, word in _words_at(letters, start, edges, lexicon):
            cost = unknown + (0 if word.meanings else end - start), count + 1
            if (end not in best or cost < best[end][0]) and not is_torn(start, end):
                best[end] = cost, [*so_far, word]
    return _without_chance_words(best[len(letters)][1], edges)


def _words_at(
    letters: str, start: int, edges: list[int], lexicon: Mapping[str, list[Meaning]]
) -> Iterator[tuple[int, Word]]:
    """Each word that may begin at `start`, with its end."""
    token_end = next(edge for edge in edges if edge > start)
    for end in range(start + 1, max(token_end, min(start + _MAX_WORD, len(letters))) + 1):
        text = letters[start:end]
        is_whole = start in edges and end in edges
        cuts_number = end not in edges and text[-1].isdigit()
        if text in lexicon and not cuts_number:
            # A short word may end inside the next token only if it has a digit, as in CO2ETA.
            if end <= token_end or is_whole or len(text) >= _LONG or not text.isalpha():
                yield end, Word(text, lexicon[text])
        elif text.isdigit() and end == token_end:
            yield end, Word(text, _NUMBER)
        elif end <= token_end and not text.isdigit():
            yield end, Word(text, [])


def _without_chance_words(words: list[Word], edges: list[int]) -> list[Word]:
    """Short words count within a token only if all of it is understood."""
    kept: list[Word] = []
    token: list[Word] = []
    for word, end in zip(words, accumulate(len(word.text) for word in words), strict=True):
        token.append(word)
        if end not in edges:
            continue
        sizes = [len(each.text) for each in token]
        is_clear = all(each.meanings for each in token) and sizes.count(1) <= (max(sizes) >= _LONG)
        if len(token) == 1 or (is_clear and (max(sizes) > 2 or len(token) == 2)):
            kept += token
        else:
            long = [each for each in token if each.meanings and len(each.text) >= _LONG]
            kept += [*long, Word("".join(each.text for each in token if each not in long), [])]
        token = []
    return kept
