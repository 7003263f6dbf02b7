"""Learning which frames the camera's model may judge: not dark, not saturated, and familiar.

A GRNN is confident at any distance from its training frames, so familiarity is checked here.
"""

from dataclasses import dataclass

import numpy as np
from scipy.spatial.distance import cdist

from tuyere_models.core.arrays import Floats, Mask
from tuyere_models.core.errors import InputError
from tuyere_models.core.times import MINUTE
from tuyere_models.tasks.slag_endpoint.colour import CLIPPED, PEAK, TIME, features
from tuyere_models.tasks.slag_endpoint.evidence import Fault, Limits
from tuyere_training.learners.export import INPUT, GraphBuilder
from tuyere_training.tasks.slag_endpoint.blows import Blows

PROTOTYPES, _ROLL_OUT_PROTOTYPES = 160, 40
_MIN_PEAK = 20.0  # a sensor's noise and black level, whatever the camera
_MORE_CLIPPED = 0.15  # of the region, beyond the usual for the brightest class
_MAX_CLIPPED = 0.8
# Nearly all frames of a new blow are this near to the other blows'. Half as far again is allowed.
_NEARLY_ALL, _MARGIN = 0.97, 1.5
# Whatever shows between two dark frames this close is a roll-out's ladle, and no flame.
_ROLL_OUT = 3 * MINUTE


@dataclass(frozen=True)
class Distance:
    """From a frame to the nearest known flame and the nearest roll-out, in whitened features."""

    whitening: Floats  # (12, 12)
    flames: Floats  # (prototypes, 12), whitened
    roll_outs: Floats

    def __call__(self, x: Floats) -> Floats:
        kinds = (self.flames, self.roll_outs)
        return np.column_stack([cdist(x @ self.whitening, each).min(axis=1) for each in kinds])

    def to_onnx(self) -> bytes:
        graph = GraphBuilder()
        x = graph.add("MatMul", INPUT, self.whitening)
        squares = [graph.add_nearest(x, each) for each in (self.flames, self.roll_outs)]
        # Rounding can make a square of 0 slightly negative.
        graph.add("Sqrt", graph.add("Abs", graph.add("Concat", *squares, axis=1)))
        return graph.finish(len(self.whitening), 2)


def learn_gate(blows: Blows, random: np.random.Generator) -> tuple[Limits, Distance]:
    readings = np.vstack([blow.readings for blow in blows.each])
    labels = np.concatenate([blow.labels for blow in blows.each])
    blow = np.repeat(np.arange(len(blows.each)), [len(each.labels) for each in blows.each])
    usual = np.array([np.median(readings[labels == each], axis=0) for each in np.unique(labels)])
    limits = Limits(
        least_peak=max(usual[:, PEAK].min() / 2, _MIN_PEAK),
        most_clipped=min(usual[:, CLIPPED].max() + _MORE_CLIPPED, _MAX_CLIPPED),
        most_distance=np.inf,
    )
    faults = limits.faults(readings, np.zeros((len(readings), 2)))
    ladle = blows.timed & _between_dark(readings[:, TIME], faults == Fault.DARK)
    flame = (faults == Fault.NONE) & ~ladle
    if len(np.unique(blow[flame])) < 2:
        raise InputError("nearly every frame is dark, saturated or the same as another")
    colour = features(readings)
    # Compression alone can change a feature by a hundredth, however little it varied in training.
    variances, axes = np.linalg.eigh(np.cov(colour[flame].T) + 0.01**2 * np.eye(colour.shape[1]))
    whitening = axes / np.sqrt(variances)
    x = colour @ whitening

    # Drawn at random, so that they lie where flames do, and seldom on a stray frame.
    drawn = [random.permutation(np.flatnonzero(flame & (blow == n))) for n in np.unique(blow)]
    turn = np.concatenate([np.arange(len(each)) for each in drawn])
    flames = np.concatenate(drawn)[np.argsort(turn, kind="stable")[:PROTOTYPES]]
    apart = cdist(x, x[flames])
    apart[blow[:, None] == blow[flames]] = np.inf
    nearest = apart.min(axis=1)
    max_distance = _MARGIN * float(np.quantile(nearest[flame], _NEARLY_ALL))
    # A true flame may also show between two roll-outs, and must not become the pattern of one.
    unlike_flames = ladle & (faults == Fault.NONE) & (nearest > np.quantile(nearest[flame], 0.9))
    roll_outs = x[random.permutation(np.flatnonzero(unlike_flames))[:_ROLL_OUT_PROTOTYPES]]
    nowhere = np.full((1, x.shape[1]), 1e6)  # in case there is none
    distance = Distance(
        whitening, x[flames[nearest[flames] <= max_distance]], np.vstack([roll_outs, nowhere])
    )
    return limits.model_copy(update={"most_distance": max_distance}), distance


def _between_dark(time: Floats, dark: Mask) -> Mask:
    darks = np.concatenate([[-np.inf], np.sort(time[dark]), [np.inf]])
    after = np.searchsorted(darks, time)
    between: Mask = darks[after] - darks[after - 1] < _ROLL_OUT
    return between
