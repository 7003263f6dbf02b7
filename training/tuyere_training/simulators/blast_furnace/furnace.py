"""The furnace as a whole, stepped minute by minute.

The loop works on plain floats. For one furnace that is several times faster than numpy, whose
overhead on each call is more than the arithmetic. Furnaces share no state.
"""

import math
from collections.abc import Iterable
from dataclasses import replace

from tuyere_models.plant.matrix import Matrix

from .burden import Burden, RawMaterials
from .chutes import with_own_chute
from .constants import DAY, OFF_BLAST, REAL_PACE, SLOW_STEP, Constants, draw_constants
from .gas import GasPattern, Materials, blast_pressure, gas_pattern, normal_drive
from .grade import CHILL, Condition, Grader
from .hearth import Hearth, Heat, blast_per_tonne
from .history import History, Recorder, Truth
from .layers import chargeable
from .operator import Operator, Reason
from .randomness import Draws, Drift, draws
from .sensors import SIGNALS, Fault, Sensors
from .stoves import Stoves
from .top import Top
from .trials import Trials, bounds_of, house_matrix
from .upsets import Precursor, Upset, Upsets, build_up_hazard, wall_overheat_hazard


class Furnace:
    """One simulated furnace. `copy.deepcopy` branches it, and both meet the same disturbances."""

    def __init__(
        self,
        seed: int,
        *,
        matrix: Matrix | None = None,
        trials: bool = True,
        constants: Constants | None = None,
        house: Matrix | None = None,
    ) -> None:
        """It starts full of `matrix`, by default its house matrix."""
        if seed < 0:
            raise ValueError(f"a seed is 0 or more, not {seed}")
        self.seed = seed
        self.constants = constants = constants or draw_constants(seed)
        self.trials = trials  # whether the operator tries matrices; may be changed at any time
        self.minute = 0  # the next one to be simulated
        self.bounds = bounds_of(constants.shaft)
        self.house_matrix = house or house_matrix(seed, constants.shaft, self.bounds)
        self.normal = gas_pattern(self.house_matrix, constants.shaft)  # grades are relative to it
        self._matrix = chargeable(matrix or self.house_matrix, self.bounds.chute)
        self._recorded: Matrix | None = None

        self._drive = normal_drive(constants.top_pressure, constants.pressure_drop)
        self._normal_resistance = self.normal.resistance()
        self._normal_blast_per_tonne = blast_per_tonne(
            constants.coke, constants.coal, self.normal.eta_co, constants.oxygen_enrichment
        )
        self._iron_rate = 60 * constants.blast_volume / self._normal_blast_per_tonne  # t/h

        self._raw = RawMaterials(seed)
        self._burden = Burden(constants.shaft, self._matrix, self._raw.materials(0.0))
        self._hearth = Hearth(seed, constants)
        self._stoves = Stoves(seed, constants)
        self._top = Top(seed, constants, self._burden.pattern.top_temperature)
        self._upsets = Upsets(seed)
        self._operator = Operator(seed, constants, constants.coal * self._iron_rate / 1000)
        self._trials = Trials(seed, constants, self.bounds)
        self._sensors = Sensors(seed, constants)
        self._grader = Grader(constants.resistance_wander)

        self._wander = Drift(constants.resistance_wander, 45)
        self._flutter = Drift(0.1 * constants.resistance_wander, 4)
        self._eta_co_wander = Drift(constants.eta_co_wander, 70)
        self._eta_co = self._analysed = self._shift_eta_co = self._burden.pattern.eta_co
        self._blast = self._wall_heat = 1.0  # shares of normal
        self._swing = self._excess = self._shift_excess = 0.0
        self._chilled_since = -1

        # Each slow step sets these.
        self._yield = 1.0  # iron for each m³ of blast, as a share of normal
        self._base_resistance = self._base_wall_heat = 1.0  # without upsets and wander
        self._variability = 1.0  # multiplies every wander
        self._burden_hazard = self._wall_hazard = 0.0  # an hour

    @property
    def matrix(self) -> Matrix:
        return self._matrix

    @property
    def materials(self) -> Materials:
        """Today's. This is hidden truth."""
        return self._raw.materials(self._operator.extra_coke / self.constants.coke)

    def on_other_days(self, seed: int, matrix: Matrix | None = None) -> "Furnace":
        """The same furnace under that seed's disturbances, without trials of the matrix."""
        return Furnace(
            seed, matrix=matrix, trials=False, constants=self.constants, house=self.house_matrix
        )

    def set_matrix(self, matrix: Matrix) -> None:
        """Charge `matrix` from the next minute on."""
        self._matrix = chargeable(matrix, self.bounds.chute)
        self._trials.forget()

    def set_coal(self, rate: float | None) -> None:
        """Hold the coal at that many t/h, at full blast. None hands fuel back to the operator."""
        self._operator.trims_fuel = rate is None
        if rate is not None:
            self._operator.set_coal(rate)

    def cool(self, coke: float, minutes: int) -> None:
        """Take the heat of that many kg of coke per tonne from the hearth, for that long."""
        self._hearth.cool(coke, minutes)

    @property
    def production(self) -> float:
        """t of iron a day, in normal running."""
        return 24 * self._iron_rate

    @property
    def extra_coke(self) -> float:
        """kg/t that the operator charges above the normal coke rate."""
        return self._operator.extra_coke

    def steady_state(self, matrix: Matrix) -> GasPattern:
        """Where `matrix` would settle under today's raw materials. This is hidden truth."""
        matrix = chargeable(matrix, self.bounds.chute)
        return gas_pattern(matrix, self.constants.shaft, self.materials)

    def bring_on(
        self,
        upset: Upset,
        build_up: int | None = None,
        precursor: Precursor = Precursor.TIGHTENING,
    ) -> None:
        """Start an upset. A hang or channel comes after `build_up` minutes, by default 15-150."""
        self._upsets.bring_on(upset, self.minute, build_up, precursor)

    def fail_sensor(self, *signals: str, minutes: int, fault: Fault = Fault.MISSING) -> None:
        """Make the named signals' sensors fail, or all sensors if none is named."""
        self._sensors.fail(fault, signals or tuple(SIGNALS), self.minute, minutes)

    def stop(self, minutes: int) -> None:
        """Take the blast off over about 45 minutes, keep it off for `minutes`, and restart."""
        self._operator.stop(self.minute, minutes)

    def advance(self, minutes: int) -> History:
        if minutes < 0:
            raise ValueError(f"cannot advance by {minutes} minutes")
        recorder = Recorder(self.minute)
        for _ in range(minutes):
            if self.minute % SLOW_STEP == 0:
                self._slow_step()
            if self._matrix is not self._recorded:
                if self._matrix != self._recorded:
                    recorder.matrices.append((self.minute, self._matrix))
                self._recorded = self._matrix
            self._step(recorder)
            self.minute += 1
        return recorder.history()

    def _slow_step(self) -> None:
        constants, raw, burden = self.constants, self._raw, self._burden
        operator, upsets, hearth = self._operator, self._upsets, self._hearth
        running = self._blast > 0.5
        if running:
            self._shift_eta_co += (self._eta_co - self._shift_eta_co) * SLOW_STEP / 240
            self._shift_excess += (self._excess - self._shift_excess) * SLOW_STEP / 240
        if self.trials:
            # Probes above the burden and stave temperatures show this to an operator.
            unbalanced = (
                burden.pattern.centre_flow < 0.72 or abs(burden.pattern.wall_flow - 1) > 0.13
            )
            uneasy = unbalanced or self._shift_excess > 0.06
            calm = operator.reason is Reason.NONE and not uneasy
            self._matrix = self._trials.step(
                self.minute, self._matrix, self.materials, self._shift_eta_co, uneasy, calm
            )

        raw.step(self.minute)
        coal = 1000 * operator.coal_rate / self._iron_rate  # kg per tonne of normal production
        self._yield = self._normal_blast_per_tonne / blast_per_tonne(
            constants.coke + operator.extra_coke,
            constants.coal,
            self._shift_eta_co,
            operator.oxygen_enrichment,
        )
        production = self._blast * self._yield
        if hearth.si > CHILL * constants.si:
            self._chilled_since = -1
        elif self._chilled_since < 0:
            self._chilled_since = self.minute
        descent = production * upsets.descent
        burden.step(self._matrix, self.materials, descent, self._chilled_since >= 0)

        heat = Heat(coke=operator.extra_coke, other=-10.0)  # an idle hearth only loses heat
        if running:
            heat = Heat(
                coke=operator.extra_coke,
                coal=coal - constants.coal * production,
                eta_co=self._eta_co - self.normal.eta_co,
                blast_temperature=self._stoves.temperature - constants.blast_temperature,
                blast_moisture=raw.blast_moisture.value,
                wall_load=self._wall_heat - 1 - 0.6 * upsets.wall_heat,
                other=raw.heat.value - upsets.heat_loss - 38 * upsets.leak,
            )
        hearth.warm(heat, (operator.top_pressure - constants.top_pressure) * running)

        centre, wall = burden.pattern.centre_flow, burden.pattern.wall_flow
        self._base_resistance = burden.resistance(hearth.si - constants.si, hearth.liquid)
        self._base_resistance /= self._normal_resistance
        excess = self._excess_for(self._base_resistance)
        self._burden_hazard = constants.upset_tendency * build_up_hazard(excess, centre, wall)
        self._wall_hazard = wall_overheat_hazard(wall, burden.accretion)
        self._variability = math.exp(raw.variability.value + 1.5 * max(0.0, 0.8 - centre))
        self._base_wall_heat = burden.wall_heat() / self.normal.wall_flow**1.5

    def _step(self, recorder: Recorder) -> None:
        minute, constants = self.minute, self.constants
        operator, upsets, stoves, top = self._operator, self._upsets, self._stoves, self._top
        drawn = draws(self.seed, minute)

        hazards = self._burden_hazard, self._wall_hazard
        upsets.step(minute, drawn, self._blast, *hazards, stove_change=stoves.dip > 0)
        operator.read_stock_line(top.stock_line)
        operator.step(minute, drawn, self._excess, upsets, self._chilled_since >= 0)
        stoves.step(minute)
        for assay in self._hearth.step(minute, self._blast > 0.3):
            operator.read_assay(assay.cast, assay.si)
            recorder.assays.append(assay)

        variability = self._variability * (1 + 0.7 * upsets.roughness)
        self._swing += (self._wander.step(drawn.resistance * variability) - self._swing) * 0.4
        flutter = self._flutter.step(drawn.flutter * (variability + 2 * upsets.roughness))
        resistance = self._base_resistance * math.exp(self._swing + flutter)
        resistance *= (1 + upsets.tightness) * (1 - 0.35 * upsets.channel)
        self._excess += (self._excess_for(resistance) - self._excess) / 3
        self._blast = blast = operator.blast * resistance**-constants.blower_droop

        ripple = constants.top_pressure_noise * drawn.top_pressure * (1 + 2 * upsets.roughness)
        ripple += upsets.pressure_spike - top.pressure_dip
        held = operator.top_pressure
        # The shaft's volume keeps most of the top's ripple from the tuyeres.
        tuyeres = blast_pressure(
            held + 0.3 * ripple * blast, self._drive, resistance, blast * (1 - stoves.dip)
        )
        self._heat_top(drawn, variability)
        metered = blast * (1 + stoves.surge)
        if operator.reason is Reason.UPSET:
            metered += constants.snort_share * max(0.0, 0.75 - blast)

        readings, faulty = self._sensors.read(
            minute,
            drawn,
            [
                constants.blast_volume * constants.meter_gain * metered,
                tuyeres,
                max(0.0, held + ripple * blast),
                *self._top_gas(drawn, variability),
                stoves.temperature - 300 * max(0.0, 1 - blast / 0.3),
                operator.oxygen_enrichment / (1 + stoves.surge),
                operator.coal_rate,
                top.stock_line,
                constants.cooling_water_rise * self._wall_heat,
                *top.uptakes,
            ],
        )
        recorder.add(readings, faulty, self._truth())

    def _excess_for(self, resistance: float) -> float:
        """The share by which `resistance` raises the pressure drop at the normal blast."""
        top = self.constants.top_pressure
        drop = blast_pressure(top, self._drive, resistance, 1.0) - top
        return drop / self.constants.pressure_drop - 1

    def _heat_top(self, drawn: Draws, variability: float) -> None:
        top, upsets, blast = self._top, self._upsets, self._blast
        top.descend(self.minute, drawn, blast * self._yield * upsets.descent, upsets)
        steady = (
            self._burden.pattern.top_temperature
            - 10 * self._raw.burden_moisture.value
            - 300 * (self._yield - 1)  # more iron for the same gas takes more of its heat
            - 110 * (1 - blast)
        )
        top.heat(drawn, steady, blast, variability, upsets)
        wall = self._base_wall_heat * (1 + upsets.wall_heat + 0.4 * upsets.channel)
        wall *= (0.35 + 0.65 * blast) * (1 + 0.002 * top.wander.value)
        self._wall_heat += (wall - self._wall_heat) / 15

    def _top_gas(self, drawn: Draws, variability: float) -> tuple[float, float, float]:
        """CO, CO2 and H2 in % at the analyser, which lags the furnace by a few minutes."""
        operator, upsets = self._operator, self._upsets
        wander = self._eta_co_wander.step(drawn.eta_co * variability)
        if self._blast < OFF_BLAST:
            return math.nan, math.nan, math.nan
        self._analysed += (self._eta_co - self._analysed) * 0.4
        self._eta_co = (
            self._burden.pattern.eta_co
            + wander
            - 0.012 * self._top.wander.value  # gas that leaves hotter has done less work
            - 3.5 * math.log(max(0.7, self._blast))  # slower gas has longer to react
            - upsets.eta_co_loss
        )
        # Nitrogen makes up the rest, so oxygen enriches the top gas as it does the blast.
        oxides = 42.0 + 1.1 * operator.oxygen_enrichment + 0.15 * self._top.pressure_dip
        co2 = oxides * self._analysed / 100
        coal = 1000 * operator.coal_rate / self._iron_rate
        h2 = 1.0 + 0.013 * coal + 0.06 * self._raw.blast_moisture.value + 1.8 * upsets.leak
        return oxides - co2, co2, h2 - 0.15 * wander

    def _truth(self) -> Truth:
        constants, upsets, top = self.constants, self._upsets, self._top
        minute, phase = self.minute, self._upsets.phase
        cut = self._operator.reason is Reason.UPSET
        now = Condition(
            blast=self._blast,
            cut_for_upset=cut,
            stalled=minute - upsets.since if phase is Upset.HANGING else 0,
            slip=upsets.slip if phase is Upset.SLIP and minute > upsets.since else 0.0,
            excess=self._excess,
            roughness=upsets.roughness,
            warming=upsets.warming,
            channel=upsets.channel,
            wall_heat=self._wall_heat,
            si=self._hearth.si / constants.si,
            eta_co=self._eta_co - self.normal.eta_co,
            resistance_swing=self._excess / (0.83 * constants.resistance_wander),
            top_swing=(top.wander.value + upsets.top_heat) / constants.top_temperature_wander,
        )
        upset, onset = Upset.NONE, -1
        if phase is not Upset.NONE:
            upset, onset = phase, upsets.onset
        elif upsets.wall_heat > 0.2:
            upset, onset = Upset.WALL_OVERHEAT, upsets.wall_onset
        elif upsets.leak > 0.05:
            upset, onset = Upset.CHILL, upsets.leak_onset
        elif self._chilled_since >= 0:
            upset, onset = Upset.CHILL, self._chilled_since
        return Truth(
            grade=self._grader.step(minute, now),
            upset=upset,
            upset_onset=onset,
            blast_cut=cut,
            blast=self._blast,
            pressure_drop_excess=self._excess,
            centre_flow=self._burden.pattern.centre_flow,
            wall_flow=self._burden.pattern.wall_flow,
            eta_co=self._eta_co if self._blast >= OFF_BLAST else math.nan,
            top_temperature=sum(top.uptakes) / 4,
            si=self._hearth.si,
        )


def real_furnace(seed: int, own_chute: bool = True, change_every: int = REAL_PACE) -> Furnace:
    """One whose operator changes the matrix about once in that many minutes."""
    constants = replace(draw_constants(seed), trial_period=change_every)
    return Furnace(seed, constants=with_own_chute(constants, seed) if own_chute else constants)


def simulate(seeds: Iterable[int], days: float) -> list[History]:
    """The history of each seed's furnace, run by its simulated operator."""
    return [Furnace(seed).advance(round(days * DAY)) for seed in seeds]
