"""Routes that describe the plant, its units and the caller."""

from typing import Annotated, Literal, Self

from fastapi import APIRouter
from pydantic import Field

from tuyere.api import parts
from tuyere.api.access import ANY_KEY, Anyone
from tuyere.api.schemas.replies import MatrixOut, Reply
from tuyere.api.schemas.requests import At
from tuyere.core.roles import Role
from tuyere.reports.freshness import freshness
from tuyere.reports.neighbours import neighbours
from tuyere.reports.wrong_clocks import clock_errors, senders_behind
from tuyere.storage.keys import Key
from tuyere_models.core.times import iso
from tuyere_models.plant.blast_furnace import BlastFurnace
from tuyere_models.plant.chute import MAX_ANGLE, Chute, Material
from tuyere_models.plant.unit import Unit
from tuyere_models.tasks import tasks_of

router = APIRouter(prefix="/v1", tags=["Service"])


class KeyOut(Reply):
    name: str
    role: Role


class UnitOut(Reply):
    name: str
    kind: str
    timezone: str
    simulated: bool
    tasks: list[str]


class DataOut(Reply):
    newest: str | None = Field(description="Of the unit's quickest tag, or of its heats or frames")
    stale: bool = Field(description="Overdue, or a blow's frames have stopped")
    silent: list[str] = Field(description="Signals that have stopped while the others go on")
    clock_errors: dict[str, float] = Field(
        description="By a sender's key, the seconds that its clock is ahead. Absent if none is.",
        default={},
        exclude_if=lambda errors: not errors,
    )
    behind: dict[str, float] = Field(
        description="Of stale data that still arrives: by key, the seconds that it is dated back",
        default={},
        exclude_if=lambda senders: not senders,
    )


class ChuteOut(Reply):
    positions: int
    order: Literal["wall_first", "centre_first"]
    angle_step: float
    ring_step: float
    dumps: dict[str, Material] = Field(description="In charging order, each with its material")
    is_default: bool = Field(description="If so, every angle must be below the one before it")
    masses: dict[str, float] = Field(description="Tonnes, by dump; typical ones unless stated")
    landing: list[float] = Field(
        description="For each whole degree from 0, the share of the throat's radius that is hit"
    )

    @classmethod
    def of(cls, chute: Chute) -> Self:
        return cls(
            positions=chute.positions,
            order=chute.order,
            angle_step=chute.angle_step,
            ring_step=chute.ring_step,
            dumps=chute.dumps,
            is_default=chute.is_default,
            masses={name: round(t, 2) for name, t in zip(chute.dumps, chute.tonnes, strict=True)},
            landing=chute.landing(range(MAX_ANGLE + 1)).round(3).tolist(),
        )


class BoundsOut(Reply):
    lower: MatrixOut
    upper: MatrixOut


class UnitState(UnitOut):
    now: str = Field(description="By the service's clock")
    data: DataOut
    chute: ChuteOut | None = Field(description="Of a blast furnace")
    bounds: BoundsOut | None = Field(description="Of its charging matrix, if it has any")
    targets: dict[str, tuple[float, float]] = Field(description="The bands that it aims for")
    previous: str | None = Field(description="With `at`: the last heat, blow or sample before it")
    next: str | None = Field(description="With `at`: the first after it")


@router.get("/key")
async def get_key(key: Annotated[Key, ANY_KEY]) -> KeyOut:
    """The name and role of the key that asks."""
    return KeyOut(name=key.name, role=key.role)


@router.get("/units", dependencies=[ANY_KEY])
async def list_units(plant: parts.Plant) -> list[UnitOut]:
    """The units in the plant file."""
    return [_described(name, unit) for name, unit in plant.units.items()]


@router.get("/units/{unit}")
def get_unit(call: Anyone, history: parts.History, at: At = None) -> UnitState:
    """One of them, and whether its data is still arriving, or was at `at`."""
    now, chute, bounds = call.now(), None, None
    if call.unit.has_matrices:
        furnace = BlastFurnace.of(call.unit)
        chute = ChuteOut.of(furnace.chute)
        if stated := furnace.matrix_bounds:
            bounds = BoundsOut(lower=stated.lower.body(), upper=stated.upper.body())
    if at is None:
        age, before, after = freshness(history, now), None, None
        behind = senders_behind(history, now) if age["stale"] else {}
        data = DataOut(**age, clock_errors=clock_errors(history, now), behind=behind)
    else:
        time = call.past_time(at, "at")
        data = DataOut(**freshness(history, time, time))
        before, after = neighbours(history, time)
    return UnitState(
        **dict(_described(call.name, call.unit)),
        now=iso(now),
        data=data,
        chute=chute,
        bounds=bounds,
        targets=call.unit.model_dump(include={"targets"}, exclude_none=True).get("targets", {}),
        previous=None if before is None else iso(before),
        next=None if after is None else iso(after),
    )


def _described(name: str, unit: Unit) -> UnitOut:
    shown = unit.model_dump(include={"kind", "timezone", "simulated"})
    return UnitOut(name=name, tasks=tasks_of(unit.kind), **shown)
