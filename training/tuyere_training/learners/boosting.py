"""Gradient-boosted trees, by XGBoost."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import onnxmltools
import xgboost
from numpy.typing import NDArray
from onnxmltools.convert.common.data_types import FloatTensorType

from tuyere_models.core.arrays import Floats
from tuyere_training.learners.export import INPUT, OPSET, serialised


@dataclass(frozen=True)
class Trees:
    """For one target, and with all of the trees: in other cases the export is silently wrong."""

    booster: xgboost.Booster

    def __call__(self, rows: NDArray[Any]) -> NDArray[Any]:
        return np.asarray(self.booster.inplace_predict(rows))

    def to_onnx(self) -> bytes:
        types = [(INPUT, FloatTensorType([None, self.booster.num_features()]))]
        model = onnxmltools.convert_xgboost(self.booster, initial_types=types, target_opset=OPSET)
        return serialised(model)


def fit_trees(
    x: NDArray[Any], y: Floats, trees: int, seed: int, huber_slope: float = 0, **options: Any
) -> Trees:
    """For a `y` that is centred on zero. The loss is squared error, or Huber if given a slope."""
    defaults: dict[str, Any] = {
        "base_score": 0.0,
        "max_bin": 64,
        "seed": seed,
        "nthread": 1,  # so that a seed gives the same model on any machine
    }
    if huber_slope:
        # This loss has no curvature for large errors, where an unbounded step would be huge.
        defaults |= {"objective": "reg:pseudohubererror", "huber_slope": huber_slope}
        defaults |= {"max_delta_step": 5 * huber_slope}
    options = defaults | options
    # Trees split on float32, so training rounds to it exactly as serving does.
    x = x.astype(np.float32, copy=False)
    rows = xgboost.QuantileDMatrix(x, y, nthread=1, max_bin=options["max_bin"])
    return Trees(xgboost.train(options, rows, trees))
