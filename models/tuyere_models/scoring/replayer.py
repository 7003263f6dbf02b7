"""What a task may add to its replay: its own questions, and its columns of the table."""

from collections.abc import Mapping, Sequence
from typing import Any, Protocol

from tuyere_models.core.errors import InputError
from tuyere_models.core.messages import sentences
from tuyere_models.scoring.entry import Entry, ReadEntries
from tuyere_models.scoring.scorer import StoredData

_SENTENCES = ("reasons", "warnings")
_DETAILS = ("contributions",)


class Ask(Protocol):
    def __call__(
        self, at: int, subject: str, given: Mapping[str, Any], said: Entry | None, latest: int = ...
    ) -> Entry:
        """The model's answer to a request, from the samples and events that had arrived.

        It is asked when the ledger's entry `said` was; or else just after `at`, and by `latest`.
        """


class Replayer:
    """A task with a step needs none of its own. Otherwise it subclasses this in `replayer`."""

    def entries(
        self, past: StoredData, ledger: ReadEntries, ask: Ask, start: int, end: int
    ) -> list[Entry]:
        """For a task without a step: an answer about each stored subject, such as a heat."""
        raise InputError("this task answers only on request, and its requests are not stored")

    def columns(self, entry: Entry) -> dict[str, Any]:
        """The main fields of an answer that was not withheld: numbers, truth values and text."""
        return flattened(entry.answer["result"])

    def drawn(self, result: Mapping[str, Any]) -> Mapping[str, Any]:
        """For a task that is scored: the fields that the timeline shows beside its claims."""
        return {}

    def remark(self, result: Mapping[str, Any]) -> str | None:
        """A sentence on an answer that no score shows. The report counts the commonest."""
        return None

    def advised(self, advice: Mapping[str, Any]) -> Sequence[str]:
        """Advice to adjust, in words. Advice with the same first sentence is listed once."""
        said: Sequence[str] = advice.get("reasons") or [advice["action"]]
        return said


def flattened(fields: Mapping[str, Any], prefix: str = "") -> dict[str, Any]:
    """A nested field is `outer_inner`. Lists of numbers or of records are left out."""
    found = {}
    for name, value in fields.items():
        if (kind := type(value)) is not dict and kind is not list:
            found[prefix + name] = value
        elif kind is dict:
            if name not in _DETAILS:
                found |= flattened(value, f"{prefix}{name}_")
        elif not value:
            found[prefix + name] = None
        elif name in _SENTENCES:
            said = [each["message"] if type(each) is dict else each for each in value]
            found[prefix + name] = sentences(*said) if len(said) > 1 else said[0]
        elif isinstance(value[0], str):
            found[prefix + name] = " ".join(value)
    return found
