"""The reason given in place of an answer."""

from dataclasses import dataclass

from tuyere_models.core.messages import sentences


@dataclass(frozen=True)
class Withheld:
    code: str
    message: str

    def adding(self, *more: str) -> "Withheld":
        """The same reason, with more sentences after its message."""
        return Withheld(self.code, sentences(self.message, *more)) if more else self
