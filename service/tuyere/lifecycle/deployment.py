"""Uploading, shadowing, promoting, rolling back and withdrawing.

A refusal leaves the live model serving. `expected` is the version that the caller believes is in
place, or NO_VERSION; without it, any will do.
"""

import threading
from collections.abc import Mapping
from contextlib import suppress

from tuyere.core.errors import ConflictError
from tuyere.inference.registry import Registry
from tuyere.lifecycle.comparison import Comparison, compare_with_live
from tuyere.storage.models import NO_VERSION, SHADOW, ModelStore, Slot, in_place, promoted
from tuyere.storage.unit_history import UnitHistory
from tuyere_models.core.errors import InputError
from tuyere_models.core.messages import Joined, Message, Name, name_list
from tuyere_models.core.times import LATEST
from tuyere_models.data.events import Recent
from tuyere_models.data.heats import HEAT
from tuyere_models.plant.unit import Unit
from tuyere_models.runtime.bundle import Manifest, unpack
from tuyere_models.runtime.model import Model
from tuyere_models.tasks.loading import load_model

_HEATS_LOOKED_AT = 1000  # some additions are rare, and a heat without them may leave them out


def lacking_signals(
    bundle: Manifest, unit_name: str, unit: Unit, stored: set[str], live: Manifest | None
) -> list[str]:
    """The bundle's inputs that the unit has no way to supply.

    A signal without an entry in the plant file can only be seen in stored data. It is assumed to
    exist if the unit has no data yet, or if this is the first bundle and was trained on this unit.
    """
    present = stored | {each.name for each in (live.inputs if live else ())}
    if not stored or (live is None and bundle.provenance.unit == unit_name):
        present |= {each.name for each in bundle.inputs if not each.has_entry}
    return [each.name for each in bundle.inputs if not unit.provides(each.name, present)]


def objections(bundle: Manifest, unit_name: str, unit: Unit) -> list[Message]:
    """Why the bundle should not answer for this unit, unless an engineer says so.

    Do not reword these: a rollback looks for their English in what a promotion overrode.
    """
    found = []
    if bundle.lost_to_naive:
        figures = ""
        if bundle.scores and (score := bundle.scores[0]).naive is not None:
            figures = Message(" ({}: {} against {})", Name(score.measure), *score.shown)
        found.append(Message("it lost to its naive answer on the test rows{}", figures))
    if bundle.trained_on == "simulated" and not unit.simulated:
        found.append(Message("it was trained on simulated data, and the unit is real"))
    if bundle.trained_on == "plant_and_simulated":
        found.append(Message("it rests mostly on the simulator, and less on the plant's records"))
    if bundle.provenance.unit != unit_name:
        found.append(
            Message("it was trained for the unit {}, not for {}", bundle.provenance.unit, unit_name)
        )
    return found


def in_one_sentence(objections: list[Message]) -> str | None:
    return Joined("{}; and {}", *objections) or None


