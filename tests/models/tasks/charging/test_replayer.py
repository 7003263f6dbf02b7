from types import SimpleNamespace

from tuyere_models.tasks.charging.replayer import ChargingReplayer


def test_a_change_is_named_by_its_dump_where_it_has_one():
    change = {"material": "ore", "setting": "rings", "position": 5, "from": 2, "to": 2.5}
    result = {
        "changes": [change, change | {"dump": "small_ore"}],
        "expected": {"gain": 0.1, "settled": {}},
    }
    columns = ChargingReplayer.columns(None, SimpleNamespace(answer={"result": result}))
    assert columns["changes"] == "ore rings 5: 2 → 2.5; small_ore rings 5: 2 → 2.5"
