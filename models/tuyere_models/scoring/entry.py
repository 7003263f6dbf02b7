"""An entry of the ledger: one answer, as a model gave it."""

from collections.abc import Callable, Iterable
from typing import Any, NamedTuple, TypeAlias


class Entry(NamedTuple):
    at: int
    version: str
    answer: dict[str, Any]  # the whole envelope
    recorded: int
    subject: str | None = None  # the heat or blow; None for an entry of the timer's
    backfill: bool = False  # made with hindsight, and so never to be scored
    basis: dict[str, Any] | None = None  # the inputs and the naive answer, as they were known then
    number: int = 0  # given by the ledger: it counts up as a subject's answer changes

    @property
    def order(self) -> tuple[int, int]:
        """Of two answers about one subject, the later has the greater."""
        return self.recorded, self.number


# Gives one task's entries in one role, from a start to an end, oldest first.
ReadEntries: TypeAlias = Callable[[int, int], Iterable[Entry]]
