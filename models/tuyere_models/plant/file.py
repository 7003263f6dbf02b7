"""Reads the plant file."""

import tomllib
from pathlib import Path
from typing import Annotated, Any

from pydantic import Field, ValidationError

from tuyere_models.core.errors import InputError, invalid, quoted
from tuyere_models.plant.kinds import AnyUnit
from tuyere_models.plant.sections import Section
from tuyere_models.plant.unit import Unit

TableName = Annotated[str, Field(pattern=r"^[\w-]{1,64}$")]


class Plant(Section):
    units: dict[TableName, AnyUnit] = Field(min_length=1)
    # The service checks these, with the modules that they are for. Training has no use for them.
    sources: dict[TableName, dict[str, Any]] = Field(default_factory=dict)
    channels: dict[TableName, dict[str, Any]] = Field(default_factory=dict)
    alarms: dict[TableName, dict[str, Any]] = Field(default_factory=dict)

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
    except FileNotFoundError:
        raise InputError(
            f"there is no plant file {path}: run this in its folder, set TUYERE_PLANT to its path, "
            "or have `tuyere init` write one"
        ) from None
    except OSError as error:
        raise InputError(f"cannot read the plant file {path}: {error.strerror}") from None
    except InputError as error:
        raise InputError(f"{path}: {error}") from None


def check_room_for(unit: str, path: Path) -> None:
    """Refuses a file that is no plant file, or that has the unit already."""
    if _holds_settings(path) and unit in load_plant(path).units:
        raise InputError(
            f"{path} has a unit {quoted(unit)} already, and nothing is overwritten: remove it "
            "there, or choose another unit's name or another file"
        )


def add_unit(unit: str, tables: str, path: Path) -> None:
    """Appends a unit's tables to the plant file, which is made if it is not there."""
    check_room_for(unit, path)
    before = path.read_bytes() if path.exists() else b""
    text = f"\n{tables}" if before.endswith(b"\n") else f"\n\n{tables}" if before else tables
    added = text.replace("\n", "\r\n" if b"\r\n" in before else "\n").encode()
    try:
        parse_plant((before + added).decode("utf-8-sig"))
    except InputError as error:
        raise InputError(f"a unit cannot be added to the end of {path}: {error}") from None
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("ab") as file:
        file.write(added)


def _holds_settings(path: Path) -> bool:
    lines = path.read_bytes().splitlines() if path.exists() else []
    return any(line.strip() and not line.lstrip().startswith(b"#") for line in lines)