class Deployment:
    def __init__(
        self, units: Mapping[str, UnitHistory], store: ModelStore, registry: Registry
    ) -> None:
        self._units, self._store, self._registry = units, store, registry
        self._comparing = threading.Lock()  # one at a time, to leave the worker time for answers

    def upload(self, slot: Slot, content: bytes, who: str) -> str:
        bundle = unpack(content)
        if bundle.manifest.task != slot.task:
            raise InputError(
                Message("the bundle is for {}, not {}", Name(bundle.manifest.task), Name(slot.task))
            )
        model = load_model(bundle)
        model.check_suits(self._units[slot.unit].unit)
        self._checked(slot, model)
        self._store.add(slot, bundle, content, who)
        return bundle.version

    def compare(self, slot: Slot, version: str) -> Comparison:
        self._registry.load(slot, version)  # so that an unknown or unfit one is refused at once
        with self._comparing:
            candidate = unpack(self._store.content(slot, version))
            return compare_with_live(
                self._units[slot.unit],
                candidate,
                lambda bundle: self._registry.load(slot, bundle.version),
            )

    def promote(
        self, slot: Slot, version: str, who: str, reason: str | None, expected: str | None
    ) -> Comparison | None:
        """With a `reason` from the engineer, it is done in spite of any objection.

        Returns the comparison that it rests on, or None if the version was live already.
        """
        model = self._checked(slot, self._registry.load(slot, version))
        while in_place(slot, self._store.changes(slot), expected) != version:
            comparison = self.compare(slot, version)
            rival = comparison.live or NO_VERSION
            if comparison.live == version or expected not in (None, rival):
                continue
            against = self._overridden(slot, model, comparison, reason)
            # No lock is held while comparing. If the live version has changed, it starts again.
            with suppress(ConflictError):
                self._store.promote(slot, version, who, reason, against, rival, vars(comparison))
                self._registry.reconcile()  # which finds `model` still loaded
                return comparison
        self._registry.reconcile()
        return None

    def roll_back(
        self, slot: Slot, to: str | None, who: str, note: str | None, expected: str | None
    ) -> str:
        """Go back to the version before. `to` is the one that the caller believes that to be.

        Any objection to that version must have been overridden when it was promoted. It is not
        compared with the live one, because a rollback is an emergency exit.
        """
        changes, unit, task = self._store.changes(slot), slot.unit, Name(slot.task)
        live, earlier = in_place(slot, changes, expected), promoted(changes)[:-1]
        if not live:
            raise ConflictError(Message("{} has no live {} version: promote one", unit, task))
        if not earlier:
            raise ConflictError(
                Message(
                    "{} has no earlier {} version to go back to. To take the live one out of "
                    "service, withdraw it",
                    unit,
                    task,
                )
            )
        if to not in (None, earlier[-1]):
            raise ConflictError(
                Message(
                    "nothing was changed: a rollback leads to {}, and you expected {}. See the "
                    "history of changes, and decide again",
                    earlier[-1],
                    to,
                ),
                "version",
            )
        model = self._registry.load(slot, earlier[-1])
        set_aside = " ".join(each.overrode or "" for each in changes if each.version == earlier[-1])
        standing = [each for each in self._objections(slot, model) if each not in set_aside]
        if against := in_one_sentence(standing):
            raise ConflictError(
                Message(
                    "there is no going back to {}, because {}. Promote it, and give a reason as "
                    "`override`",
                    model.version,
                    against,
                )
            )
        self._store.roll_back(slot, model.version, who, note, live)
        self._registry.reconcile()
        return model.version

    def shadow(
        self, slot: Slot, version: str, who: str, note: str | None, expected: str | None
    ) -> None:
        """No objection applies to a shadow, since no operator sees its answers."""
        model = self._checked(slot, self._registry.load(slot, version))
        self._store.promote(slot.shadow, model.version, who, note, expected=expected)
        self._registry.reconcile(SHADOW)

    def withdraw(self, slot: Slot, who: str, note: str | None, expected: str | None) -> str | None:
        """Take the live version out of service, or stop the shadow. Returns which it was."""
        version = self._store.withdraw(slot, who, note, expected)
        self._registry.reconcile(slot.role)
        return version

    def _overridden(
        self, slot: Slot, model: Model, comparison: Comparison, reason: str | None
    ) -> str | None:
        """The objections that the reason sets aside. Without a reason, any is a conflict."""
        found = self._objections(slot, model)
        if comparison.verdict == "worse":
            found.append(Message("it did worse in a comparison with the live version"))
        if (against := in_one_sentence(found)) and not reason:
            raise ConflictError(
                Message(
                    "{} is not promoted, because {}. {} Run it as a shadow to gather evidence, "
                    "or give a reason as `override`",
                    model.version,
                    against,
                    comparison.message,
                ),
                "override",
            )
        return against

    def _objections(self, slot: Slot, model: Model) -> list[Message]:
        return objections(model.manifest, slot.unit, self._units[slot.unit].unit)

    def _checked(self, slot: Slot, model: Model) -> Model:
        """Refuses a model that needs signals which the unit lacks."""
        if not model.task.reads_signals:
            return model
        own, live = self._units[slot.unit], self._registry.loaded.get(slot)
        heats = own.events.recent(slot.unit, Recent(HEAT, 0, _HEATS_LOOKED_AT), LATEST)
        stored = own.samples.tags(slot.unit) | {name for heat in heats for name in heat.body}
        live_manifest = live.manifest if live else None
        if lacking := lacking_signals(model.manifest, slot.unit, own.unit, stored, live_manifest):
            raise InputError(
                Message(
                    "the bundle needs signals that {} lacks: {}. Give each an entry in the plant "
                    "file, or store data under its name",
                    slot.unit,
                    name_list(lacking),
                )
            )
        return model
