"""One slag blow: the iron left in the matte, the roll-outs, and the flame that follows from them.

2 FeS + 3 O₂ + SiO₂ → Fe₂SiO₄ + 2 SO₂. That reaction sets the timing. The flame follows operators'
descriptions, and its figures are this simulator's own: no record of a real one is public.
"""

import numpy as np

from tuyere_models.core.arrays import Floats, Mask

IRON_KG_PER_KMOL = 55.85
NM3_PER_KMOL = 22.41
OXYGEN_PER_IRON = 1.55  # kmol; above the reaction's 1.5, as some of the iron goes to magnetite
TURNING_SECONDS = 20  # to roll the tuyeres out of the bath, or back in


def blowing_minutes(iron: float, blast: float, oxygen: float, efficiency: float) -> float:
    """To oxidise that many tonnes of iron with a blast in Nm³/min, of which a share is oxygen."""
    rate = efficiency * blast * oxygen / (NM3_PER_KMOL * OXYGEN_PER_IRON)  # kmol/min
    return 1000 * iron / IRON_KG_PER_KMOL / rate


def wander(random: np.random.Generator, seconds: int, period: float) -> Floats:
    """A smooth random series with a standard deviation near 1, shape (seconds,)."""
    knots = np.arange(-random.uniform(0, period), seconds + period, period)
    return np.asarray(1.22 * np.interp(np.arange(seconds), knots, random.normal(size=len(knots))))


def random_periods(
    random: np.random.Generator, seconds: int, hourly: float, shortest: int, longest: int
) -> Mask:
    """The seconds of periods that start about `hourly` times an hour. Lengths are in seconds."""
    during = np.zeros(seconds, bool)
    for start in random.integers(0, seconds, random.poisson(hourly * seconds / 3600)):
        during[start : start + random.integers(shortest, longest)] = True
    return during


def _sigmoid(x: Floats) -> Floats:
    return np.asarray(1 / (1 + np.exp(-x)))


class Blow:
    """Each array has one value a second, from the start of the blast to the last frame."""

    def __init__(self, seed: int, number: int) -> None:
        self.identity = (seed, number)
        random = np.random.default_rng([seed, number, 0])

        def about(usual: float, share: float) -> float:
            return usual * float(np.exp(share * random.normal()))

        # One of two slag blows, so half of a charge of 200 t at 14 % Fe.
        iron = about(100, 0.08) * about(0.14, 0.09)
        needed = 60 * blowing_minutes(
            iron, about(600, 0.04), about(0.25, 0.04), min(about(0.92, 0.03), 1)
        )
        # The blast runs on past the end point, so that a late call can be seen to be late.
        self.upright, self.pouring = _roll_outs(random, needed, random.uniform(270, 360))
        seconds = self.seconds = len(self.upright)
        self.blown = np.cumsum(self.upright)  # seconds of blast so far
        # Tuyeres clog and are punched, so the blast is not quite steady.
        blast = 1 + 0.04 * wander(random, seconds, 400)
        burnt = np.cumsum(self.upright * blast)
        self.endpoint = int(np.searchsorted(self.blown, needed))
        # Of the iron that this blow is to remove. Below 0 the matte is being overblown.
        self.iron_left = 1 - burnt / burnt[self.endpoint]

        # The flame grows strong when the bath is hot enough to take up the flux.
        hot = random.uniform(0.65, 0.8)
        self.middle = int(np.argmax(self.iron_left <= hot))
        self.vigour = _sigmoid((hot - self.iron_left) / about(0.02, 0.2))
        # Lead leaves as PbS while FeS remains, and as PbO after. Nine tenths of that shift come
        # in the last 12 % of the blow, earlier or later with the bath's mixing and temperature.
        self.shift = _sigmoid((random.normal(0.04, 0.008) - self.iron_left) / about(0.035, 0.1))
        self.lead = about(1, 0.25)  # in the matte, against the usual

        early, late = 1 - self.vigour, about(1, 0.12) * self.shift
        self.heat = self.vigour + random.normal(0, 0.08) + 0.05 * wander(random, seconds, 300)
        self.brightness = about(1, 0.08) * (1 - 0.6 * early) * (1 - 0.3 * late) * blast
        self.size = about(1, 0.07) * (1 - 0.25 * early) * (1 - 0.3 * late) * np.sqrt(blast)
        self.flicker = 1 - 0.3 * early - 0.55 * self.shift
        # Optical depth. A gust now and then drives the hood's fume across the view.
        gusts = np.convolve(random_periods(random, seconds, 5, 10, 60), np.ones(9) / 9, "same")
        haze = about(0.15, 0.4) * (1 + 1.5 * early) * np.exp(0.4 * wander(random, seconds, 45))
        self.smoke = haze + gusts * about(1.0, 0.4)

    def stage(self, second: int) -> str:
        if second >= self.endpoint:
            return "endpoint"
        return "middle" if second >= self.middle else "early"


def _roll_outs(random: np.random.Generator, needed: float, overblow: float) -> tuple[Floats, Mask]:
    """How far the converter is turned in, from 0 to 1, and when a ladle pours into it.

    It is rolled out for flux, cold dope or more matte, and the blast is off meanwhile.
    """
    turning = np.linspace(1, 0, TURNING_SECONDS)
    stops = np.sort(random.uniform(0.1, 0.92, min(random.poisson(1.2), 3))) * needed
    first, *others = np.diff([0, *stops, needed + overblow]).astype(int)
    upright, pouring = [np.ones(first)], [np.zeros(first, bool)]
    for blowing in others:
        out = int(random.uniform(90, 360))
        upright += [turning, np.zeros(out), turning[::-1], np.ones(blowing)]
        second = np.arange(2 * TURNING_SECONDS + out + blowing) - TURNING_SECONDS
        pouring.append((random.random() < 0.5) & (second > 0.3 * out) & (second < 0.7 * out))
    return np.concatenate(upright), np.concatenate(pouring)
