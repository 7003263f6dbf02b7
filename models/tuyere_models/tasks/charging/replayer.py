"""A replay's columns: the advice with its changes in words, and without its forecast."""

from typing import Any

from tuyere_models.scoring.entry import Entry
from tuyere_models.scoring.replayer import Replayer, flattened

_CHANGE = "{dump} {setting} {position}: {from:g} → {to:g}"


class ChargingReplayer(Replayer):
    def columns(self, entry: Entry) -> dict[str, Any]:
        result = entry.answer["result"]
        expected = result["expected"]
        changes = ({"dump": each["material"]} | each for each in result["changes"])
        main = {
            "changes": "; ".join(map(_CHANGE.format_map, changes)),
            "expected": {"gain": expected["gain"], **expected["settled"]},
        }
        return flattened(result | main)
