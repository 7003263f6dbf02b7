"""The reason given in place of an answer."""

from dataclasses import dataclass

from tuyere_models.core.messages import Message, sentences


@dataclass(frozen=True)
class Withheld:
    code: str
    message: Message

    @classmethod
    def of(cls, code: str, id_: str, *arguments: object) -> "Withheld":
        """Short for `Withheld(code, Message(id_, *arguments))`."""
        return cls(code, Message(id_, *arguments))

    def adding(self, *more: Message) -> "Withheld":
        """The same reason, with more sentences after its message."""
        return Withheld(self.code, sentences(self.message, *more)) if more else self
