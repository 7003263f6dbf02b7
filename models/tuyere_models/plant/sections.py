"""The base class of the plant file's tables, which refuses unknown keys."""

import difflib
import inspect
import pkgutil
from collections.abc import Iterable, Sequence
from importlib import import_module
from typing import Annotated, Any, TypeVar

from pydantic import AfterValidator, BaseModel, BeforeValidator, PlainSerializer, model_validator

from tuyere_models.core.errors import quoted
from tuyere_models.core.times import MINUTE, SECOND, parse_duration


def suggestion(word: str, choices: Iterable[str]) -> str:
    close = difflib.get_close_matches(word, list(choices), n=1)
    return f"; did you mean {close[0]}?" if close else ""


Duration = Annotated[
    int, BeforeValidator(parse_duration), PlainSerializer(lambda span: f"{span / SECOND:.3f}s")
]


def whole_minutes(least: str, most: str) -> AfterValidator:
    def check(span: int) -> int:
        if not parse_duration(least) <= span <= parse_duration(most) or span % MINUTE:
            raise ValueError(f"it must be whole minutes, from {least} to {most}")
        return span

    return AfterValidator(check)


def with_known_keys(given: Any, keys: Sequence[str]) -> Any:
    for key in given if isinstance(given, dict) else ():
        if key not in keys:
            raise ValueError(f"unknown key {quoted(key)}{suggestion(key, keys)}")
    return given


class Section(BaseModel):
    model_config = {"frozen": True}

    @model_validator(mode="before")
    @classmethod
    def _refuse_unknown_keys(cls, given: Any) -> Any:
        return with_known_keys(given, [f.alias or name for name, f in cls.model_fields.items()])


Table = TypeVar("Table", bound=Section)


def kinds_of(base: type[Table]) -> dict[str, type[Table]]:
    """The subclasses that set a `kind_name`, from the modules beside the one that has `base`."""
    package = import_module(import_module(base.__module__).__package__ or "")
    return {
        vars(found)["kind_name"]: found
        for module in pkgutil.iter_modules(package.__path__, f"{package.__name__}.")
        for _, found in inspect.getmembers(import_module(module.name), inspect.isclass)
        if issubclass(found, base) and "kind_name" in vars(found)
    }
