"""The four networks that Yu et al. compare. All read the same inputs and give nine logits."""

from collections.abc import Callable
from importlib import resources
from pathlib import Path
from typing import cast

import numpy as np
import torch
from torch import Tensor, nn

from tuyere_models.tasks.health.departures import WINDOW
from tuyere_models.tasks.health.features import CHANNELS, SUMMARIES
from tuyere_models.tasks.health.grades import LABELS
from tuyere_training.learners.networks import Lstm, Tcn

WEIGHTS = Path(str(resources.files("tuyere_training.tasks.health") / "pretrained"))
SHAPES = {"minutes": (CHANNELS, WINDOW), "summary": (SUMMARIES,)}  # of one row of each input
# Eight layers see 256 minutes. The shallow ones have the most positions, so they are the narrowest.
_TCN_WIDTHS = (24, 32, 48, 48, 48, 48, 48, 48)
_HIDDEN = 128
_ELM_UNITS = 1024


class Cnn(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.layers = nn.Sequential(
            *(nn.Conv1d(CHANNELS, 32, 4, stride=4), nn.ReLU()),
            *(nn.Conv1d(32, 48, 3, padding=1), nn.ReLU(), nn.MaxPool1d(3)),
            *(nn.Conv1d(48, 48, 3, padding=1), nn.ReLU(), nn.MaxPool1d(4), nn.Flatten()),
        )
        self.outputs = 48 * 5

    def forward(self, x: Tensor) -> Tensor:
        encoded: Tensor = self.layers(x.transpose(1, 2))
        return encoded


class SpanPooling(nn.Module):
    """Each channel's mean and maximum over ever longer spans, since an ELM learns no features."""

    _MINUTES = (3, 10, 25, 80)
    outputs = 2 * len(_MINUTES) * CHANNELS

    def forward(self, x: Tensor) -> Tensor:
        spans = [x[:, -minutes:] for minutes in self._MINUTES]
        return torch.cat([each for span in spans for each in (span.mean(1), span.amax(1))], dim=1)


_ENCODERS: dict[str, Callable[[], nn.Module]] = {
    "tcn": lambda: Tcn(CHANNELS, _TCN_WIDTHS),
    "cnn": Cnn,
    "lstm": lambda: Lstm(CHANNELS, 48, 6),
    "elm": SpanPooling,
}


class Classifier(nn.Module):
    def __init__(self, method: str) -> None:
        super().__init__()
        self.encoder = _ENCODERS[method]()
        encoded = cast(int, self.encoder.outputs)
        if method == "elm":
            self.summary: nn.Module = nn.Identity()
            self.hidden = nn.Sequential(nn.Linear(encoded + SUMMARIES, _ELM_UNITS), nn.ReLU())
            self.hidden.requires_grad_(False)
            self.output = nn.Linear(_ELM_UNITS, len(LABELS))
        else:
            self.summary = nn.Sequential(nn.Linear(SUMMARIES, _HIDDEN), nn.ReLU())
            self.hidden = nn.Sequential(
                *(nn.Linear(encoded + _HIDDEN, _HIDDEN), nn.ReLU()),
                *(nn.Linear(_HIDDEN, _HIDDEN), nn.ReLU()),
            )
            self.output = nn.Linear(_HIDDEN, len(LABELS))

    def features(self, minutes: Tensor, summary: Tensor) -> Tensor:
        encoded = self.encoder(_compressed(minutes).transpose(1, 2))
        both = torch.cat([encoded, self.summary(_compressed(summary))], dim=1)
        hidden: Tensor = self.hidden(both)
        return hidden

    def forward(self, minutes: Tensor, summary: Tensor) -> Tensor:
        logits: Tensor = self.output(self.features(minutes, summary))
        return logits


class AdaptedClassifier(nn.Module):
    """A classifier behind a shift and a gain on each input, which learn one furnace's limits."""

    def __init__(self, classifier: Classifier) -> None:
        super().__init__()
        self.classifier = classifier
        self.minutes = nn.Parameter(torch.zeros(2, CHANNELS, 1))
        self.summary = nn.Parameter(torch.zeros(2, SUMMARIES))

    def adjusted(self, minutes: Tensor, summary: Tensor) -> tuple[Tensor, Tensor]:
        return (
            minutes * (1 + self.minutes[0]) + self.minutes[1],
            summary * (1 + self.summary[0]) + self.summary[1],
        )

    def forward(self, minutes: Tensor, summary: Tensor) -> Tensor:
        """The probabilities of the nine grades."""
        return torch.softmax(self.classifier(*self.adjusted(minutes, summary)), dim=1)


def _compressed(x: Tensor) -> Tensor:
    """An upset is tens of times larger than normal variation, and would otherwise hide it."""
    return x * torch.rsqrt(1 + x.abs())


def pretrained(method: str) -> Classifier:
    classifier = Classifier(method)
    with np.load(WEIGHTS / f"{method}.npz") as weights:
        classifier.load_state_dict({name: torch.from_numpy(weights[name]) for name in weights})
    return classifier
