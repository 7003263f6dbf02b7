"""XGBoost models as graphs."""

from typing import Any

import numpy as np
import onnxmltools
import xgboost
from numpy.typing import NDArray
from onnxmltools.convert.common.data_types import FloatTensorType

from tuyere_models.task import Graph
from tuyere_training.export import OPSET, serialised


def booster_graph(booster: xgboost.Booster) -> Graph:
    def predict(rows: NDArray[np.float32]) -> NDArray[Any]:
        return np.asarray(booster.inplace_predict(rows))

    return predict


def booster_onnx(booster: xgboost.Booster) -> bytes:
    """For one target and all of the trees: the converter is silently wrong for anything else."""
    types = [("input", FloatTensorType([None, booster.num_features()]))]
    return serialised(onnxmltools.convert_xgboost(booster, initial_types=types, target_opset=OPSET))
