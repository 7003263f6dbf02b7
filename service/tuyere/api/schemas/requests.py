"""Request shapes that several routes use. Those of only one route are in its module."""

from typing import Annotated, Any, TypeAlias

import numpy as np
from fastapi import Path, Query
from pydantic import (
    BaseModel,
    Field,
    RootModel,
    SkipValidation,
    ValidationError,
    ValidatorFunctionWrapHandler,
    WrapValidator,
)

from tuyere.api.json_arrays import ArrayPlaces
from tuyere.api.schemas.replies import MATRIX_ROWS
from tuyere.ingest.delivery import DATA_LIMITS
from tuyere.reports.past_answers import Source
from tuyere_models.plant.unit import Unit
from tuyere_models.tasks import TASKS

_ISO = "ISO 8601. Without an offset it is the unit's local time."
At = Annotated[str | None, Query(description=f"{_ISO} The default is now.")]
From = Annotated[
    str | None, Query(alias="from", description=f"{_ISO} By default a day before `to`.")
]
ChosenSource = Annotated[
    Source | None, Query(description="By default the ledger, if it has an answer for that time")
]

TaskName = Annotated[str, Path(examples=list(TASKS))]

# Without fail_fast, a million bad entries would make a million errors.
ROWS = Field(max_length=DATA_LIMITS.rows, fail_fast=True)
NAMES = Field(max_length=5000, fail_fast=True)
Text = Annotated[str, Field(max_length=1000)]
Int64 = Annotated[int, Field(gt=-(2**63), lt=2**63)]


class Body(BaseModel, extra="forbid", strict=True, allow_inf_nan=False):
    pass


def _check_columns(columns: Any, check: ValidatorFunctionWrapHandler) -> Any:
    """Checks lists cell by cell. An array holds only finite numbers, and needs no such check."""
    if not isinstance(columns, dict) or np.ndarray not in map(type, columns.values()):
        return check(columns)
    lists = {tag: cells for tag, cells in columns.items() if type(cells) is not np.ndarray}
    return columns | check(lists)


def _check_posted_columns(columns: Any, check: ValidatorFunctionWrapHandler) -> Any:
    """A tag without a list has no entries, so the reader leaves out that tag alone."""
    try:
        return _check_columns(columns, check)
    except ValidationError:
        if not isinstance(columns, dict):
            raise
    listed = {
        t: cells if isinstance(cells, list | np.ndarray) else [] for t, cells in columns.items()
    }
    return _check_columns(listed, check)


def _check_rows(rows: Any, check: ValidatorFunctionWrapHandler) -> Any:
    """A row that is no object has no time, so the reader leaves out that row alone."""
    try:
        return check(rows)
    except ValidationError:
        if not (isinstance(rows, list) and dict in map(type, rows)):
            raise
    return check([row if isinstance(row, dict) else {} for row in rows])


# The lists of a `SamplesIn` that may be decoded as arrays.
COLUMNS: ArrayPlaces = {"values": {"*": "d"}, "quality": {"*": "i"}}
_OR_ARRAYS, _POSTED = WrapValidator(_check_columns), WrapValidator(_check_posted_columns)
Value: TypeAlias = float | None
# Cells that the reader judges one by one, so that a bad one does not refuse the body.
PostedValue: TypeAlias = SkipValidation[Value]
Quality: TypeAlias = SkipValidation[int | bool | str | None]


class SamplesIn(Body):
    time: Annotated[list[str], ROWS]
    values: Annotated[dict[str, Annotated[list[Value], ROWS]], NAMES, _OR_ARRAYS]
    quality: Annotated[dict[str, Annotated[list[Quality], ROWS]], NAMES, _OR_ARRAYS] | None = None


class PostedSamplesIn(SamplesIn):
    time: Annotated[list[SkipValidation[str]], ROWS]
    values: Annotated[dict[str, Annotated[list[PostedValue], ROWS]], NAMES, _POSTED]
    quality: Annotated[dict[str, Annotated[list[Quality], ROWS]], NAMES, _POSTED] | None = None


Row: TypeAlias = Annotated[dict[str, SkipValidation[float | str | None]], NAMES]


class HeatsIn(RootModel[Annotated[list[Row], ROWS, WrapValidator(_check_rows)]], strict=True):
    pass


class WindowIn(Body):
    window: SamplesIn | None = None

    def given(self, unit: Unit) -> dict[str, Any]:
        """What the request gives the task besides the window."""
        return {}


MatrixIn: TypeAlias = Annotated[
    dict[str, Annotated[list[float], Field(fail_fast=True)]],
    Field(description=MATRIX_ROWS, max_length=100),
]
