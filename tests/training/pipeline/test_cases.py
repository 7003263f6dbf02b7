from dataclasses import replace

import numpy as np

from tests.bundles import reference
from tests.plants import readings
from tuyere_models.core.times import SECOND
from tuyere_models.data.samples import count
from tuyere_models.runtime.bundle import Cases, Description, pack, unpack
from tuyere_models.tasks.loading import load_model, same_answer
from tuyere_training.pipeline.cases import recorded_cases


def every_second(each):
    time = np.arange(each.time[0], each.time[-1] + 1, SECOND)
    return readings(time, each.value[np.searchsorted(each.time, time)])


def test_a_plant_that_samples_every_second_gets_a_bundle_that_loads():
    bundle = unpack(reference("silicon"))
    description = Description(**dict(bundle.manifest))
    case, unit = bundle.cases.cases[0], bundle.cases.unit
    question = case.question(unit)
    [again] = recorded_cases(description, bundle.graphs, [question])
    assert again.samples == case.samples and same_answer(case.answer, again.answer)

    fast = {tag: every_second(r) if len(r) > 1000 else r for tag, r in question.samples.items()}
    assert count(fast) > 4_000_000
    [kept] = recorded_cases(description, bundle.graphs, [replace(question, samples=fast)])
    assert 100_000 < count(kept.question(unit).samples) <= 300_000
    assert kept.samples["si"] == case.samples["si"]
    load_model(unpack(pack(description, bundle.graphs, Cases(unit=unit, cases=[kept]), "")))
