import numpy as np
import pytest

from tests.hearths import IRON, ask, chased, stated
from tuyere_models.core.errors import InputError
from tuyere_models.tasks.heat_level.balance import CAUSES
from tuyere_training.pipeline.fitted import Job
from tuyere_training.pipeline.packed_samples import PackedSamples
from tuyere_training.pipeline.records import Records
from tuyere_training.pipeline.run import train
from tuyere_training.tasks.heat_level.fit import TRAINER

UNIT = stated("limits = [25, 55]").model_copy(update={"production": 6000})


def job(samples, **options):
    return Job(Records("u", UNIT, PackedSamples([samples]), [], simulated=True), **options)


def test_an_operator_who_adds_coal_when_it_is_cold_does_not_turn_the_gain_round():
    samples = chased(days=40)
    assert np.corrcoef(samples["coal_rate"].value, samples["si"].value)[0, 1] < -0.5
    trained = train("heat-level", job(samples, refit=True))
    advice = ask(trained.model, samples, UNIT, int(samples["si"].time[-1]))["advice"]
    assert (advice["basis"], advice["gain"]["si"]) == ("heat_balance", 0.051)
    errors = [each for each in trained.fitted.scores if each.measure.startswith("MAE")]
    assert len(errors) == 4
    assert sum(each.model / each.naive for each in errors) < 4


@pytest.mark.parametrize(("gain", "bound"), [(-0.3, 0), (2.6, 1)])
def test_records_move_a_gain_only_within_its_bounds(gain, bound):
    samples = chased(gain=gain, trials=1.5)
    del samples[IRON]
    assert TRAINER.fit(job(samples)).settings.factors == {
        "coal_rate": CAUSES["coal_rate"].bounds[bound]
    }


def test_iron_temperature_alone_gives_a_forecast():
    samples = {IRON: chased()[IRON]}
    result = ask(
        train("heat-level", job(samples)).model, samples, UNIT, int(samples[IRON].time[-1])
    )
    assert (list(result["signals"]), result["no_advice"]["code"]) == ([IRON], "no_coal_rate")


def test_too_few_casts_are_refused():
    with pytest.raises(InputError, match="in 150 cast periods of 2 h; it has 61"):
        TRAINER.fit(job(chased(days=5)))
