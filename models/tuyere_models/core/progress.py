"""How a long job says where it is."""

from collections.abc import Callable
from typing import TypeAlias

Progress: TypeAlias = Callable[[str, int, int], None]  # a stage, and how many of how many are done


def quietly(*_: object) -> None:
    """For a job that nobody watches."""
