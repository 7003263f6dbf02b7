"""A long history's raw samples, compressed in memory, and read back a span of time at a time."""

from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Container, Iterable, Iterator, Mapping
from operator import attrgetter
from typing import Any, NamedTuple

from numpy.typing import NDArray

from tuyere_models.data.packing import Packed
from tuyere_models.data.samples import Readings, Samples, between, count, settle

_BLOCK = 16_384  # samples of one tag: enough to compress well, and little to unpack for a window
_MAX_WAITING = 1_000_000  # samples of all tags that are gathered before they are compressed
_FIRST, _LAST = attrgetter("first"), attrgetter("last")


class _Block(NamedTuple):
    first: int
    last: int
    size: int
    packed: Packed


class PackedSamples(Mapping[str, Readings]):
    """What `merge` makes of the batches, less the tags without a sample, and bit for bit.

    A sample takes about a byte in place of 24. Looking up a tag unpacks all of its samples.
    """

    def __init__(self, batches: Iterable[Samples] = ()) -> None:
        blocks: dict[str, list[_Block]] = defaultdict(list)
        for gathered in _gathered(batches):
            for tag, parts in gathered.items():
                blocks[tag] += _packed(parts)
        self._blocks = {tag: _in_order(own) for tag, own in blocks.items()}
        self.count = sum(block.size for own in self._blocks.values() for block in own)
        # Each tag's first sample.
        self.firsts: Samples = {
            tag: settle(own[0].packed.readings()[:1]) for tag, own in self._blocks.items()
        }

    def __getitem__(self, tag: str) -> Readings:
        return settle(*(block.packed.readings() for block in self._blocks[tag]))

    def __iter__(self) -> Iterator[str]:
        return iter(self._blocks)

    def __len__(self) -> int:
        return len(self._blocks)

    def __contains__(self, tag: object) -> bool:
        return tag in self._blocks

    def span(self) -> tuple[int, int]:
        """The first and last sample times. There must be a sample."""
        each = self._blocks.values()
        return min(own[0].first for own in each), max(own[-1].last for own in each)

    def between(
        self, start: int, end: int, held: Container[str] = (), only: Container[str] | None = None
    ) -> Samples:
        """As `between` cuts them, of all tags or `only` some."""
        samples: Samples = {}
        for tag, blocks in self._blocks.items():
            if only is None or tag in only:
                before = tag in held
                first = max(bisect_left(blocks, start, key=_LAST) - before, 0)
                if some := blocks[first : bisect_right(blocks, end, key=_FIRST)]:
                    unpacked = {tag: settle(*(block.packed.readings() for block in some))}
                    samples |= between(unpacked, start, end, [tag] * before)
        return {tag: settle(cut) for tag, cut in samples.items()}  # copies, to free the blocks

    def pieces(self, tag: str, column: int) -> Iterator[NDArray[Any]]:
        """The tag's times (0), values (1) or qualities (2), in order, a block at a time."""
        return (block.packed.column(column) for block in self._blocks[tag])


def _gathered(batches: Iterable[Samples]) -> Iterator[dict[str, list[Readings]]]:
    """Several batches at a time, since one from a file of many tags has few samples of each."""
    parts: dict[str, list[Readings]] = defaultdict(list)
    waiting = 0
    for batch in batches:
        for tag, readings in batch.items():
            if len(readings):
                parts[tag].append(readings)
        if (waiting := waiting + count(batch)) >= _MAX_WAITING:
            yield parts
            parts, waiting = defaultdict(list), 0
    yield parts


def _packed(parts: Iterable[Readings]) -> Iterator[_Block]:
    whole = settle(*parts)
    for start in range(0, len(whole), _BLOCK):
        own = whole[start : start + _BLOCK]
        yield _Block(own.time.item(0), own.time.item(-1), len(own), Packed.of(own))


def _in_order(blocks: list[_Block]) -> list[_Block]:
    """One tag's blocks by time. Those that overlap are settled in the order that they came in."""
    groups: list[list[int]] = []
    reached = 0
    for number in sorted(range(len(blocks)), key=lambda n: blocks[n].first):
        if not groups or blocks[number].first > reached:
            groups.append([])
            reached = blocks[number].last
        groups[-1].append(number)
        reached = max(reached, blocks[number].last)
    ordered: list[_Block] = []
    for group in groups:
        own = [blocks[number] for number in sorted(group)]
        ordered += own if len(own) == 1 else _packed(block.packed.readings() for block in own)
    return ordered
