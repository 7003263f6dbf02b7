"""The callback by which a long job reports its progress."""

from collections.abc import Callable
from typing import TypeAlias

Progress: TypeAlias = Callable[[str, int, int], None]  # stage, items done, items in all


def quietly(*_: object) -> None:
    """A `Progress` that shows nothing."""
