"""The three methods on 100 simulated slag blows: `python -m benchmarks.slag_simulated`.

Nothing was developed on these seeds. Bundles are trained from a folder of one seed's blows, and
answer the JPEG frames of another's in turn. The truth is the simulator's own, to the second.
"""

import tempfile
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from benchmarks.figures import print_table
from tests.bundles import reference
from tuyere_models.core.times import SECOND
from tuyere_models.core.withheld import Withheld
from tuyere_models.files.source import Reading
from tuyere_models.plant.file import parse_plant
from tuyere_models.runtime.bundle import unpack
from tuyere_models.scoring.measures import covered, hits, mean_error, percent
from tuyere_models.tasks.loading import load_model
from tuyere_models.tasks.slag_endpoint.colour import features, read_colour
from tuyere_models.tasks.slag_endpoint.evidence import STAGES
from tuyere_models.tasks.slag_endpoint.pictures import open_picture
from tuyere_training.pipeline.fitted import Job
from tuyere_training.pipeline.records import Selection
from tuyere_training.pipeline.run import train
from tuyere_training.simulators.converter import Blow, Camera
from tuyere_training.simulators.histories import START, converter
from tuyere_training.tasks.slag_endpoint.flame_folders import read_frames
from tuyere_training.tasks.slag_endpoint.learning import METHODS
from tuyere_training.tasks.slag_endpoint.scoring import replay

TRAINING_SEED, TEST_SEED, TEST_BLOWS = 4000, 4001, 100
FEW_BLOWS = 12
UNIT = parse_plant(converter.PLANT).unit("cv1")
CALL = ["Within ±2 min, %", "Over 3 min late", "Mean error, min", "Earliest, latest"]


@dataclass
class Filmed:
    blow: Blow
    seconds: np.ndarray
    readings: np.ndarray

    def only(self, frames):
        return Filmed(self.blow, self.seconds[frames], self.readings[frames])

    @property
    def labels(self):
        return np.digitize(self.seconds, [self.blow.middle, self.blow.endpoint])


def film(number):
    blow = Blow(TEST_SEED, number)
    camera, seconds = Camera(blow), range(0, blow.seconds, converter.FRAME_SECONDS)
    pictures = (open_picture(converter.frame_file(camera, each), None) for each in seconds)
    times = (START + each * SECOND for each in seconds)
    readings = [read_colour(p, None, at) for p, at in zip(pictures, times, strict=True)]
    return Filmed(blow, np.array(seconds), np.array(readings))


def answers(model, filmed):
    """For each frame: the stage, whether it is called, and the minutes left; NaN if withheld."""
    rows = np.full((len(filmed.seconds), 5), np.nan)
    for row, (_, said) in zip(rows, replay(model.answer, UNIT, "1", filmed.readings), strict=True):
        if not isinstance(said, Withheld):
            row[:] = STAGES.index(said["stage"]), said["endpoint"], *said["minutes_left"].values()
    return rows


def lateness(films, said):
    calls = [each.seconds[rows[:, 1] == 1] for each, rows in zip(films, said, strict=True)]
    ends = [each.blow.endpoint for each in films]
    return (np.array([min(each, default=np.inf) for each in calls]) - ends) / 60


def call_cells(late):
    made = late[np.isfinite(late)]
    missed = f", {len(late) - len(made)} of them never" * (len(made) < len(late))
    return [
        f"{percent(hits(late, 0, 2)):.0f}",
        f"{np.sum(late > 3)}{missed}",
        f"{np.abs(made).mean():.2f}",
        f"{made.min():+.1f}, {made.max():+.1f}",
    ]


def share(mask):
    return f"{percent(mask):.1f}"


def main():
    with tempfile.TemporaryDirectory() as folder:
        converter.write_history(Path(folder), TRAINING_SEED, converter.REFERENCE_LENGTH)
        records = read_frames([Path(folder)], "cv1", UNIT, Selection(), Reading())
    models = {
        name: train("slag-endpoint", Job(records, method)).model for method, name in METHODS.items()
    }
    models["The demo's bundle"] = load_model(unpack(reference("slag-endpoint")))
    films = [film(number) for number in range(TEST_BLOWS)]
    labels = np.concatenate([each.labels for each in films])
    colour = features(np.vstack([each.readings for each in films]))

    # The naive answers are told the true minutes of blast, which no camera is.
    known = [Blow(TRAINING_SEED, number) for number in range(converter.REFERENCE_LENGTH)]
    edges = np.median([each.blown[[each.middle, each.endpoint]] for each in known], axis=0) / 60
    blown = np.concatenate([each.blow.blown[each.seconds] for each in films]) / 60
    lengths = np.array([each.blow.blown[each.blow.endpoint] for each in films]) / 60
    by_clock = np.digitize(blown, edges)

    rows, said = [], {}
    for name, model in models.items():
        said[name] = [answers(model, each) for each in films]
        stage = np.vstack(said[name])[:, 0]
        answered = ~np.isnan(stage)
        parts = np.array_split(colour[answered], 50)
        alone = np.vstack([model.task.graphs["frame"](part) for part in parts])[:, :3].argmax(1)
        right = (stage[answered] == labels[answered], np.where(answered, stage, by_clock) == labels)
        shares = map(share, (*right, alone == labels[answered], ~answered))
        rows.append([name, *shares, *call_cells(lateness(films, said[name]))])
    naive = share(by_clock == labels)
    rows.append(["A fixed blowing time", naive, naive, "", "", *call_cells(edges[1] - lengths)])
    frames = ["Right, % of answers", "Of all frames", "Frame alone", "Withheld, %"]
    print_table([f"{len(labels):,} frames", *frames, *CALL], rows)

    left = np.repeat(lengths, [len(each.seconds) for each in films]) - blown
    value, low, high = np.vstack(said["GRNN"])[:, 2:].T
    rows = []
    for least, most in ((20, np.inf), (10, 20), (5, 10), (0, 5), (0, np.inf)):
        own = (left > least) & (left <= most) & ~np.isnan(value)
        errors = [mean_error(each[own], left[own]) for each in (value, (edges[1] - blown).clip(0))]
        cells = (f"{each:.1f}" for each in (*errors, (high - low)[own].mean()))
        rows.append([f"{least} to {most}", *cells, share(covered(low[own], high[own], left[own]))])
    print_table(["Minutes left", "GRNN's error", "The clock's", "Width", "Inside, %"], rows)

    first = list(dict.fromkeys(event.key for event in records.events))[:FEW_BLOWS]
    few = replace(records, events=[event for event in records.events if event.key in first])
    harder = {
        "A frame every 30 s": (models["GRNN"], [f.only(slice(None, None, 3)) for f in films]),
        "A frame every 60 s": (models["GRNN"], [f.only(slice(None, None, 6)) for f in films]),
        "Frames only from 6 min before the end": (
            models["GRNN"],
            [each.only(each.seconds > each.blow.endpoint - 360) for each in films],
        ),
        f"Trained on {FEW_BLOWS} blows": (
            train("slag-endpoint", Job(few, "grnn")).model,
            films,
        ),
    }
    rows = [
        [name, *call_cells(lateness(own, [answers(model, each) for each in own]))]
        for name, (model, own) in harder.items()
    ]
    print_table(["GRNN", *CALL], rows)


if __name__ == "__main__":
    main()
