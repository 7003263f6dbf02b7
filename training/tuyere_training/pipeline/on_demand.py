"""A sequence whose items are too large to hold all at once."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import TypeVar, overload

_Item = TypeVar("_Item")


@dataclass(frozen=True)
class OnDemand(Sequence[_Item]):
    """Makes an item from its number each time that it is read."""

    make: Callable[[int], _Item]
    numbers: Sequence[int]

    def __len__(self) -> int:
        return len(self.numbers)

    @overload
    def __getitem__(self, index: int) -> _Item: ...
    @overload
    def __getitem__(self, index: slice) -> Sequence[_Item]: ...
    def __getitem__(self, index: int | slice) -> _Item | Sequence[_Item]:
        if isinstance(index, slice):
            return OnDemand(self.make, self.numbers[index])
        return self.make(self.numbers[index])
