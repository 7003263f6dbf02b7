"""Health's methods on simulated furnaces: `python -m benchmarks.health_simulated [NETWORK...]`

No weights were pretrained, and no setting was chosen, on these seeds. Each furnace's first month is
its history, as `tuyere train health` would get it, and every minute of its second month is scored
against the grade of the simulator's hidden state.
"""

import sys
from collections import defaultdict

import numpy as np

from benchmarks.figures import print_table
from benchmarks.health_upsets import warning
from tuyere_models.core.times import MINUTE
from tuyere_models.data.cuts import find_cuts
from tuyere_models.data.samples import Readings, between
from tuyere_models.plant.file import parse_plant
from tuyere_models.plant.quality import UNSTATED
from tuyere_models.plant.signals import GRADE
from tuyere_models.scoring.alarms import score_alarms
from tuyere_models.tasks.health.grades import LABELS
from tuyere_models.tasks.health.precursors import injectants
from tuyere_training.learners.torch_training import reproducibly
from tuyere_training.pipeline.fitted import Job
from tuyere_training.pipeline.packed_samples import PackedSamples
from tuyere_training.pipeline.records import Records
from tuyere_training.pipeline.signals import Signals
from tuyere_training.simulators.blast_furnace import Furnace
from tuyere_training.simulators.histories import START
from tuyere_training.simulators.histories.blast_furnace import PLANT as BLAST_FURNACE_PLANT
from tuyere_training.tasks.health.candidates import NETWORKS, fit_networks
from tuyere_training.tasks.health.dataset import as_graded, samples_of
from tuyere_training.tasks.health.graded import Graded
from tuyere_training.tasks.health.labels import labelled
from tuyere_training.tasks.health.risk import grades_alarm_too_often, learn_risk
from tuyere_training.tasks.health.scoring import confusion, flagged, measures
from tuyere_training.tasks.health.timeline import Timeline

SEEDS = range(3000, 3006)
MONTH = 30 * 1440  # minutes
UNIT = parse_plant(BLAST_FURNACE_PLANT).unit("bf1")
UNSEEN, TUNED, TOLD = "none", "its first month's", "none; given the simulator's normal"
SHOWN = {
    "Accuracy": ".3f",
    "Macro F1": ".3f",
    "Recall of grade 1": ".3f",
    "Precision of grade 1": ".3f",
    "Flagged, % of upset minutes": ".0f",
    "False alarms a day": ".2f",
}


def grade_furnace(seed, networks):
    """The second month's truth; and its grades and alarms' score, by labels and method."""
    furnace = Furnace(seed)
    first, second = furnace.advance(MONTH), furnace.advance(MONTH)
    samples = samples_of([first, second])
    timeline = Timeline.of(signals := Signals(PackedSamples([samples]), UNIT))
    injected = signals.step_means(injectants, timeline.time, MINUTE)
    cuts = find_cuts(signals.between(START, START + 2 * MONTH * MINUTE))
    tested = np.searchsorted(timeline.time, START + MINUTE * second.minutes)
    known = between(samples, START, START + MINUTE * (MONTH - 1))
    column = Readings(
        START + MINUTE * first.minutes, first.truth["grade"] * 1.0, np.full(MONTH, UNSTATED)
    )
    grades, alarms = {}, {}

    def grade(key, normal, graph):
        before = timeline.recorded[timeline.recorded < tested[0]][::3]
        earlier, test = (Graded.of(timeline, injected, m, normal, graph) for m in (before, tested))
        confirms = bool(graph and normal.drifts) and grades_alarm_too_often(earlier, cuts)
        risk = learn_risk(earlier, cuts, confirms)
        grades[key] = test.served(risk)
        each = flagged(test.grades), test.alarms(risk)
        alarms[key] = [score_alarms(test.time, on, cuts) for on in each]

    for labels, given in ((UNSEEN, known), (TUNED, known | {GRADE: column})):
        job = Job(Records("bf1", UNIT, PackedSamples([given]), [], True), "auto")
        own = Timeline.of(job.records.signals)
        history = labelled(job, own, len(own.time))
        dataset = history.whole
        trained = {method: [*fit_networks(job, method, dataset).values()] for method in networks}
        graphs = {method: tuned for method, (_, tuned) in trained.items()} | {"rule": None}
        for method, graph in graphs.items():
            grade((labels, method), history.normal, graph)
    grade((TOLD, "tcn"), as_graded(history.normal, furnace), trained["tcn"][0])
    return second.truth, grades, alarms


def summed(scores):
    false = sum(each.false_a_day * each.calm for each in scores) / sum(s.calm for s in scores)
    return f"{sum(s.warned for s in scores)} of {sum(s.cuts for s in scores)}", f"{false:.2f}"


def main(networks):
    truths, grades, alarms = [], defaultdict(list), defaultdict(list)
    for seed in SEEDS:
        with reproducibly(0):
            truth, said, scored = grade_furnace(seed, networks)
        truths.append(truth)
        for key, each in said.items():
            grades[key].append(each)
            alarms[key].append(scored[key])
    labels = np.concatenate([truth["grade"] for truth in truths])
    cuts = np.flatnonzero(np.diff(np.concatenate([t["blast_cut"] for t in truths])) > 0) + 1

    def warned(said):
        minutes = np.array([warning(said, cut) for cut in cuts])
        return f"{np.median(minutes):.0f}", f"{(minutes > 0).mean():.0%}"

    rows = []
    for key, parts in grades.items():
        found = measures(labels, said := np.concatenate(parts))
        rows.append(
            [*key, *(format(found[name][0], f) for name, f in SHOWN.items()), *warned(said)]
        )
    header = ["Furnace's grades in training", "Method", *SHOWN]
    print_table([*header, "Median warning, min", "Cuts warned of"], rows, text=2)
    print_table(
        [*header[:2], "Unconfirmed grades: cuts", "False a day", "As served: cuts", "False a day"],
        (
            [*key, *(cell for each in zip(*scores, strict=True) for cell in summed(each))]
            for key, scores in alarms.items()
        ),
        text=2,
    )

    tuned = np.concatenate(grades[TUNED, "tcn"])
    counts = confusion(labels, tuned).tolist()
    print_table(["Label \\ tuned TCN", *LABELS], [[n, *counts[n - 1]] for n in LABELS])
    each = [
        (t["grade"] == g)[g > 0].mean() for t, g in zip(truths, grades[TUNED, "tcn"], strict=True)
    ]
    minutes, share = warned(labels)
    print(
        f"{len(labels):,} minutes, of which {(tuned == 0).mean():.2%} are withheld and not scored. "
        f"The tuned TCN's accuracy by furnace runs from {min(each):.3f} to {max(each):.3f}. "
        f"The labels themselves warn of {share} of the {len(cuts)} cuts, by a median {minutes} min."
    )


if __name__ == "__main__":
    main(dict.fromkeys(["tcn", *sys.argv[1:]]) if sys.argv[1:] else NETWORKS)
