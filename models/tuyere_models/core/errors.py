"""Errors that a user can correct. Any other exception is a bug in Tuyere."""

import textwrap

from pydantic import ValidationError

MAX_FAULTS = 5  # that one message names


class InputError(Exception):
    """A file, request or setting is wrong. The message says where, and what to do.

    Make it a `Message` if the console can show it, so that it is translated.
    """

    def __init__(self, message: str, field: str | None = None) -> None:
        super().__init__(message)
        self.message, self.field = message, field


class TooLargeError(InputError):
    """The input exceeds one of the stated limits."""


def quoted(value: object) -> str:
    """A user's text, shortened and escaped for use in a message."""
    text = str(value)
    return repr(text if len(text) <= 60 else text[:57] + "...")


def invalid(error: ValidationError) -> InputError:
    """Pydantic's first few errors as one, each with its key and without the rejected value."""
    found = error.errors(include_url=False, include_input=False)[:MAX_FAULTS]
    fields = [".".join(str(part)[:60] for part in each["loc"][:8]) for each in found]
    lines = [
        (f"{field}: " if field else "")
        + textwrap.shorten(each["msg"][:1000].removeprefix("Value error, "), 300)
        for field, each in zip(fields, found, strict=True)
    ]
    kind = TooLargeError if found[0]["type"] == "too_long" else InputError
    return kind("; ".join(lines), fields[0] or None)
