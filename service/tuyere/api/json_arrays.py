"""Decodes JSON, and gives long lists of numbers as arrays, without a Python object for each."""

from collections.abc import Mapping
from contextlib import suppress
from typing import Any, Literal, TypeAlias

import numpy as np
import pydantic_core
from simdjson import Array, Object, Parser

# Where in a document lists may become arrays, and of which type: {"values": {"*": "d"}}.
# "*" is every member of an object or list. "d" is float64, and "i" is int64.
ArrayPlaces: TypeAlias = Mapping[str, "ArrayPlaces | Literal['d', 'i']"]

_DTYPES = {"d": np.dtype(np.float64), "i": np.dtype(np.int64)}
_MIN_BYTES_A_LIST = 150  # shorter lists cost less as lists
_MAX_MEMBERS = 1000  # simdjson finds each by a linear search
# A parser keeps its memory. It raises `RuntimeError` while another thread is using it.
_PARSER, _MAX_KEPT_BYTES = Parser(), 256 << 10


def decode(text: bytes, places: ArrayPlaces, max_length: int) -> Any:
    """As `json.loads`. A list in one of the `places` may be an array.

    That takes cells that all fit its type, and at most `max_length` of them.
    Raises `ValueError`, with the line and column, if the text is no JSON.
    """
    brackets = count_byte(text, b"[")
    if len(text) > _MIN_BYTES_A_LIST * brackets:
        # simdjson refuses NaN and huge numbers, and never says where a fault is.
        with suppress(ValueError, RuntimeError, KeyError):
            parser = _PARSER if len(text) <= _MAX_KEPT_BYTES else Parser()
            walk = _Walk(text, max_length)
            document = walk.plain(parser.parse(text), places)
            # It also flattens a list within a list, which only the count of brackets shows.
            if walk.brackets == brackets:
                return document
    return pydantic_core.from_json(text, cache_strings="keys")


def count_byte(text: bytes, byte: bytes) -> int:
    """As `bytes.count`, which takes five times as long over a long text."""
    if len(text) < 4000:
        return text.count(byte)
    return int(np.count_nonzero(np.frombuffer(text, np.uint8) == ord(byte)))


class _Walk:
    """Turns simdjson's nodes into plain values, and counts the opening brackets that it meets."""

    def __init__(self, text: bytes, max_length: int) -> None:
        self._text, self._max_length, self.brackets = text, max_length, 0

    def plain(self, node: Any, place: Any) -> Any:
        if type(node) is Array:
            self.brackets += 1
            if isinstance(place, dict) and len(node) <= _MAX_MEMBERS:
                return [self.plain(each, place.get("*")) for each in node]
            # A refusal takes as long as reading the list, and a sparse one starts with a null.
            if place in ("d", "i") and 0 < len(node) <= self._max_length and node[0] is not None:
                try:
                    return np.frombuffer(node.as_buffer(of_type=place), _DTYPES[place])
                except TypeError:
                    pass
            return node.as_list()
        if type(node) is not Object:
            return node
        names = list(node)
        if len(names) > _MAX_MEMBERS or len(set(names)) < len(names):
            raise ValueError("too many names, or one twice")
        # Tags such as DB1.T[3] have brackets too. One that is escaped is not in the text.
        if (in_names := "".join(names).count("[")) and b"\\u005" not in self._text:
            self.brackets += in_names
        inner = place if isinstance(place, dict) else {}
        every = inner.get("*")
        return {name: self.plain(node[name], every or inner.get(name)) for name in names}
