"""A frame's *reading*: the few colour statistics that are stored. They depend on no model."""

import numpy as np
from PIL import Image

from tuyere_models.core.arrays import Floats
from tuyere_models.tasks.slag_endpoint.pictures import Region, cells

# The columns of a reading. Levels run from 0 to 255.
TIME = 0
FROZEN = 1  # 1 if the picture repeats another of its blow
PEAK = 2  # the level of the brightest cell's brightest channel
CLIPPED = 3  # the share of cells in which a channel is at the top of its range
MEAN, DEVIATION, THIRD = slice(4, 7), slice(7, 10), slice(10, 13)  # of R, G and B, in levels
MOMENTS = slice(4, 13)
CORRELATION = slice(13, 16)  # of R with G, G with B and B with R, over the cells
MEASURES = slice(4, 16)
COLUMNS = 16
# Each column is rounded to 1 / STEPS, so that it can be stored as an integer without loss.
STEPS = np.array([1, 1, 1, 10_000, *[100] * 9, *[30_000] * 3], float)
NAMES = (
    *(f"{c}_{m}" for m in ("mean", "deviation", "third_moment") for c in ("red", "green", "blue")),
    *(f"{pair}_correlation" for pair in ("red_green", "green_blue", "blue_red")),
)

_NEXT_CHANNEL = [1, 2, 0]


def read_colour(picture: Image.Image, region: Region | None, time: int) -> Floats:
    """The colour moments of Stricker and Orengo, and the correlations of the channels' vectors."""
    levels = np.asarray(cells(picture, region)).reshape(-1, 3).T.astype(float, order="C")
    mean = levels.mean(axis=1)
    off = levels - mean[:, None]
    covariance = off @ off.T / off.shape[1]
    variance = covariance.diagonal()
    reading = np.zeros(COLUMNS)
    reading[PEAK], reading[CLIPPED] = levels.max(), (levels.max(axis=0) >= 250).mean()
    reading[MEAN], reading[DEVIATION] = mean, np.sqrt(variance)
    reading[THIRD] = np.cbrt((off * off * off).mean(axis=1))
    # A quarter of a level squared is about the noise of rounding, and keeps a flat channel at 0.
    spread = np.sqrt(variance + 0.25)
    reading[CORRELATION] = covariance[[0, 1, 2], _NEXT_CHANNEL] / (spread * spread[_NEXT_CHANNEL])
    reading[TIME] = time
    whole: Floats = (reading * STEPS).round() / STEPS
    return whole


def features(readings: Floats) -> Floats:
    """Shape (frames, 12), on scales where exposure and white balance only add an offset."""
    deviation = readings[:, DEVIATION] + 1
    return np.hstack(
        [
            np.log(readings[:, MEAN] + 1),
            np.log(deviation),
            readings[:, THIRD] / deviation,
            # Fisher's z, held back from 1, where the file's compression would decide it.
            np.arctanh(0.98 * readings[:, CORRELATION]),
        ]
    )
