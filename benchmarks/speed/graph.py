"""The health graph against a plain export.

The plain one has the textbook's dilated convolutions, which work out every position of every
layer. Both are exported here from the pretrained weights. The shipped graph has those weights
tuned to one furnace, so only its time can be compared.
"""

import copy
import time

import numpy as np
import torch
from torch import nn
from torch.nn.functional import conv1d, pad

from benchmarks.figures import print_table, spread, times
from benchmarks.speed.windows import GRAPH, windows
from tuyere_models.runtime.graphs import OnnxGraph
from tuyere_training.learners.torch_export import TorchModel
from tuyere_training.tasks.health.networks import AdaptedClassifier, pretrained


class Dilated(nn.Module):
    def __init__(self, tcn):
        super().__init__()
        # A layer's weights are those of the earlier minute, and then those of the later one.
        kernels = (torch.stack(each.weight.detach().chunk(2, dim=1), dim=2) for each in tcn.layers)
        self.kernels = nn.ParameterList(kernels)
        self.biases = nn.ParameterList(each.bias for each in tcn.layers)

    def forward(self, x):
        x, lasts = x.transpose(1, 2), []
        for depth, (kernel, bias) in enumerate(zip(self.kernels, self.biases, strict=True)):
            convolved = conv1d(pad(x, (2**depth, 0)), kernel, bias, dilation=2**depth).relu()
            wider = convolved.shape[1] - x.shape[1]
            x = convolved + (pad(x, (0, 0, 0, wider)) if wider else x) if depth else convolved
            lasts.append(x[..., -1])
        return torch.cat(lasts, dim=1)


def measure(options):
    inputs = [each.tensors for each in windows()]
    shapes = {name: each.shape[1:] for name, each in inputs[0].items()}
    pruned = AdaptedClassifier(pretrained("tcn"))
    plain = copy.deepcopy(pruned)
    plain.classifier.encoder = Dilated(plain.classifier.encoder)
    graphs = {
        "A plain export": OnnxGraph(TorchModel(plain, shapes).to_onnx()),
        "Tuyere's export of the same weights": OnnxGraph(TorchModel(pruned, shapes).to_onnx()),
        "The shipped graph": OnnxGraph(GRAPH),
    }
    spent, outputs = {title: [] for title in graphs}, {}
    for _ in range(3 * options.runs):
        for title, graph in graphs.items():
            started = time.process_time()
            outputs[title] = np.array([graph(*each.values()) for each in inputs])
            spent[title].append(1e6 * (time.process_time() - started) / len(inputs))
    slowest = np.median(spent["A plain export"])
    rows = [
        [title, spread(each), times(slowest / np.median(each))] for title, each in spent.items()
    ]
    print_table(["", "CPU a window, µs", "Speed"], rows)
    difference = np.abs(np.subtract(*list(outputs.values())[:2])).max()
    print(f"Over {len(inputs)} windows their probabilities differ by {difference:.0e} at most.\n")
    assert difference < 1e-5
