"""The general regression neural network (Specht, 1991), in his clustered form."""

from dataclasses import dataclass

import numpy as np
from scipy.linalg import eigh
from scipy.sparse import csr_array
from scipy.spatial.distance import cdist

from tuyere_models.core.arrays import Floats
from tuyere_training.learners.export import INPUT, Exportable, GraphBuilder
from tuyere_training.tasks.slag_endpoint.dataset import FEATURES, Dataset

PATTERNS = 1200
SPREADS = (0.15, 0.25, 0.4, 0.6, 0.9, 1.3, 2.0)
DIRECTIONS = 4
_HALF_AT_THE_SPREAD = 0.8326  # a unit gives exp(−(0.8326 distance / spread)²)
_SHRINKAGE = 1e-3
_ROWS_AT_ONCE = 512


@dataclass(frozen=True)
class Grnn:
    projection: Floats  # (inputs, directions)
    patterns: Floats  # (patterns, directions)
    counts: Floats  # of the frames that each pattern stands for
    targets: Floats  # (patterns, outputs): their mean
    spread: float

    def _pattern_layer(self) -> tuple[Floats, Floats]:
        """Its weights and bias. |x − p|² is |p|² − 2 x·p + |x|², and softmax cancels the last."""
        sharpness = (_HALF_AT_THE_SPREAD / self.spread) ** 2
        bias = np.log(self.counts) - sharpness * (self.patterns**2).sum(axis=1)
        return 2 * sharpness * self.patterns.T, bias

    def __call__(self, x: Floats) -> Floats:
        (weights, bias), outputs = self._pattern_layer(), [self.targets[:0]]
        for first in range(0, len(x), _ROWS_AT_ONCE):
            units = x[first : first + _ROWS_AT_ONCE] @ self.projection @ weights
            units += bias
            units -= units.max(axis=1, keepdims=True)
            np.exp(np.maximum(units, -50, out=units), out=units)  # underflow is slow
            outputs.append(units @ self.targets / units.sum(axis=1, keepdims=True))
        return np.vstack(outputs)

    def to_onnx(self) -> bytes:
        graph = GraphBuilder()
        x = graph.add("MatMul", INPUT, self.projection)
        units = graph.add("Softmax", graph.add("Gemm", x, *self._pattern_layer()))
        graph.add("MatMul", units, self.targets)
        return graph.finish(len(self.projection), self.targets.shape[1])


def grnns(dataset: Dataset, seed: int) -> dict[str, Exportable]:
    """A GRNN for each spread, with the published distance and with a learned one."""
    standardising = np.diag(1 / (dataset.x.std(axis=0) + 1e-6))
    # Redundant inputs would otherwise make every distance longer.
    plain = standardising * np.sqrt(min(FEATURES / len(standardising), 1))
    learned = standardising @ _discriminants(dataset.x @ standardising, dataset)
    drawn = np.random.default_rng(seed).permutation(len(dataset.x))[:PATTERNS]
    nets: dict[str, Exportable] = {}
    for name, projection in (("standardised", plain), ("discriminant", learned)):
        x = dataset.x @ projection
        _, cluster = np.unique(cdist(x, x[drawn], "sqeuclidean").argmin(1), return_inverse=True)
        counts = np.bincount(cluster, dataset.weight).astype(float)
        means = csr_array((dataset.weight / counts[cluster], (cluster, np.arange(len(x)))))
        patterns, targets = means @ x, means @ dataset.targets[dataset.phase]
        for spread in SPREADS:
            net = Grnn(projection, patterns, counts, targets, spread)
            nets[f"{name} inputs, spread {spread:g}"] = net
    return nets


def _discriminants(x: Floats, dataset: Dataset) -> Floats:
    """Fisher's directions: those in which phases differ most, relative to the spread in a phase.

    Frames of one phase come from many blows, so exposure and white balance count for little.
    """
    _, phase = np.unique(dataset.phase, return_inverse=True)
    means = np.array([x[phase == each].mean(axis=0) for each in range(phase.max() + 1)])
    within = np.cov((x - means[phase]).T, bias=True) + _SHRINKAGE * np.eye(x.shape[1])
    _, directions = eigh(np.cov(means[phase].T, bias=True), within)
    best: Floats = directions[:, ::-1][:, : np.clip(len(means) - 1, 1, DIRECTIONS)]
    return best
