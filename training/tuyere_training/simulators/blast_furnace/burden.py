"""The burden on its way down: raw materials drift, and a new matrix reaches each zone in turn."""

from collections import deque

from tuyere_models.plant.matrix import Matrix

from .constants import DAY, SLOW_STEP, Shaft
from .gas import GasPattern, Materials, gas_pattern
from .randomness import Drift, generator

# Dead time and lag in minutes of normal descent, for each field of a gas pattern. The top responds
# to the next charge. The flows are those of the cohesive zone, which it reaches hours later.
_TOP, _SHAFT, _COHESIVE = (0, 30), (25, 120), (200, 270)
_DELAYS = (_SHAFT, _TOP, _COHESIVE, _COHESIVE, _SHAFT, _COHESIVE)


class RawMaterials:
    """The drifting quality of raw materials, and the weather. The furnace has no effect on them."""

    def __init__(self, seed: int) -> None:
        self._seed = seed
        start = iter(generator(seed, "first supply").standard_normal(8).tolist())

        def drift(sd: float, days: float) -> Drift:
            return Drift(sd, days * DAY / SLOW_STEP, next(start))

        self.fines = drift(0.05, 0.75)
        self.reducibility = drift(0.025, 2)
        self.rolling = drift(0.16, 10)
        self.segregation = drift(0.2, 6)
        self.burden_moisture = drift(0.7, 1)  # points
        self.blast_moisture = drift(2.5, 1)  # g/m³
        self.heat = drift(5.0, 0.5)  # kg of coke per tonne; from ash, slag and unmeasured causes
        self.variability = drift(0.3, 0.4)  # logarithm of a factor on the gas flow's wander

    def step(self, minute: int) -> None:
        drifts = (
            *(self.fines, self.reducibility, self.rolling, self.segregation),
            *(self.burden_moisture, self.blast_moisture, self.heat, self.variability),
        )
        kicks = generator(self._seed, "supply", minute).standard_normal(len(drifts)).tolist()
        for drift, kick in zip(drifts, kicks, strict=True):
            drift.step(kick)

    def materials(self, extra_coke: float) -> Materials:
        return Materials(
            fines=self.fines.value,
            reducibility=self.reducibility.value,
            rolling=self.rolling.value,
            segregation=self.segregation.value,
            extra_coke=extra_coke,
        )


class Burden:
    """The present gas pattern, which follows that of the charged matrix with a delay."""

    def __init__(self, shaft: Shaft, matrix: Matrix, materials: Materials) -> None:
        self._shaft = shaft
        self.pattern = gas_pattern(matrix, shaft, materials)
        depth = _COHESIVE[0] // SLOW_STEP + 1
        self._stack = deque([self.pattern] * depth, maxlen=depth)  # newest first
        self._charged, self._stale = matrix, 0
        self._descended = 0.0
        self.accretion = 0.0  # 0-1, scab on the wall
        self.inactivity = 0.0  # 0-1, clogging of the coke in the hearth

    def step(self, matrix: Matrix, materials: Materials, descent: float, cold: bool) -> None:
        """One slow step at `descent` times the normal rate. A stopped burden stays as it is."""
        self._descended += descent
        while self._descended >= 1:
            self._descended -= 1
            self._stale += 1
            # The gas split is slow to compute, and raw materials change little in an hour.
            if matrix != self._charged or self._stale >= 60 // SLOW_STEP:
                self._charged, self._stale = matrix, 0
                self._stack.appendleft(gas_pattern(matrix, self._shaft, materials))
            else:
                self._stack.appendleft(self._stack[0])
        minutes = descent * SLOW_STEP / self._shaft.slowness
        self.pattern = GasPattern._make(
            value + (self._stack[dead // SLOW_STEP][field] - value) * minutes / lag
            for field, (value, (dead, lag)) in enumerate(zip(self.pattern, _DELAYS, strict=True))
        )

        days = SLOW_STEP / DAY
        if self.pattern.wall_flow < 0.85:
            self.accretion += (1 - self.accretion) * days / 2
        else:
            self.accretion -= self.accretion * days / (1 if self.pattern.wall_flow > 1.05 else 5)
        clogging = 1.0 if cold else min(1.0, max(0.0, (0.7 - self.pattern.centre_flow) / 0.25))
        self.inactivity += (clogging - self.inactivity) * days / 1.5

    def resistance(self, extra_si: float, liquid: float) -> float:
        """To the gas. It is higher in a hot furnace, and with a full hearth (`liquid`, 0-1)."""
        cohesive = (1 + 0.15 * self.accretion) * (1 + 0.3 * extra_si)
        lower = (1 + 0.4 * self.inactivity) * (1 + 0.25 * liquid)
        return float(self.pattern.resistance(cohesive, lower))

    def wall_heat(self) -> float:
        """Heat load on the staves, which is 1 under the reference matrix."""
        return float(self.pattern.wall_flow**1.5) / (1 + 0.5 * self.accretion)
