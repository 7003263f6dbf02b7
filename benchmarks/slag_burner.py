"""The classifiers on a real burner, one clip left out: `python -m benchmarks.slag_burner DATA`.

The frames are Roboflow Universe's flame-detect/fire-detect-svial (CC BY 4.0), in DATA/burner-flames
as CLIP/CLASS/FRAME.jpg. Each clip is answered by a bundle that was trained on the other nine.
"""

import sys
from pathlib import Path

import numpy as np

from benchmarks.figures import print_table
from tuyere_models.core.withheld import Withheld
from tuyere_models.files.source import Reading
from tuyere_models.plant.converter import Converter
from tuyere_models.tasks.slag_endpoint.colour import TIME, features
from tuyere_training.pipeline.fitted import Job
from tuyere_training.pipeline.packed_samples import PackedSamples
from tuyere_training.pipeline.records import Records, Selection
from tuyere_training.pipeline.run import train
from tuyere_training.tasks.slag_endpoint.flame_folders import read_frames
from tuyere_training.tasks.slag_endpoint.learning import METHODS
from tuyere_training.tasks.slag_endpoint.scoring import replay

UNIT = Converter(kind="converter", timezone="UTC")


def answer_clip(frames, clip, method):
    """For each of its frames: right before gating, withheld, and of the commoner class."""
    others, own = ([e for e in frames if (e.key == clip) == wanted] for wanted in (False, True))
    job = Job(Records("burner", UNIT, PackedSamples(), others, False), method)
    model = train("slag-endpoint", job).model
    classes = model.task.settings.classes
    readings = np.array([event.body["reading"] for event in own])
    readings[:, TIME] = [event.time for event in own]
    ungated = model.task.graphs["frame"](features(readings))[:, : len(classes)].argmax(axis=1)
    withheld = [
        isinstance(each, Withheld) for _, each in replay(model.answer, UNIT, clip, readings)
    ]
    labels = np.array([classes.index(event.body["stage"]) for event in own])
    commoner = np.bincount([classes.index(event.body["stage"]) for event in frames]).argmax()
    return np.column_stack([ungated == labels, withheld, labels == commoner])


def main(data, methods):
    frames = read_frames([data / "burner-flames"], "burner", UNIT, Selection(), Reading()).events
    clips, rows = list(dict.fromkeys(event.key for event in frames)), []
    for method in methods:
        each = [answer_clip(frames, clip, method) for clip in clips]
        right, withheld, naive = np.vstack(each).T
        shares = (right.mean(), withheld.mean(), right[~withheld].mean())
        by_clip = " ".join(f"{clip[:, 0].sum()}/{len(clip)}" for clip in each)
        rows.append([METHODS[method], *(f"{100 * share:.1f}" for share in shares), by_clip])
    rows.append(["The commoner class", f"{100 * naive.mean():.1f}", "", "", ""])
    header = ["Right before gating, %", "Withheld, %", "Right, % of answers", "Right, by clip"]
    print_table([f"{len(frames)} frames", *header], rows)


if __name__ == "__main__":
    main(Path(sys.argv[1]), sys.argv[2:] or METHODS)
