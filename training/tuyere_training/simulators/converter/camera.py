"""The camera's pictures of a blow: the flame, seen through smoke and a dirty window."""

from functools import cache
from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from tuyere_training.simulators.converter.blow import Blow, random_periods

WIDTH, HEIGHT = 128, 96

Field: TypeAlias = NDArray[np.float32]  # (HEIGHT, WIDTH), or with a first axis of R, G and B


def _colour(red: float, green: float, blue: float) -> Field:
    """In linear light."""
    return np.array([red, green, blue], np.float32)[:, None, None]


# Thermal light of dust and droplets, from a cold bath and from a hot one.
_RED_ORANGE, _YELLOW_WHITE = _colour(1.0, 0.28, 0.05), _colour(1.0, 0.68, 0.26)
# The bands of the fume around the core.
_LEAD_SULPHIDE, _LEAD_OXIDE = _colour(0.5, 0.85, 0.3), _colour(0.6, 0.75, 1.0)
_SMOKE_ABSORBS, _DIRT_ABSORBS = _colour(0.85, 1.0, 1.2), _colour(0.8, 1.0, 1.35)
_LAMPS, _MATTE = _colour(0.9, 1.0, 1.1), _colour(1.0, 0.35, 0.06)

_ACROSS = np.linspace(-1, 1, WIDTH, dtype=np.float32)[None, :]
_UP = np.linspace(1, -0.15, HEIGHT, dtype=np.float32)[:, None]  # the mouth is at 0


@cache
def _stretch(knots: int, pixels: int) -> Field:
    """Weights that interpolate smoothly from the knots to the pixels."""
    apart = np.linspace(0, knots - 1, pixels)[:, None] - np.arange(knots)
    weights = np.exp(-(apart**2) / 0.7)
    stretch: Field = (weights / np.linalg.norm(weights, axis=1, keepdims=True)).astype(np.float32)
    return stretch


def _clouds(random: np.random.Generator, down: int, across: int) -> Field:
    """A smooth random field with a standard deviation of 1, and about that many lumps."""
    knots = random.standard_normal((down, across), np.float32)
    return _stretch(down, HEIGHT) @ knots @ _stretch(across, WIDTH).T


# Every seed has the same hood and camera, since a model is trained for one camera.
_HOOD = np.exp(0.3 * _clouds(np.random.default_rng(0), 4, 24)) * np.where(_UP < 0, 0.4, 1)
_HOOD = _HOOD.astype(np.float32)


class Camera:
    """Its settings and its window's dirt are drawn anew for each blow."""

    def __init__(self, blow: Blow) -> None:
        self._blow = blow
        random = np.random.default_rng([*blow.identity, 1])
        self.exposure = float(np.exp(0.2 * random.normal()))
        self.white_balance = np.exp(_colour(random.normal(0, 0.07), 0, random.normal(0, 0.07)))
        self._aim = float(random.normal(0, 0.04))
        blotches = np.exp(0.8 * _clouds(random, 9, 12))
        self._dirt = float(random.uniform(0.02, 0.25)) * blotches * _DIRT_ABSORBS
        # Sometimes the iris opens too far, and sometimes the video link freezes.
        self.dazzled = random_periods(random, blow.seconds, 0.4, 10, 40)
        self.stuck = random_periods(random, blow.seconds, 0.3, 30, 120)

    def picture(self, second: int) -> Image.Image:
        """The same second always gives the same picture."""
        while second and self.stuck[second]:
            second -= 1
        blow = self._blow
        random = np.random.default_rng([*blow.identity, 2, second])
        light = self._scene(second, random)
        glow = light.mean(axis=(1, 2), keepdims=True)
        depth = float(blow.smoke[second]) * np.exp(0.5 * _clouds(random, 4, 5))
        clear = np.exp(-depth * _SMOKE_ABSORBS)
        # Smoke is lit by the flame and by the aisle's lamps, so it pales the picture.
        light = light * clear + (1 - clear) * (0.5 * glow + 0.3 * glow.mean() + 0.01 * _LAMPS)
        light *= np.exp(-self._dirt * (1 + second / 7200))
        light *= self.white_balance * (self.exposure * (25 if self.dazzled[second] else 1))
        levels = 255 * light ** (1 / 2.2) + 2 * random.standard_normal(depth.shape, np.float32)
        return Image.fromarray(levels.clip(0, 255).astype(np.uint8).transpose(1, 2, 0))

    def _scene(self, second: int, random: np.random.Generator) -> Field:
        blow = self._blow
        upright, flicker = float(blow.upright[second]), float(blow.flicker[second])
        surge, flare, sway = (flicker * random.normal(size=3)).tolist()
        size = float(blow.size[second] * np.exp(0.07 * surge)) * (0.3 + 0.7 * upright)
        height = np.maximum(_UP, 0) / size
        eddies = _clouds(random, 7, 12) + 0.5 * _clouds(random, 16, 28)
        across = _ACROSS - self._aim - height * (0.08 * sway + 0.1 * flicker * eddies)
        out = (across / (size * (0.3 + 0.35 * height))) ** 2 + (height / 0.75) ** 2
        # Bounded, since numbers too small for float32 are slow.
        envelope = np.exp(-np.minimum(out, 20)) * (_UP > 0) * np.exp(0.2 * flicker * eddies)
        core = envelope * np.exp(-np.minimum(1.5 * out, 20))

        heat, shift = float(blow.heat[second]), float(blow.shift[second])
        thermal = np.maximum(_RED_ORANGE + heat * (_YELLOW_WHITE - _RED_ORANGE), 0.01)
        bands = _LEAD_SULPHIDE + shift * (_LEAD_OXIDE - _LEAD_SULPHIDE)
        # The flame turns greenish as the blow goes on and more lead boils off.
        fume = blow.lead * float(blow.vigour[second] * (0.3 - 0.12 * blow.iron_left[second]))
        power = upright * float(blow.brightness[second] * np.exp(0.1 * flare))
        flame = (power * thermal) * (0.6 * core + 0.25 * (1 - 0.6 * shift) * envelope)
        flame += (power * fume * bands) * envelope
        if blow.pouring[second]:
            stream = ((_ACROSS - 0.3 - 0.2 * _UP) / 0.035) ** 2
            flame += 0.8 * _MATTE * np.exp(-np.minimum(stream, 20)) * (_UP < 0.6)
        scene: Field = flame + _HOOD * (0.1 * flame.mean((1, 2), keepdims=True) + 0.003 * _LAMPS)
        return scene
