"""Choosing the next matrix by what is believed of the furnace's response.

Each step has four *merits*: its expected gain, the uncertainty of that, what watching it would
teach, and what a second step could add to it. The actor says how much each counts in the present
state, so that one actor serves every chute. The search has no actor, and counts the first two.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from tuyere_models.core.arrays import Floats, Mask
from tuyere_models.plant.blast_furnace import StepLimits, least_tilt
from tuyere_models.plant.matrix import ANGLES, RINGS
from tuyere_models.plant.matrix_bounds import Bounds
from tuyere_models.runtime.task import Graph
from tuyere_models.tasks.charging.belief import CENTRE, CENTRE_DRAWS, ERROR_DRAWS, Belief
from tuyere_models.tasks.charging.burden_profile import burden_profiles
from tuyere_models.tasks.charging.levels import DROP, GAS_USE, LEVELS, WALL
from tuyere_models.tasks.charging.objective import COSTS, MOVE_PRICE, TopHeat, costs, worth
from tuyere_models.tasks.charging.options import Options, Policy
from tuyere_models.tasks.charging.prior import Prior, model_errors, size_of
from tuyere_models.tasks.charging.steps import steps_towards

OBSERVED, ACTIONS = 11, 4
MOSTLY = 0.5  # a step with less of the plant's own evidence than this share is a trial
# An action from -1 to 1 spans these weights: of uncertainty, of what is taught, of a second step,
# and of moving at all.
_WEIGHTS = np.array([(-1.2, 0.6), (-0.1, 0.2), (0.0, 1.0), (-0.05, 0.15)])
# A plant's usual matrix is taken to leave the centre open: its flow's mean, and its sd.
_USUAL_CENTRE = 1.05, 0.08
_CENTRE_A_WALL = 0.8  # % of centre flow lost when raw materials add 1 % of wall heat
_LEADING = 24  # of the pairs of steps, only those are tried that have one of this many best
# A step may be expected to lose this much, in points, and it may risk this much by two sds.
_MAX_LOSS, _MAX_RISK = 0.1, 1.0
_MAX_SHORTFALL = 0.3  # the share of the search's gain that an actor may give up
_MAX_SIZE = 8.0  # usual steps from the usual matrix; beyond them the prior has seen little


@dataclass(frozen=True)
class Prospects(Options):
    """Options, with all that an actor weighs."""

    terms: Floats  # shape (steps, EFFECTS, TERMS): how each step moves them
    effects: Floats  # shape (steps, MEMBERS, EFFECTS), without offsets
    centre: Floats  # shape (steps,): the expected centre flow
    policy: "LearningPolicy"

    @cached_property
    def plant_shares(self) -> Floats:
        """For each step, how much of its effect on gas use rests on the plant's own evidence."""
        return self.policy.belief.plant_shares(self.terms[:, GAS_USE], GAS_USE)

    @cached_property
    def merits(self) -> Floats:
        """Shape (steps, 4), in points but for what is taught, which is in nats."""
        gain, moves = self.gains.mean(axis=1), self.levels - self.levels[0]
        taught = np.log1p(moves.var(axis=1) * self.policy.precisions).sum(axis=-1) / 2
        return np.column_stack([gain, self.gains.std(axis=1), taught, self._second_gains(gain)])

    def _second_gains(self, gain: Floats) -> Floats:
        """What the best second step would add, if the effects of two steps add up."""
        levels, centre, top = self.levels.mean(axis=1), self.centre, self.policy.top
        alone = worth(levels, centre, top)
        doubt = gain - (alone - alone[0])  # the price of moving, and of uncertainty
        first = np.argsort(0.3 * levels[:, DROP] - levels[:, GAS_USE], kind="stable")[:_LEADING]
        both = levels[first, None] + levels - levels[0], centre[first, None] * centre / centre[0]
        pairs = worth(*both, top) - alone[0] + doubt[first, None] + doubt
        best = pairs.max(axis=0)
        best[first] = np.maximum(best[first], pairs.max(axis=1))
        added: Floats = np.maximum(best - gain, 0)
        added[0] = 0
        return added

    def allowed(self, barred: Floats | None) -> Mask:
        """The steps that are safe, and not far short of the search's. A trial is a small one."""
        gain, spread = self.merits[:, 0], self.merits[:, 1]
        moved = np.abs(self.steps - self.steps[0]).round(6)
        is_small = moved[:, :, ANGLES].max(axis=(1, 2)) <= least_tilt(self.policy.bounds.chute)
        is_small &= moved[:, :, RINGS].sum(axis=(1, 2)) <= 1
        free = ~self.among(barred) & (is_small | (self.plant_shares >= MOSTLY))
        free &= (gain - 2 * spread >= -_MAX_RISK) | (gain >= spread)
        free[0] = True
        allowed: Mask = free & (
            gain >= (1 - _MAX_SHORTFALL) * self.safe_gains[free].max() - _MAX_LOSS
        )
        return allowed

    def observation(self, allowed: Mask) -> Floats:
        """What the actor sees, shape (OBSERVED,)."""
        merits, belief = self.merits[allowed], self.policy.belief
        best = np.flatnonzero(allowed)[merits[:, 0].argmax()]
        seen = (
            *self.merits[best] * (2, 3, 1, 3),
            3 * self.safe_gains[allowed].max(),
            2 * (merits[:, 0] + merits[:, 3]).max(),
            self.plant_shares[1:].mean() if len(self.steps) > 1 else 0,
            belief.unlike_chance,
            self.costs[0].mean(axis=0).sum(),
            self.levels[0, :, WALL].mean() / 10,
            5 * (self.centre[0] - 1),
        )
        return np.clip(seen, -4, 4)

    def step_for(self, action: Floats, allowed: Mask) -> int:
        low, high = _WEIGHTS.T
        *weights, reluctance = low + (high - low) * (np.clip(action, -1, 1) + 1) / 2
        scores = self.merits @ (1, *weights) - reluctance
        scores[0] = 0
        return int(np.where(allowed, scores, -np.inf).argmax())


