"""The constants in which one simulated furnace differs from another.

The defaults describe a 2,500 m³ reference furnace, in typical textbook values. Ranges of noise,
stove changes and the operator's habits are spread widely around one real furnace's records.
"""

from dataclasses import dataclass
from functools import partial

from tuyere_models.plant.chute import DEFAULT_CHUTE, FRICTION, Chute
from tuyere_models.plant.matrix import Matrix

from .randomness import generator, log_uniform

SLOW_STEP = 10  # minutes between updates of everything that takes hours to move
DAY = 1440  # minutes
MONTH = 30 * DAY
REAL_PACE = 12 * DAY  # between changes of matrix, in the one plant whose pace we know
OFF_BLAST = 0.10  # share of normal blast below which the furnace is off blast

_ANGLES = (39.5, 38.5, 37.5, 36.5, 35.5, 34.5, 32.0, 29.5, 27.5, 24.5, 21.5)
REFERENCE_MATRIX = Matrix(
    ore_angles=_ANGLES,
    ore_rings=(2, 2, 3, 1, 1, 1, 1, 1, 1, 0, 0),
    coke_angles=_ANGLES,
    coke_rings=(2, 2, 3, 0, 0, 1, 1, 1, 1, 0, 1),
)


@dataclass(frozen=True)
class Shaft:
    """How charge and gas spread over the radius. Tuned to give the directions engineers expect."""

    chute: Chute = DEFAULT_CHUTE  # all that the plant knows of these
    reference: Matrix = REFERENCE_MATRIX  # gives the centre and the wall the gas that they need
    tilt_error: float = 0.0  # degrees by which the chute stands wider than it is set
    friction: float = FRICTION
    ore_throw: float = 0.0  # degrees by which ore flies wider than coke from the same angle
    ore_slope: float = 30.0  # degrees of repose, towards the axis
    coke_slope: float = 33.0
    coke_push: float = 0.10  # share of the coke that falling ore pushes to the centre
    segregation: float = 0.375  # how much coarser the burden is at the centre than at the wall
    wall_leak: float = 0.6  # extra gas along the wall
    chimney: float = 0.8  # extra gas up the axis
    eta_co: float = 48.0  # %, under the reference matrix
    top_temperature: float = 170.0  # °C, under the reference matrix
    centre_relief: float = 0.25  # how steeply the cohesive zone's resistance falls with that flow
    wall_relief: float = 0.75
    slowness: float = 1.0  # multiplies the lags behind a change of matrix
    # Multiply a matrix's effect on gas use, and on all else: for furnaces that defy these rules.
    effects: tuple[float, float] = (1.0, 1.0)


