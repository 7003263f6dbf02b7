"""What the peers' apps share. They run in the peers' environments, in a folder of their own."""

import json
from pathlib import Path

import numpy as np
import onnxruntime

SETTINGS = json.loads(Path("peer.json").read_text())


class HealthGraph:
    def __init__(self):
        onnxruntime.disable_telemetry_events()
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = options.inter_op_num_threads = 1
        self._session = onnxruntime.InferenceSession("health.onnx", options)
        self._shapes = {each.name: (-1, *each.shape[1:]) for each in self._session.get_inputs()}

    def of_lists(self, lists):
        """From each input's numbers, for any number of rows."""
        tensors = {n: np.array(lists[n], np.float32).reshape(s) for n, s in self._shapes.items()}
        return self._session.run(None, tensors)[0]

    def of_rows(self, rows):
        return self.of_lists({name: [row[name] for row in rows] for name in self._shapes}).tolist()
