"""The operator, who sets blast, top pressure, oxygen and fuel, and reacts to upsets late."""

from enum import Enum, auto

from .constants import DAY, MONTH, Constants
from .outages import FIRST_AFTER, next_outage
from .randomness import Draws, generator, log_uniform
from .upsets import Upset, Upsets

_STOPS_A_MONTH = 1.2
_SLOWDOWNS_A_MONTH = 3.0  # for lack of ladles, coke or power, while the furnace is healthy
_SET_POINT_CHANGES_A_DAY = 5.0
_LOW_STOCK = 0.8  # m below its set point at which the stock line calls for less blast


class Reason(Enum):
    """Why the blast is below its set point."""

    NONE = auto()
    TRIM = auto()  # a precaution, or a cause outside the furnace
    UPSET = auto()
    STOP = auto()


class Operator:
    def __init__(self, seed: int, constants: Constants, normal_coal_rate: float) -> None:
        self._seed, self._constants = seed, constants
        self._normal_coal_rate = normal_coal_rate
        self.blast = 1.0  # share of normal
        self.top_pressure = float(constants.top_pressure)  # kPa
        self.oxygen_enrichment = constants.oxygen_enrichment  # points
        self.coal_rate = normal_coal_rate  # t/h
        self.extra_coke = 0.0  # kg/t
        self.reason = Reason.NONE
        self.trims_fuel = True  # on each cast's first assay

        self._blast_set, self._top_set = 1.0, self.top_pressure
        self._oxygen_set = self.oxygen_enrichment
        self._extra_coal = 0.0  # kg/t
        self._allowed = 1.0  # share of the blast set point
        self._pace = 0.4  # share of the gap to the wanted blast that closes in a minute
        self._top_pace = 0.4  # likewise for top pressure
        self._caution = 1.0  # multiplies the waits while the blast is raised after an upset
        self._top_follows = 1.0  # how steeply top pressure is lowered with the blast
        self._next_cut = self._next_raise = 0
        self._stop_until = 0
        self._upset_for = self._warned_for = 0.0  # min for which an upset, or its signs, have shown
        self._reaction = constants.reaction
        self._stock_low = False
        self._last_cast, self._last_error = 0, 0.0
        self.outage = next_outage(seed, FIRST_AFTER)  # the present one, or the next

    def stop(self, minute: int, minutes: int) -> None:
        """Take the blast off over about 45 minutes, and keep it off for `minutes`."""
        self.reason = Reason.STOP
        self._next_cut = minute
        self._stop_until = self._next_raise = minute + 45 + minutes

    def set_coal(self, rate: float) -> None:
        """Set the t/h of coal at full blast."""
        self._extra_coal = self._constants.coal * (rate / self._normal_coal_rate - 1)

    def read_assay(self, cast: int, si: float) -> None:
        """Trim coal on each cast's first result, and coke when coal has gone far enough."""
        if cast <= self._last_cast:
            return
        error = max(-0.3, min(0.3, self._constants.si - si))
        trim = 8 * error + 24 * (error - self._last_error)
        self._last_cast, self._last_error = cast, error
        if not self.trims_fuel:
            return
        self._extra_coal += trim
        if abs(self._extra_coal) > 10:
            moved = 3.0 if self._extra_coal > 0 else -3.0
            self.extra_coke = max(-40.0, min(60.0, self.extra_coke + moved))
            self._extra_coal -= moved / 0.85

    def read_stock_line(self, metres: float) -> None:
        self._stock_low = metres > self._constants.stock_line + _LOW_STOCK

    def step(self, minute: int, draws: Draws, excess: float, upsets: Upsets, chilled: bool) -> None:
        """`excess` is the share by which pressure drop is above what this blast should give."""
        if draws.set_points < _SET_POINT_CHANGES_A_DAY / DAY:
            self._change_set_points(minute)
        if minute < self._stop_until:
            if minute >= self._next_cut:
                self._allowed = max(0.0, self._allowed - 0.125)
                self._pace = self._top_pace = 0.4
                self._next_cut = minute + 5
        else:
            self._watch(minute, draws, excess, upsets, chilled)
            if self._allowed < 1 and minute >= self._next_raise:
                self._raise_blast(minute)
        self._move_valves(self._meet_outage(minute))

    def _meet_outage(self, minute: int) -> bool:
        """Cuts the blast when an outage calls for it, and returns whether there is one."""
        outage = self.outage
        if minute == outage.cut and outage.depth and self.reason is Reason.NONE:
            self._trim(minute, outage.depth, outage.end - minute)
            self._top_follows = 1.3
        if minute >= outage.end:
            self.outage = next_outage(self._seed, minute)
        return minute >= outage.start

    def _watch(
        self, minute: int, draws: Draws, excess: float, upsets: Upsets, chilled: bool
    ) -> None:
        constants = self._constants
        # A channel shows at once in the uptakes; a hang only when the stock rod stops moving.
        if upsets.phase is Upset.HANGING:
            self._upset_for += 1
        elif upsets.phase is Upset.CHANNELLING or (
            upsets.phase is Upset.SLIP and upsets.slip > 1.2
        ):
            self._upset_for += 2.5
        else:
            self._upset_for = 0
        # Less blast does not cure a burden that is always tight, so trimming has a limit.
        tight = excess > constants.tolerance + 0.8 * (1 - self._allowed)
        hot_or_chilled = (upsets.wall_heat > 0.6 or chilled) and self._allowed > 0.88
        self._warned_for = (
            self._warned_for + 1 if tight or hot_or_chilled else max(0.0, self._warned_for - 2)
        )

        if self._upset_for or self._warned_for:
            self._next_raise = max(self._next_raise, minute + 3)
        if minute < self._next_cut:
            return
        if self._upset_for >= self._reaction:
            self._cut(minute, upsets.phase)
        elif self._warned_for >= 1.5 * self._reaction:
            rng = generator(self._seed, "trim", minute)
            self._trim(minute, rng.uniform(0.04, 0.11), round(rng.uniform(15, 60)))
        elif self.reason is Reason.NONE and upsets.phase is Upset.NONE:
            if draws.stop < _STOPS_A_MONTH / MONTH:
                rng = generator(self._seed, "stop", minute)
                self.stop(minute, round(log_uniform(rng, 120, DAY)))
            elif draws.slowdown < _SLOWDOWNS_A_MONTH / MONTH:
                rng = generator(self._seed, "slowdown", minute)
                self._trim(minute, rng.uniform(0.05, 0.22), round(log_uniform(rng, 15, 240)))
            elif self._stock_low:
                # Charging has been held up, and can only catch up with a slower descent.
                rng = generator(self._seed, "low stock", minute)
                self._trim(minute, rng.uniform(0.04, 0.14), round(log_uniform(rng, 10, 45)))

    def _trim(self, minute: int, cut: float, minutes: int) -> None:
        self._allowed *= 1 - cut
        self._pace, self._warned_for = 0.3, 0
        self._next_raise = max(self._next_raise, minute + minutes)
        if self.reason is Reason.NONE:
            self.reason, self._top_follows = Reason.TRIM, 0.6

    def _cut(self, minute: int, phase: Upset) -> None:
        """Each cut that does not end the upset is followed by a deeper one."""
        rng = generator(self._seed, "cut", minute)
        if phase is Upset.HANGING:
            self._allowed = max(0.07, self._allowed - rng.uniform(0.12, 0.38))
        elif phase is Upset.CHANNELLING:
            self._allowed = min(self._allowed, max(0.45, self._allowed - rng.uniform(0.12, 0.3)))
        else:
            self._allowed = min(self._allowed, rng.uniform(0.75, 0.9))
        if self.reason is not Reason.UPSET:
            self._top_follows = rng.uniform(0.9, 1.7)
            self._caution = log_uniform(rng, 0.4, 4)
        self.reason = Reason.UPSET
        # Where the top is let down faster than the blast, pressure drop rises before it falls.
        self._pace, self._top_pace = rng.uniform(0.15, 0.55), rng.uniform(0.2, 0.6)
        self._next_cut = minute + int(rng.integers(6, 15))
        self._next_raise = minute + round(log_uniform(rng, 8, 45))

    def _raise_blast(self, minute: int) -> None:
        rng = generator(self._seed, "raise", minute)
        stopped = self.reason is Reason.STOP
        if self._allowed < 0.6:
            step = rng.uniform(0.1, 0.2) if stopped else rng.uniform(0.15, 0.4)
        else:
            step = rng.uniform(0.02, 0.07)
        self._allowed, self._pace = min(1.0, self._allowed + step), 0.3
        wait = self._constants.recovery * log_uniform(rng, 0.4, 2.5)
        if self.reason is Reason.UPSET and self._allowed > 0.6:
            wait *= self._caution
        self._next_raise = minute + round(wait + 10 * stopped)
        if self._allowed == 1:
            self.reason = Reason.NONE

    def _change_set_points(self, minute: int) -> None:
        rng, constants = generator(self._seed, "set points", minute), self._constants
        self._reaction = constants.reaction * log_uniform(rng, 0.6, 1.6)
        self._blast_set = 1 + 0.6 * (self._blast_set - 1) + rng.normal(0, 0.013)
        if rng.random() < 0.25:
            self._top_set = constants.top_pressure + round(rng.normal(0, 2))
        if rng.random() < 0.4:
            self._oxygen_set = max(0.0, constants.oxygen_enrichment + rng.normal(0, 0.3))

    def _move_valves(self, in_outage: bool) -> None:
        allowed = self._allowed
        self.blast += (self._blast_set * allowed - self.blast) * self._pace
        follows = 1.3 if self.reason is Reason.STOP else self._top_follows
        top = self._top_set * max(0.03 * allowed, min(1 - follows * (1 - allowed), 1.5 * allowed))
        self.top_pressure += (round(top) - self.top_pressure) * self._top_pace
        # Oxygen goes first and comes back last; coal needs enough blast to burn.
        oxygen = self._oxygen_set * (1.0 if allowed > 0.93 else 0.5 if allowed > 0.82 else 0.0)
        self.oxygen_enrichment += ((0.0 if in_outage else oxygen) - self.oxygen_enrichment) * 0.6
        share = 1.0 if allowed > 0.93 else round(allowed, 1) if allowed > 0.5 else 0.0
        coal = self._normal_coal_rate * (1 + self._extra_coal / self._constants.coal) * share
        self.coal_rate = 0.0 if in_outage and self.outage.coal_off else round(2 * coal) / 2
