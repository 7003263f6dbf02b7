"""Refusing JSON by its size in values, before it is parsed."""

from tuyere_models.core.errors import TooLargeError

MAX_CONTAINERS = 250_000


def check_json_size(what: str, content: bytes, most_values: int) -> None:
    """A parser takes dozens of times a short value's size in memory, and more for an empty list."""
    if len(content) <= min(most_values, MAX_CONTAINERS):
        return
    if content.count(b",") > most_values:
        raise TooLargeError(f"{what} has more than {most_values:,} values")
    if content.count(b"[") + content.count(b"{") > MAX_CONTAINERS:
        raise TooLargeError(f"{what} has more than {MAX_CONTAINERS:,} lists and objects")
