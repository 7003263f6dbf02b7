"""Text for people, kept as an id with arguments, so that it can be shown in another language.

    Message("{} has not changed for {}.", Name("coal_rate"), duration(span))

The id is the English, with `{}` for each argument, and the key to the catalogue
(`tuyere/core/language/zh.po`). A message is also a `str` that holds its English. An f-string, `+`
or `join` gives plain text, which stays English: combine messages as arguments, or with `Joined`.
"""

import re
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from functools import reduce
from operator import attrgetter, getitem
from typing import Any, Self

import orjson

# An id counts in the plural, and has one translation whatever the count.
_ONE_IN_PLURAL = re.compile(
    r"(?<![\w.,:-])(1 (?:(?:blast|calm|cast|false|good|test) )?"
    r"(?:alarm|answer|blow|change|cut|day|heat|hour|minute|period|prediction|time))s\b"
)


class Message(str):
    """An argument that is no message is shown as it is, in every language."""

    __slots__ = ("arguments", "id")
    id: str
    arguments: tuple[object, ...]

    def __new__(cls, id_: str, *arguments: object) -> Self:
        message = str.__new__(cls, cls.fill(id_, arguments))
        message.id, message.arguments = id_, arguments
        return message

    def __reduce__(self) -> tuple[type[Self], tuple[object, ...]]:
        return type(self), (self.id, *self.arguments)

    @staticmethod
    def fill(template: str, arguments: Iterable[object]) -> str:
        """The text, from the id or from a translation of it."""
        text = template.format(*arguments)
        return _ONE_IN_PLURAL.sub(r"\1", text) if "1 " in text else text


class Name(Message):
    """A name from data, such as a signal's. It may be a user's, so it is never a template."""

    __slots__ = ()

    @staticmethod
    def fill(template: str, arguments: Iterable[object]) -> str:
        return template


class Joined(Message):
    """A list of any length. The id shows how two items are joined: `Joined("{}; {}", *faults)`."""

    __slots__ = ()

    @staticmethod
    def fill(template: str, arguments: Iterable[object]) -> str:
        return template.format("", "").join(map(str, arguments))


def sentences(*each: str) -> Message:
    return Joined("{} {}", *each)


def four_digits(value: float) -> str:
    """To four significant digits, with no exponent below a million."""
    return f"{float(f'{value:.4g}'):g}"


def name_list(names: Iterable[str]) -> Message:
    return Joined("{}, {}", *map(Name, names))


_JSON_TYPES: tuple[type, ...] = (str, int, dict, list)


def json_with(content: Any, text_of: Callable[[Message], str]) -> bytes:
    """The content as JSON, with `text_of` each message in its place."""

    def plain(value: Any) -> Any:
        if isinstance(value, Message):
            return text_of(value)
        for kind in _JSON_TYPES:  # orjson passes all their subclasses to this function
            if isinstance(value, kind):
                return kind(value)
        raise TypeError(f"{type(value).__name__} cannot be written as JSON")

    options = orjson.OPT_PASSTHROUGH_SUBCLASS | orjson.OPT_SERIALIZE_NUMPY
    return orjson.dumps(content, plain, options)


# Stored JSON has each message's id in its place, and under this key [path, kind, *arguments] for
# each. So the English is not stored twice, and a reader does not have to search for messages.
_INDEX = "$"
_KINDS = (Message, Name, Joined)  # stored by number, so only add to the end


def to_stored(content: dict[str, Any]) -> str:
    """JSON that keeps the id and the arguments of every message in the content."""
    with suppress(orjson.JSONEncodeError):  # most events hold no message, and need no search
        return orjson.dumps(content, option=orjson.OPT_PASSTHROUGH_SUBCLASS).decode()
    index = [
        [path, _KINDS.index(type(message)), *map(_packed, message.arguments)]
        for path, message in _messages_in(content, ())
    ]
    return json_with(content | {_INDEX: index} if index else content, attrgetter("id")).decode()


def from_stored(text: str) -> dict[str, Any]:
    """The inverse of `to_stored`. Text that was stored without an id stays plain text."""
    content: dict[str, Any] = orjson.loads(text)
    if isinstance(content.get(_INDEX), list):  # a user's column of this name holds no list
        for (*parents, key), kind, *arguments in content.pop(_INDEX):
            parent = reduce(getitem, parents, content)
            parent[key] = _unpacked([kind, parent[key], *arguments])
    return content


def _messages_in(content: Any, path: tuple[Any, ...]) -> Iterator[tuple[tuple[Any, ...], Message]]:
    for key, value in content.items() if isinstance(content, dict) else enumerate(content):
        if isinstance(value, Message):
            yield (*path, key), value
        elif isinstance(value, (dict, list, tuple)):
            yield from _messages_in(value, (*path, key))


def _packed(argument: object) -> str | list[Any]:
    if isinstance(argument, Message):
        return [_KINDS.index(type(argument)), argument.id, *map(_packed, argument.arguments)]
    return str(argument)


def _unpacked(packed: str | list[Any]) -> str:
    if isinstance(packed, str):
        return packed
    return _KINDS[packed[0]](packed[1], *map(_unpacked, packed[2:]))