@dataclass(frozen=True)
class LearningPolicy(Policy):
    prior: Prior
    belief: Belief
    top: TopHeat
    precisions: Floats  # by level, with which a change's effect is measured; 0 if it is not
    bounds: Bounds
    limits: StepLimits
    actor: Graph | None = None

    def is_familiar(self, table: Floats) -> bool:
        return bool(size_of(self.prior.terms(table[None])[0]) <= _MAX_SIZE)

    def settled(self, tables: Floats) -> Floats:
        return self.belief.expected(self.prior.terms(tables))

    def options(self, present: Floats, offsets: Floats) -> Prospects:
        options = super().options(present, offsets)
        assert isinstance(options, Prospects)
        return options

    def evaluate(self, steps: Floats, offsets: Floats) -> Prospects:
        terms = self.prior.terms(steps)
        effects, moves = self.belief.drawn(terms), terms - terms[0]
        if self.precisions[WALL]:  # its present level is then known, and only its move is not
            effects[..., WALL] += effects[0, :, WALL].mean() - effects[0, :, WALL]
        effects += model_errors(moves)[:, None] * ERROR_DRAWS
        return self._priced(steps, moves, effects, offsets)

    def repriced(self, options: Options, offsets: Floats) -> Prospects:
        assert isinstance(options, Prospects)
        return self._priced(options.steps, options.terms, options.effects, offsets)

    def _priced(self, steps: Floats, moves: Floats, effects: Floats, offsets: Floats) -> Prospects:
        levels, percent = effects[..., : len(LEVELS)] + offsets, effects[..., CENTRE]
        centre = self.centre_flows(effects, offsets)
        priced, opened = costs(levels, centre, self.top), (percent - percent[0]).mean(axis=1)
        common = steps, levels, priced, COSTS, opened, MOVE_PRICE
        return Prospects(*common, moves, effects, centre.mean(axis=1), self)

    @staticmethod
    def centre_flows(effects: Floats, offsets: Floats) -> Floats:
        """Shape (matrices, MEMBERS), from the members' effects."""
        percent = np.clip(effects[..., CENTRE] - _CENTRE_A_WALL * offsets[WALL], -200, 200)
        flows: Floats = (_USUAL_CENTRE[0] + _USUAL_CENTRE[1] * CENTRE_DRAWS) * np.exp(percent / 100)
        return flows

    def choose(self, options: Options, barred: Floats | None = None) -> int:
        assert isinstance(options, Prospects)
        allowed = options.allowed(barred)
        if self.actor is None:
            return int(np.where(allowed, options.safe_gains, -np.inf).argmax())
        return options.step_for(self.actor(options.observation(allowed)[None])[0], allowed)

    def towards(self, present: Floats, wanted: Floats, offsets: Floats) -> tuple[Options, int]:
        steps = steps_towards(present, wanted, self.bounds, self.limits)
        profiles = burden_profiles(np.concatenate([wanted[None], steps]), self.bounds.chute)
        apart = ((profiles[1:] - profiles[0]) ** 2).sum(axis=-1)
        return self.evaluate(steps, offsets), int(apart.argmin())
