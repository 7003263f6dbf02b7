"""Replay asks about each stored heat as it stood before its temperature was known."""

from collections.abc import Mapping
from typing import Any

from tuyere_models.core.messages import Message, sentences
from tuyere_models.data.events import SAME_EVENT_WITHIN, Event
from tuyere_models.data.heats import HEAT, TAP_TEMPERATURE, UNDER_WAY
from tuyere_models.scoring.entry import Entry, ReadEntries
from tuyere_models.scoring.replayer import Ask, Replayer
from tuyere_models.scoring.scorer import StoredData
from tuyere_models.tasks.tap_temperature.scorer import Heat, predicted_heats
from tuyere_models.tasks.tap_temperature.to_target import ASKED_TARGET


class TapReplayer(Replayer):
    def entries(
        self, past: StoredData, ledger: ReadEntries, ask: Ask, start: int, end: int
    ) -> list[Entry]:
        outcome, entries = {TAP_TEMPERATURE, *past.unit.signal(TAP_TEMPERATURE).tags}, []
        near = predicted_heats(past, ledger, start - SAME_EVENT_WITHIN, end + SAME_EVENT_WITHIN)
        for heat in (heat for heat in near if heat.versions):
            row, said = _before_measurement(heat), heat.prediction
            if start <= (at := said.at if said else row.time) <= end:
                given = {name: cell for name, cell in row.body.items() if name not in outcome}
                given[HEAT] = heat.key
                if target := said and (said.answer["result"] or {}).get("target"):
                    given[ASKED_TARGET] = target
                if said and (heat.versions[0].who or "").startswith("source:"):
                    given[UNDER_WAY] = True  # as when it was predicted without being asked
                entries.append(ask(at, heat.key, given, said, heat.first_measured))
        return entries

    def columns(self, entry: Entry) -> dict[str, Any]:
        """A unit that has no targets gets no columns for them."""
        fields = super().columns(entry)
        fields.pop("to_target", None)
        if fields.get("target") is None:
            fields.pop("target", None)
        return fields

    def remark(self, result: Mapping[str, Any]) -> str | None:
        if advice := result.get("to_target"):
            return sentences(Message("It advised on energy."), advice["reasons"][0])
        warnings = result.get("warnings", ())
        return next((each["message"] for each in warnings if each["code"] == "no_advice"), None)


def _before_measurement(heat: Heat) -> Event:
    """Its last version without the temperature, or else its first. An import is taken as it is."""
    first, *later = heat.versions
    earlier = [v for v in later if not first.is_posted or v.arrival < heat.first_measured]
    return [first, *earlier][-1].event
