"""Secrets. The plant file only names their environment variables, and `scrub` keeps them unseen."""

import os
import re
from collections.abc import Iterator
from typing import Annotated, Any
from urllib.parse import quote, quote_plus, unquote, unquote_plus

from pydantic import AfterValidator, model_validator

from tuyere_models.core.errors import InputError
from tuyere_models.plant.sections import Section

HIDDEN = "***"
# Up to the last @, since users leave @ and / in a password as they are.
_IN_ADDRESS = re.compile(r"(://[^\s:/@]*:)(\S+)(?=@)")
_IN_OPTION = re.compile(
    r"((?:password|passwd|pwd|secret|token|(?<![a-z])(?:key|sig|sign))(?:=|%3D))"
    r"(\{[^}]*\}|[^\s&;'\"]+)",
    re.IGNORECASE,
)
_SHORT = 6  # a shorter secret is hidden only where it is a whole word
_MAX_MESSAGE = 1000

_variables = {"TUYERE_API_KEY"}


def _named(variable: str) -> str:
    if not re.fullmatch(r"[A-Za-z_]\w*", variable, re.ASCII):
        raise ValueError("it takes the name of an environment variable, and not the secret itself")
    _variables.add(variable)
    return variable


def _without_password(url: str) -> str:
    if _IN_ADDRESS.search(url) or re.search(r"(?i)(password|passwd|pwd)(=|%3D)", url):
        raise ValueError(
            "it holds a password: take that out, put it in an environment variable, and name "
            "the variable with password_env (or the whole address's with url_env)"
        )
    return url


SecretName = Annotated[str, AfterValidator(_named)]  # for each key that ends in _env
PlainUrl = Annotated[str, AfterValidator(_without_password)]


class SectionWithSecrets(Section):
    """Refuses `password` with the advice to use `password_env`, and likewise for other keys."""

    @model_validator(mode="before")
    @classmethod
    def _refuse_secrets(cls, given: Any) -> Any:
        for key in given if isinstance(given, dict) else ():
            if key not in cls.model_fields and f"{key}_env" in cls.model_fields:
                raise ValueError(
                    f"{key}: a secret is never written in the plant file. Put it in an "
                    f"environment variable, and name that with {key}_env"
                )
        return given

    def unset_secrets(self) -> Iterator[str]:
        """An error's message for each variable that it names and that is not set."""
        for key, variable in self:
            if key.endswith("_env") and variable:
                try:
                    secret(variable)
                except InputError as error:
                    yield error.message


def secret(variable: str) -> str:
    """The variable's value. Read it when it is needed, so that a missing one stops nothing else."""
    _variables.add(variable)
    if value := os.environ.get(variable):
        return value
    # A name that does not look like one may be the secret itself.
    shown = variable if variable.isupper() else "that a key ending in _env names"
    raise InputError(f"the environment variable {shown} is not set")


def scrub(text: str) -> str:
    """The text without the value of any variable that was named, and without a URL's password."""
    values = [value for name in list(_variables) if (value := os.environ.get(name, "").strip())]
    for form in sorted({f for value in values for f in _forms(value)}, key=len, reverse=True):
        if len(form) >= _SHORT:
            text = text.replace(form, HIDDEN)
        else:
            text = re.sub(rf"(?<![\w.]){re.escape(form)}(?!\w|\.\w)", HIDDEN, text)
    return _IN_OPTION.sub(rf"\1{HIDDEN}", _IN_ADDRESS.sub(rf"\1{HIDDEN}", text))


def one_line(text: str) -> str:
    """Another program's text, without secrets and fit to store and print."""
    line = "".join(each if each.isprintable() else " " for each in scrub(text))
    return " ".join(line.split())[:_MAX_MESSAGE]


def _forms(value: str) -> Iterator[str]:
    """The ways in which a message may spell the secret, or the secret parts of an address."""
    parts = [m[2] for pattern in (_IN_ADDRESS, _IN_OPTION) for m in pattern.finditer(value)]
    # A driver takes what follows a password's @ for the host, and then names that host.
    parts += [piece for part in parts if "@" in part for piece in part.split("@") if piece]
    for part in (value, *parts):
        for plain in {part, unquote(part), unquote_plus(part)}:
            yield from (plain, quote(plain), quote(plain, safe=""), quote_plus(plain))
            yield from (repr(plain)[1:-1], repr(plain.encode(errors="replace"))[2:-1])
