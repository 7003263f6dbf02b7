import json

import pytest

from tuyere_models.plant.quality import SAID_BAD
from tuyere_models.runtime.bundle import Cases


def stored(measure, **more):
    signals = {"coal_rate": {"unit": measure}}
    unit = {"kind": "blast_furnace", "timezone": "UTC", "quality": "aspen", "signals": signals}
    samples = {"coal_rate": [[1, 2], [40.0, 41.0], [0, 4]]}
    case = {"at": 2, "samples": samples, "events": [], "given": {}, "answer": {}}
    return Cases.model_validate_json(json.dumps({"unit": unit, "cases": [case]} | more))


@pytest.mark.parametrize(("measure", "scale"), [("ton/hr", 0.90718474), ("mt/h", 0.001)])
def test_a_bundle_of_the_first_release_is_checked_as_it_was_trained(measure, scale):
    cases = stored(measure)
    assert cases.unit.signal("coal_rate").scale == pytest.approx(scale)
    assert cases.cases[0].samples["coal_rate"][2] == [0, SAID_BAD]


def test_a_new_bundle_has_the_meanings_of_the_plant_file():
    cases = stored("mt/h", vocabulary=2)
    assert cases.unit.signal("coal_rate").scale == 1
    assert cases.cases[0].samples["coal_rate"][2] == [0, 4]
