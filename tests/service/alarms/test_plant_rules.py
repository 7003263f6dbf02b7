import pytest

from tests.plants import PLANT
from tuyere.alarms.plant_rules import rules_of
from tuyere_models.core.errors import InputError
from tuyere_models.core.times import MINUTE
from tuyere_models.plant.file import parse_plant

HOT = '[alarms.hot]\nunit = "bf1"\nsignal = "top_temperature"\n'
STEPS = {"health": MINUTE, "silicon": 120 * MINUTE}


def rules(tables):
    return rules_of(parse_plant(PLANT + tables))


@pytest.mark.parametrize(
    ("tables", "cause"),
    [
        (HOT, "needs `above` or `below`"),
        (HOT + "above = 100\nbelow = 200", "would always stand"),
        (HOT + "above = 200\nbelow = 100\ndeadband = 50", "deadband"),
        (HOT + "above = 4500", "top_temperature can only be from 1 to 1300 °C"),
        (HOT + 'above = "450"', "above"),
        (HOT + "above = nan", "above"),
        (HOT + "above = 450\nfor = 5", "for: .* not a duration"),
        (HOT + "above = 450\nfro = '5s'", "unknown key 'fro'; did you mean for"),
        (HOT + "above = 450\npriority = 'loud'", "priority"),
        (HOT + "above = 450\nchannels = ['room']", "channels: the plant file has no 'room'"),
        (HOT.replace("bf1", "bf9") + "above = 450", "unit: the plant file has no 'bf9'"),
        (HOT.replace("ature", "") + "above = 450", "did you mean top_temperature"),
        (HOT.replace('unit = "bf1"', "") + "above = 450", "must name its unit"),
        (HOT.replace("hot", "upset") + "above = 450", "a built-in alarm's name"),
        ("[alarms.upsets]\nenabled = false", "none of the built-in alarms upset"),
        ("[alarms.upset]\ninstructions.hang = 'x'", "no condition 'hang'; it has hanging"),
    ],
)
def test_a_wrong_table_is_refused_with_its_cause(tables, cause):
    with pytest.raises(InputError, match=rf"\[alarms\.\w+\]: .*{cause}"):
        rules(tables)


def test_a_cold_hearth_is_watched_only_where_there_is_a_target():
    found = rules("[units.bf2.targets]\nsi = [0.35, 0.55]")
    bf1, bf2 = ({rule.name for rule in found[name].in_use(STEPS)} for name in ("bf1", "bf2"))
    assert bf1 == {"upset", "early_warning", "off_blast", "data_lost", "source_down", "task_silent"}
    assert bf2 == bf1 | {"cold_hearth"}


def test_heat_level_watches_the_hearth_with_a_target_for_the_iron_alone():
    found = rules("[units.bf2.targets]\nhot_metal_temperature = [1490, 1520]")
    steps = STEPS | {"heat-level": 60 * MINUTE}
    bf1, bf2 = ({rule.name for rule in found[name].in_use(steps)} for name in ("bf1", "bf2"))
    assert bf2 - bf1 == {"cold_hearth", "hot_hearth"}


def test_a_built_in_alarm_is_changed_for_all_units_and_then_for_those_named():
    found = rules("""
[alarms.not_at_bf2]
built_in = "upset"
unit = "bf2"
enabled = false
[alarms.upset]
for = "2min"
priority = "Critical"
instructions.hanging = "Call {0}."
""")
    upset = found["bf1"].built_in["upset"]
    assert (upset.delay, upset.priority) == (2 * MINUTE, "critical")
    assert upset.instructions["hanging"] == "Call {0}." and "slip" in upset.instructions
    assert "upset" not in {rule.name for rule in found["bf2"].in_use(STEPS)}
