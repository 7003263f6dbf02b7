"""The reason given in place of an answer."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Withheld:
    code: str
    message: str
