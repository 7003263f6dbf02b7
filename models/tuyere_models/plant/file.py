"""Reads the plant file."""

import tomllib
from pathlib import Path
from typing import Annotated

from pydantic import Field, ValidationError

from tuyere_models.core.errors import InputError, invalid, quoted
from tuyere_models.plant.kinds import AnyUnit
from tuyere_models.plant.sections import Section
from tuyere_models.plant.unit import Unit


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
