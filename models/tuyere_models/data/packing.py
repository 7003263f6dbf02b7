"""Compresses readings without loss, for as long as a program needs to hold many."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from pcodec import ChunkConfig, standalone

from tuyere_models.data.samples import Readings

_FAST = ChunkConfig(compression_level=3)


class Packed(NamedTuple):
    """A sample takes a byte or two in place of 24."""

    time: bytes
    value: bytes
    quality: bytes

    @classmethod
    def of(cls, readings: Readings) -> "Packed":
        arrays = readings.time, readings.value, readings.quality
        return cls(*(standalone.simple_compress(each, _FAST) for each in arrays))

    def column(self, number: int) -> NDArray[Any]:
        return np.asarray(standalone.simple_decompress(self[number]))

    def readings(self) -> Readings:
        return Readings(*map(self.column, range(3)))
