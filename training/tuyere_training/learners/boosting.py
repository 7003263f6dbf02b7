"""XGBoost models as graphs."""

from typing import Any

import numpy as np
import onnxmltools
import xgboost
from numpy.typing import NDArray
from onnxmltools.convert.common.data_types import FloatTensorType

from tuyere_models.core.arrays import Floats
from tuyere_models.runtime.task import Graph
from tuyere_training.learners.export import OPSET, serialised


def grow(
    x: NDArray[Any], y: Floats, trees: int, slope: float | None, seed: int, **growth: Any
) -> xgboost.Booster:
    """Trees for a `y` that lies about zero. The loss is the squared error up to any `slope`."""
    usual: dict[str, Any] = {
        "base_score": 0.0,
        "max_bin": 64,
        "seed": seed,
        "nthread": 1,  # so that a seed gives one model on any machine
    }
    if slope:
        # This loss has no curvature far out, where an unbounded step would be huge.
        usual |= {"objective": "reg:pseudohubererror", "huber_slope": slope}
        usual |= {"max_delta_step": 5 * slope}
    # Trees split on float32, so training rounds to it exactly as serving does.
    rows = xgboost.DMatrix(x.astype(np.float32), y, nthread=1)
    return xgboost.train(usual | growth, rows, trees)


def booster_graph(booster: xgboost.Booster) -> Graph:
    def predict(rows: NDArray[np.float32]) -> NDArray[Any]:
        return np.asarray(booster.inplace_predict(rows))

    return predict


def booster_onnx(booster: xgboost.Booster) -> bytes:
    """For one target and all of the trees: the converter is silently wrong for anything else."""
    types = [("input", FloatTensorType([None, booster.num_features()]))]
    return serialised(onnxmltools.convert_xgboost(booster, initial_types=types, target_opset=OPSET))
