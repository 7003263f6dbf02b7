"""The plant file: the plant's units, each of one of the `KINDS`."""

import tomllib
from pathlib import Path
from typing import Annotated, Any

from pydantic import (
    BeforeValidator,
    Field,
    SerializeAsAny,
    ValidationError,
    field_validator,
)

from tuyere_models.core.errors import InputError, invalid, quoted
from tuyere_models.plant.arc_furnace import ArcFurnace
from tuyere_models.plant.blast_furnace import BlastFurnace
from tuyere_models.plant.converter import Converter
from tuyere_models.plant.sections import Section
from tuyere_models.plant.unit import Unit, keyword

KINDS: dict[str, type[Unit]] = {
    "blast_furnace": BlastFurnace,
    "eaf": ArcFurnace,
    "converter": Converter,
}
_KEYS = {key for kind in KINDS.values() for key in kind.model_fields}


class _OfNoKind(Unit):
    """Validates the table of a unit whose kind is missing or unknown, and so names the fault."""

    @field_validator("kind")
    @classmethod
    def _refuse(cls, kind: str) -> str:
        raise ValueError(f"{quoted(kind)} is not one of {', '.join(KINDS)}")


def _of_its_kind(table: Any) -> Any:
    """The keys of another kind of unit are allowed, and have no effect."""
    if not isinstance(table, dict):
        return table
    kind = KINDS.get(str(keyword(table.get("kind"))), _OfNoKind)
    others = _KEYS - kind.model_fields.keys()
    return kind.model_validate({key: value for key, value in table.items() if key not in others})


AnyUnit = Annotated[SerializeAsAny[Unit], BeforeValidator(_of_its_kind)]


class Plant(Section):
    units: dict[Annotated[str, Field(pattern=r"^[\w-]{1,64}$")], AnyUnit] = Field(min_length=1)

    def unit(self, name: str) -> Unit:
        if name not in self.units:
            raise InputError(
                f"the plant file has no unit {quoted(name)}; it has {', '.join(self.units)}", "unit"
            )
        return self.units[name]


def parse_plant(text: str) -> Plant:
    try:
        return Plant.model_validate(tomllib.loads(text))
    except tomllib.TOMLDecodeError as error:
        raise InputError(str(error)) from None
    except ValidationError as error:
        raise invalid(error) from None


def load_plant(path: Path) -> Plant:
    try:
        return parse_plant(path.read_text(encoding="utf-8-sig"))
    except UnicodeDecodeError:
        raise InputError(f"{path}: save the plant file as UTF-8") from None
    except OSError as error:
        raise InputError(
            f"cannot read the plant file {path}: {error.strerror}. Set TUYERE_PLANT to its path"
        ) from None
    except InputError as error:
        raise InputError(f"{path}: {error}") from None