@dataclass(frozen=True)
class Constants:
    shaft: Shaft = Shaft()

    # The normal operating point.
    blast_volume: float = 4200.0  # m³/min
    top_pressure: float = 220.0  # kPa, gauge
    pressure_drop: float = 165.0  # kPa
    blast_temperature: float = 1180.0  # °C
    oxygen_enrichment: float = 3.0  # points of O2 above air
    coal: float = 150.0  # kg/t
    coke: float = 360.0  # kg/t
    si: float = 0.45  # %
    stock_line: float = 1.5  # m below zero
    cooling_water_rise: float = 4.5  # K
    charge_period: float = 9.6  # min
    cast_period: float = 120.0  # min

    # The hearth and its laboratory.
    heat_gain: float = 1.0  # multiplies the effect on Si of fuel and of the other measured causes
    heat_delay: float = 1.0  # multiplies their dead times
    laboratory_wait: tuple[float, float] = (20.0, 60.0)  # min that most results take

    # Stoves and blower.
    stove_period: float = 55.0  # min
    stove_change: float = 7.0  # min that filling the fresh stove takes
    stove_dip: float = 0.12  # share of the blast that the filling takes from the furnace
    stove_surge: float = 0.06  # share by which the blower's flow jumps as the filling starts
    stove_cooling: float = 60.0  # K that the blast cools over one stove's turn
    blower_droop: float = 0.15  # share of flow lost per unit of extra resistance

    # Random variation in normal running, as standard deviations.
    resistance_wander: float = 0.025  # share
    top_temperature_wander: float = 16.0  # K
    uptake_wander: float = 0.04  # share of an uptake's temperature
    eta_co_wander: float = 0.4  # points
    top_pressure_noise: float = 0.3  # kPa
    cast_noise: float = 0.055  # % Si

    # The effects of each charge on the top gas.
    surface_heating: float = 10.0  # K/min that the top gas warms between charges
    charging_dip: float = 1.0  # kPa of top pressure, as a hopper is pressurised
    uptake_gains: tuple[float, ...] = (1.0, 1.0, 1.0, 1.0)

    upset_tendency: float = 1.0  # multiplies the hazard of hanging and channelling

    # The operator.
    reaction: float = 12.0  # min from a clear sign of an upset to the blast cut
    tolerance: float = 0.12  # excess of pressure drop that the operator accepts
    recovery: float = 8.0  # min between steps of blast on the way back up
    trial_period: float = 1000.0  # min between matrix trials

    # The instruments.
    meter_gain: float = 1.0  # blast meters tend to read high
    snort_share: float = 0.0  # share of a deep cut that the snort valve vents after the meter
    meter_noise: float = 0.005  # share of the normal blast
    sensor_noise: float = 1.0  # multiplies the noise of the other instruments
    purge_period: int = 480  # min between purges of the gas analyser
    fault_rate: float = 8.0  # sensor faults a month


def draw_constants(seed: int) -> Constants:
    rng = generator(seed, "constants")
    between, spread = rng.uniform, partial(log_uniform, rng)
    size = rng.random()  # bigger furnaces run at higher pressure, on hotter blast
    coal = between(110, 180)
    return Constants(
        shaft=Shaft(
            ore_throw=between(-1.0, 2.0),
            coke_push=0.10 * between(0.7, 1.3),
            segregation=0.375 * between(0.7, 1.3),
            wall_leak=0.6 * between(0.7, 1.3),
            chimney=0.8 * between(0.7, 1.3),
            eta_co=between(44.5, 50.0),
            top_temperature=between(155, 245),
        ),
        blast_volume=2200 * 3.0**size,
        top_pressure=round(155 + 90 * size + between(-20, 20)),
        pressure_drop=128 + 52 * size + between(-12, 12),
        blast_temperature=1080 + 120 * size + between(-60, 50),
        oxygen_enrichment=between(1.5, 5.5),
        coal=coal,
        coke=between(495, 530) - coal,
        si=between(0.38, 0.58),
        stock_line=between(1.2, 2.0),
        cooling_water_rise=between(2.8, 5.5),
        charge_period=between(6.0, 11.0),
        cast_period=between(103, 144),
        stove_period=between(40, 85),
        stove_change=between(5, 11),
        stove_dip=between(0.01, 0.18),
        stove_surge=between(0.0, 0.10),
        stove_cooling=spread(8, 220),
        blower_droop=between(0.0, 0.35),
        resistance_wander=between(0.02, 0.048),
        top_temperature_wander=between(6, 30),
        uptake_wander=spread(0.025, 0.09),
        eta_co_wander=spread(0.35, 0.9),
        top_pressure_noise=spread(0.12, 0.9),
        cast_noise=between(0.063, 0.08),
        surface_heating=spread(7, 30),
        charging_dip=spread(0.35, 2.5),
        uptake_gains=tuple((1 + 0.08 * rng.standard_normal(4).clip(-2, 2)).tolist()),
        upset_tendency=spread(0.65, 1.6),
        reaction=spread(6, 25),
        tolerance=between(0.11, 0.19),
        recovery=spread(4, 16),
        trial_period=between(700, 1400),
        meter_gain=between(0.98, 1.12),
        meter_noise=spread(0.0025, 0.012),
        sensor_noise=spread(0.5, 2.0),
        purge_period=int(rng.choice([240, 480, 720, 1440])),
        fault_rate=spread(4, 14),
        snort_share=max(0.0, between(-0.5, 0.9)),
    )
