"""The hot stoves: each cools while it is on blast, and filling the next takes some blast."""

from .constants import Constants
from .randomness import generator


class Stoves:
    def __init__(self, seed: int, constants: Constants) -> None:
        self._seed, self._constants = seed, constants
        self.dip = 0.0  # share of the blast that does not reach the furnace
        self.surge = 0.0  # share of extra flow through the meter, which is upstream of the stoves
        self.temperature = constants.blast_temperature  # °C
        self._change(0)
        self._changed = -round(generator(seed, "first stove").uniform(15, 30))

    def step(self, minute: int) -> None:
        constants = self._constants
        if minute - self._changed >= self._turn:
            self._change(minute)
        age = minute - self._changed
        # The valve opens in about two minutes, and the flow into the stove then dies away.
        opened = (age + self._offset) / 2.2
        filled = (age + self._offset - 2.2) / (constants.stove_change - 2.2)
        shape = opened**2 if opened < 1 else max(0.0, 1 - filled) ** 1.5
        self.dip = constants.stove_dip * self._size * shape
        self.surge = constants.stove_surge * self._size * max(0.0, 1 - abs(opened - 0.6) / 0.6)

        spent = (age - constants.stove_change) / self._turn % 1
        target = self._level + constants.stove_cooling * (0.4 - spent**1.5)
        self.temperature += (target - self.temperature) / 5

    def _change(self, minute: int) -> None:
        rng = generator(self._seed, "stove", minute)
        constants = self._constants
        self._changed = minute
        self._turn = constants.stove_period * rng.uniform(0.85, 1.15)
        self._size = rng.uniform(0.8, 1.2)
        self._offset = rng.random()  # a change does not start on the minute
        self._level = constants.blast_temperature + rng.normal(
            0, 4 + 0.08 * constants.stove_cooling
        )
