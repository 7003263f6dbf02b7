"""A replay's columns: the state, each measurement at the hours that are scored, and the advice."""

from collections.abc import Mapping, Sequence
from typing import Any

from tuyere_models.core.messages import Message
from tuyere_models.scoring.entry import Entry
from tuyere_models.scoring.replayer import Replayer, flattened
from tuyere_models.tasks.heat_level.scorer import SCORED_HOURS

_STATE = ("state", "heading", "expected_state", "judged_by", "chill", "flame_temperature")
_ADVICE = ("action", "present", "coal_rate", "change", "basis", "reasons")
_ALIKE = 0.5  # t/h: the report lists changes together that are this near in size
_PARTS = {"value": "", "low": "_low", "high": "_high", "p_low": "_p_low", "p_high": "_p_high"}


class HeatLevelReplayer(Replayer):
    def columns(self, entry: Entry) -> dict[str, Any]:
        result = entry.answer["result"]
        found = {name: result[name] for name in _STATE}
        found |= {name: (result["advice"] or {}).get(name) for name in _ADVICE}
        why_not = result["no_advice"] or {}
        found |= {"no_advice": why_not.get("code"), "no_advice_message": why_not.get("message")}
        for signal, course in result["signals"].items():
            found |= {f"{signal}_{name}": course[name] for name in ("last", "now")}
            for hours in SCORED_HOURS:
                name = f"{signal}_{hours}h"
                found |= {name + end: course[part][hours - 1] for part, end in _PARTS.items()}
            for each in result["on_its_way"]:
                found[f"{signal}_to_come_from_{each['cause']}"] = each["effect"][signal]
        others = {"withheld": list(result["withheld"]), "warnings": result["warnings"]}
        return flattened(found | others)

    def drawn(self, result: Mapping[str, Any]) -> Mapping[str, Any]:
        change = result["advice"] and result["advice"]["change"]
        return {"state": result["state"], "advised change of coal, t/h": change}

    def advised(self, advice: Mapping[str, Any]) -> Sequence[str]:
        size = f"{max(round(abs(advice['change']) / _ALIKE), 1) * _ALIKE:g}"
        more = Message("About {} t/h more coal.", size)
        less = Message("About {} t/h less coal.", size)
        return [more if advice["change"] > 0 else less, *advice["reasons"][1:]]
