"""Advice for a blast furnace that stands only while its live health model sees no upset or stop."""

from typing import ClassVar

from tuyere.advice.rules import Advice, AdviceRules
from tuyere.storage.models import Slot
from tuyere_models.core.times import MINUTE, time_of
from tuyere_models.core.withheld import Withheld
from tuyere_models.data.history import History, read_history
from tuyere_models.data.samples import between
from tuyere_models.runtime.task import Needs, Outcome
from tuyere_models.tasks.health import watch
from tuyere_models.tasks.health.task import Health


class WatchedRules(AdviceRules):
    disturbed = (watch.UPSET, watch.STOPPED, watch.VOIDED, watch.RESTART)
    waits_on_warning: ClassVar[bool] = True  # whether an early warning withholds the advice too

    def objection(self, advice: Advice, at: int) -> Withheld | None:
        """The unit's live health model may see an upset that the advising model does not."""
        grades = self._live_grades(time_of(advice["issued"]), at)
        present = grades.get(at)
        if isinstance(present, dict) and watch.is_disturbed(present):
            return watch.disturbed_now(present["grade"], present.get("reasons", ()))
        if found := watch.first_disturbance(grades):
            return watch.voided(found, time_of(advice["expires"]))
        if self.waits_on_warning and present and watch.is_warned(present):
            return watch.warned_now(present.get("reasons", ()))
        return None

    def voiding(self, reason: Withheld, at: int, expires: int) -> Withheld | None:
        if reason.code in (watch.UPSET, watch.STOPPED):
            return watch.voided(watch.Disturbance(at, reason.code == watch.STOPPED), expires)
        return reason if reason.code == watch.VOIDED else None

    @property
    def _health(self) -> Slot:
        return Slot(self.slot.unit, Health.name)

    def _live_grades(self, start: int, end: int) -> dict[int, Outcome]:
        """The ledger's disturbances, and the model's grades from the first minute that it lacks."""
        entries = self.stored.ledger.outlines(self._health, start, end)
        said = {entry.at: entry.answer["result"] for entry in entries if entry.answer["result"]}
        found: dict[int, Outcome] = {}
        if times := {time for time, result in said.items() if watch.is_disturbed(result)}:
            entries = self.stored.answers(Health.name, min(times), max(times))
            found = {entry.at: entry.answer["result"] for entry in entries if entry.at in times}
        model = self.registry.loaded.get(self._health)
        if model is None or not isinstance(model.task, Health):
            return found
        minutes = range(-(-start // MINUTE) * MINUTE, end, MINUTE)
        first = next((minute for minute in minutes if minute not in said), end)
        history = self._recent_history(model.task, first, end)
        asked = watch.grades_between(model.task, history, first, end)
        return asked | found | {t: each for t, each in asked.items() if watch.is_disturbed(each)}

    def _recent_history(self, health: Health, first: int, end: int) -> History:
        """For grades from `first` on. It is cut from the advice's window, which is in memory."""
        own, unit = self.registry.loaded.get(self.slot), self.stored.unit
        start, held = first - health.needs.history, unit.held_tags
        needs = own.task.needs if own else Needs()
        if end - start > (needs.detailed or needs.history):
            needs = Needs(end - start)
        span = end - needs.history, end
        window = self.stored.samples.window(self.slot.unit, unit.tags, *span, held, needs.detailed)
        return read_history(between(window, start, end, held), unit, health.signals)
