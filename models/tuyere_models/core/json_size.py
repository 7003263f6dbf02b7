"""Refuses JSON with too many values, before it is parsed."""

from tuyere_models.core.errors import TooLargeError

MAX_CONTAINERS = 250_000


def check_json_size(what: str, content: bytes, max_values: int) -> None:
    """A limit on bytes is not enough: once parsed, a short value is dozens of times larger."""
    if len(content) <= min(max_values, MAX_CONTAINERS):
        return
    if content.count(b",") > max_values:
        raise TooLargeError(f"{what} has more than {max_values:,} values")
    if content.count(b"[") + content.count(b"{") > MAX_CONTAINERS:
        raise TooLargeError(f"{what} has more than {MAX_CONTAINERS:,} lists and objects")
