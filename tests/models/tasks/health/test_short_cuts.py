import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

from tests.bundles import reference
from tuyere_models.core.times import MINUTE
from tuyere_models.core.withheld import Withheld
from tuyere_models.data.run_lengths import has_lasted, lasted, latched, since, within
from tuyere_models.data.samples import between
from tuyere_models.runtime.bundle import unpack
from tuyere_models.runtime.task import Question
from tuyere_models.tasks import scorer_of
from tuyere_models.tasks.loading import load_model, same_answer
from tuyere_training.simulators.blast_furnace import Fault, Furnace, Upset
from tuyere_training.simulators.histories import DEMO_SEED, START
from tuyere_training.tasks.health.dataset import samples_of


@given(arrays(bool, (2, 20)), st.integers(1, 25))
def test_the_quick_tests_of_a_spell_agree_with_its_length(holds, minutes):
    assert (has_lasted(holds, minutes) == (lasted(holds) >= minutes)).all()
    assert (within(holds, minutes) == (since(holds) < minutes)).all()


@given(arrays(bool, (2, 20)), arrays(bool, (2, 20)))
def test_a_latch_holds_from_a_beginning_until_an_end(begins, ends):
    holds, expected = np.zeros(2, bool), []
    for minute in range(20):
        expected.append(holds := begins[:, minute] | (holds & ~ends[:, minute]))
    assert (expected == latched(begins, ends).T).all()


def test_the_scorer_does_not_prepare_the_answers_window_again(monkeypatch):
    bundle = unpack(reference("health"))
    model, scorer = load_model(bundle), scorer_of("health")
    fresh, answered = (bundle.cases.cases[0].question(bundle.cases.unit) for _ in range(2))
    expected = scorer.basis(model, fresh)
    model.answer(answered)
    monkeypatch.delattr("tuyere_models.tasks.health.task.Windows")
    assert scorer.basis(model, answered) == expected and expected["naive"]


@pytest.mark.parametrize("on_change", [False, True])
def test_windows_that_are_graded_together_leave_no_trace_in_each_other(on_change):
    furnace, random = Furnace(DEMO_SEED).on_other_days(2), np.random.default_rng(0)
    parts = [furnace.advance(250)]
    for signal in ("top_pressure", "blast_volume", "top_temperature_1", "co"):
        for fault in (Fault.MISSING, Fault.FROZEN, Fault.ZERO, Fault.HIGH):
            furnace.fail_sensor(signal, minutes=40, fault=fault)
            parts.append(furnace.advance(60))
        furnace.bring_on(Upset.HANGING)
    bundle, samples = unpack(reference("health")), samples_of(parts)
    signals = bundle.cases.unit.model_dump()["signals"] | {"stock_line": {"on_change": on_change}}
    own, questions = (
        type(bundle.cases.unit)(kind="blast_furnace", timezone="UTC", signals=signals),
        [],
    )
    for end in (START + MINUTE * random.integers(5, 1200, 120)).tolist():
        window = between(samples, end - int(random.choice([8, 100, 240, 400])) * MINUTE, end)
        for tag in random.choice([*window], random.integers(2)):
            del window[tag]
        questions.append(Question(own, end + int(random.choice([0, 0, -2, 30])) * MINUTE, window))
    model = load_model(bundle)
    alone, together = list(map(model.answer, questions)), model.answer_all(questions)
    assert 10 < sum(isinstance(each, Withheld) for each in alone) < 80
    for one, other in zip(alone, together, strict=True):
        assert same_answer(one, other) and (one == other or one["reasons"] == other["reasons"])
