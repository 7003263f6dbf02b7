"""Checks a request's key and role, and finds the unit that it is about."""

import time
from dataclasses import dataclass
from typing import Annotated

from fastapi import Depends, HTTPException, Path, Query, Request
from fastapi.concurrency import run_in_threadpool
from fastapi.openapi.models import HTTPBearer
from fastapi.security.base import SecurityBase
from fastapi.security.utils import get_authorization_scheme_param

from tuyere.api.headers import header
from tuyere.core.clock import Clock
from tuyere.core.errors import NotFoundError, UnknownKeyError
from tuyere.core.roles import Role
from tuyere.storage.keys import HOW_TO_MAKE_ONE, Key, KeyStore, digest
from tuyere.storage.models import Slot
from tuyere_models.core.errors import InputError, TooLargeError, quoted
from tuyere_models.core.messages import Joined, Message, Name
from tuyere_models.core.times import CLOCK_TOLERANCE, DAY, parse_time
from tuyere_models.plant.file import Plant
from tuyere_models.plant.unit import Unit
from tuyere_models.tasks import tasks_of

UnitName = Annotated[str, Path(examples=["bf1", "eaf1"], description="As in the plant file")]

# A revoked key goes on working for at most this long.
_TRUST_SECONDS = 1.0


@dataclass(slots=True)
class Call:
    """A permitted request about one unit."""

    clock: Clock
    key: Key
    name: str
    unit: Unit

    def now(self) -> int:
        return self.clock(self.name)

    def time(self, text: str | None, field: str) -> int:
        return self.now() if text is None else parse_time(text, self.unit.zone, field)

    def time_if_given(self, text: str | None, field: str) -> int | None:
        return None if text is None else self.time(text, field)

    def past_time(self, text: str | None, field: str) -> int:
        if (time := self.time(text, field)) > self.now() + CLOCK_TOLERANCE:
            raise InputError(Message("That time has not come yet."), field)
        return time

    def span(
        self, start: str | None, end: str | None, usual: int = DAY, max_days: int | None = None
    ) -> tuple[int, int]:
        last = self.time(end, "to")
        first = last - usual if start is None else self.time(start, "from")
        if first > last:
            raise InputError("`from` is later than `to`", "from")
        if max_days and last - first > max_days * DAY:
            raise TooLargeError(f"from: the span may be {max_days} days", "from")
        return first, last

    def require(self, has_it: bool, having: str) -> None:
        if not has_it:
            lacking = f"is of kind {self.unit.kind}, and has no {having}"
            raise NotFoundError(f"{self.name} {lacking}", "unit")

    def slot(self, task: str) -> Slot:
        own = tasks_of(self.unit.kind)
        if task not in own:
            listed = ", ".join(own) or "none"
            raise NotFoundError(f"{self.name} has no task {quoted(task)}; it has {listed}", "task")
        return Slot(self.name, task)


class Access:
    """One for each application. Only the event loop's thread may use it."""

    def __init__(self, keys: KeyStore, plant: Plant, clock: Clock) -> None:
        self._keys, self._plant, self._clock = keys, plant, clock
        self._known: dict[bytes, Key] = {}  # by the whole header
        self._forget_at = 0.0

    async def key(self, request: Request, roles: tuple[Role, ...]) -> Key:
        if (now := time.monotonic()) >= self._forget_at:
            self._known, self._forget_at = {}, now + _TRUST_SECONDS
        # A look-up that outlasts this second must not be entered for the next.
        known, sent = self._known, header(request.scope, b"authorization") or b""
        key = known.get(sent)
        if key is None:
            key = known[sent] = await self._look_up(sent.decode("latin-1"))
        request.scope["key_name"] = key.name
        if key.role not in roles:
            needed, own = Joined("{} or {}", *map(Name, roles)), Name(key.role)
            raise HTTPException(
                403, Message("this needs the role {}; the key's is {}", needed, own)
            )
        return key

    async def _look_up(self, authorization: str) -> Key:
        scheme, secret = get_authorization_scheme_param(authorization)
        if scheme.lower() not in ("bearer", "token") or not secret:  # InfluxDB's clients say Token
            how = f"Make a key with `{HOW_TO_MAKE_ONE}`"
            raise UnknownKeyError(
                f"send the header `Authorization: Bearer KEY`. {how}", "Authorization"
            )
        key = await run_in_threadpool(self._keys.find, digest(secret))
        if key is None:
            raise UnknownKeyError("the key is not known", "Authorization")
        if key.revoked is not None:  # the console goes by these words
            raise UnknownKeyError("the key has been revoked", "Authorization")
        return key

    async def call(self, request: Request, roles: tuple[Role, ...], unit: str) -> Call:
        key = await self.key(request, roles)
        if "\0" in request.scope["path"] or b"%00" in request.scope["query_string"]:
            raise InputError("the address holds a NUL character")  # PostgreSQL's text cannot
        if unit not in self._plant.units:
            raise NotFoundError(f"the plant file has no unit {quoted(unit)}", "unit")
        request.scope["unit_name"] = unit
        return Call(self._clock, key, unit, self._plant.units[unit])


class _RoleCheck(SecurityBase):
    """A route's dependency. As a `SecurityBase`, it shows in the API docs that a key is needed."""

    model, scheme_name = HTTPBearer(), "HTTPBearer"

    def __init__(self, *roles: Role) -> None:
        self._roles = roles


class KeyWithRole(_RoleCheck):
    async def __call__(self, request: Request) -> Key:
        access: Access = request.app.state.access
        return await access.key(request, self._roles)


class _CallWithRole(_RoleCheck):
    async def __call__(self, request: Request, unit: UnitName) -> Call:
        access: Access = request.app.state.access
        return await access.call(request, self._roles, unit)


class _CallToBucket(_RoleCheck):
    """For InfluxDB's clients, which name the unit in the query."""

    async def __call__(
        self, request: Request, bucket: Annotated[str, Query(description="The unit")] = ""
    ) -> Call:
        access: Access = request.app.state.access
        return await access.call(request, self._roles, bucket)


ANY_KEY = Depends(KeyWithRole(*Role))

# A route about a unit takes one of these first, so the key is checked before anything else.
Anyone = Annotated[Call, Depends(_CallWithRole(*Role))]
Writer = Annotated[Call, Depends(_CallWithRole(*(role for role in Role if role.may_write)))]
Ingest = Annotated[Call, Depends(_CallWithRole(Role.INGEST, Role.ENGINEER))]
IngestToBucket = Annotated[Call, Depends(_CallToBucket(Role.INGEST, Role.ENGINEER))]
Operator = Annotated[Call, Depends(_CallWithRole(Role.OPERATOR, Role.ENGINEER))]
Engineer = Annotated[Call, Depends(_CallWithRole(Role.ENGINEER))]
