"""The steps from a matrix with what each would do, and the policy that chooses among them."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from tuyere_models.core.arrays import Floats, Mask
from tuyere_models.plant.blast_furnace import StepLimits
from tuyere_models.plant.matrix_bounds import Bounds
from tuyere_models.tasks.charging.levels import GAS_USE
from tuyere_models.tasks.charging.steps import charges_alike, legal_steps

_MAX_STEPS = 12


@dataclass(frozen=True)
class Options:
    """The steps from one matrix. The first is that matrix itself.

    A *member* is one draw of how the furnace may respond.
    """

    steps: Floats  # shape (steps, *table)
    levels: Floats  # shape (steps, members, LEVELS), once settled
    costs: Floats  # shape (steps, members, cost_names), in points of η_CO
    cost_names: Sequence[str]
    centre_flow: Floats  # shape (steps,): the % by which it exceeds that of the present matrix
    move_price: float

    @cached_property
    def gains(self) -> Floats:
        """Shape (steps, members): the rise of gas use less its costs, less the price of a move."""
        values = self.levels[..., GAS_USE] - self.costs.sum(axis=-1)
        gains: Floats = values - values[0] - self.move_price * (np.arange(len(values)) > 0)[:, None]
        return gains

    @cached_property
    def safe_gains(self) -> Floats:
        """Each step's expected gain less its uncertainty, which is the members' spread."""
        safe_gains: Floats = self.gains.mean(axis=1) - self.gains.std(axis=1)
        return safe_gains

    def among(self, tables: Floats | None) -> Mask:
        """Which steps are one of those matrices."""
        if tables is None:
            return np.zeros(len(self.steps), bool)
        return np.asarray(charges_alike(self.steps[:, None], tables).any(axis=1))


class Policy(ABC):
    """`offsets` are the amounts, by level, that raw materials add to every matrix's levels."""

    bounds: Bounds
    limits: StepLimits

    @abstractmethod
    def is_familiar(self, table: Floats) -> bool:
        """False if the response to that matrix would only be a guess."""

    @abstractmethod
    def settled(self, tables: Floats) -> Floats:
        """Shape (tables, LEVELS): what is expected once the burden has descended."""

    @abstractmethod
    def evaluate(self, steps: Floats, offsets: Floats) -> Options: ...

    @abstractmethod
    def choose(self, options: Options, barred: Floats | None = None) -> int:
        """The number of the step to take, which is none of the `barred` matrices."""

    @abstractmethod
    def towards(self, present: Floats, wanted: Floats, offsets: Floats) -> tuple[Options, int]:
        """Some steps, and which of them puts the burden most nearly where `wanted` does."""

    def options(self, present: Floats, offsets: Floats) -> Options:
        """Every step that the unit allows."""
        return self.evaluate(legal_steps(present, self.bounds, self.limits), offsets)

    def repriced(self, options: Options, offsets: Floats) -> Options:
        """The same steps under other offsets."""
        return self.evaluate(options.steps, offsets)

    def final_matrix(self, present: Floats, offsets: Floats) -> Floats:
        """The matrix at which the policy would stop, if the furnace responded as expected."""
        for _ in range(_MAX_STEPS):
            options = self.options(present, offsets)
            if not (step := self.choose(options)):
                break
            present = options.steps[step]
        return present
