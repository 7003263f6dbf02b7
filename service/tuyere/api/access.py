"""Who is asking, whether they may, and about which unit."""

from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from typing import Annotated

import cachetools
from fastapi import Depends, Path, Request
from fastapi.concurrency import run_in_threadpool
from fastapi.security import HTTPBearer
from fastapi.security.utils import get_authorization_scheme_param

from tuyere.app import Service
from tuyere.core.errors import NotFoundError, RoleError, UnknownKeyError
from tuyere.storage.keys import HOW_TO_MAKE_ONE, Key, Role, digest
from tuyere.storage.models import Slot
from tuyere_models.core.errors import InputError, TooLargeError, quoted
from tuyere_models.core.times import DAY, parse_time
from tuyere_models.plant.unit import Unit
from tuyere_models.tasks import tasks_of

# For the OpenAPI document. `authenticated` reads the header itself, for those who call it directly.
Documented = Annotated[object, Depends(HTTPBearer(auto_error=False))]
UnitName = Annotated[str, Path(examples=["bf1", "eaf1"], description="As in the plant file")]


def recent_keys() -> cachetools.TTLCache[str, Key]:
    """For the event loop's thread alone. A revoked key works for at most this long."""
    return cachetools.TTLCache(maxsize=1024, ttl=1.0)


async def authenticated(request: Request, _: Documented = None) -> Key:
    scheme, secret = get_authorization_scheme_param(request.headers.get("authorization"))
    if scheme.lower() != "bearer" or not secret:
        how = f"Make a key with `{HOW_TO_MAKE_ONE}`"
        raise UnknownKeyError(
            f"send the header `Authorization: Bearer KEY`. {how}", "Authorization"
        )
    state = request.app.state
    key: Key | None = state.recent_keys.get(secret)
    if key is None:
        key = await run_in_threadpool(state.service.keys.in_use, digest(secret))
        if key is None:
            raise UnknownKeyError("the key is not known, or has been revoked", "Authorization")
        state.recent_keys[secret] = key
    request.scope["key_name"] = key.name
    return key


@dataclass(slots=True)
class Call:
    """A permitted request about one unit."""

    service: Service
    key: Key
    name: str
    unit: Unit

    def now(self) -> int:
        return self.service.clock(self.name)

    def time(self, text: str | None, field: str) -> int:
        return self.now() if text is None else parse_time(text, self.unit.zone, field)

    def span(
        self, start: str | None, end: str | None, usual: int = DAY, most_days: int | None = None
    ) -> tuple[int, int]:
        last = self.time(end, "to")
        first = last - usual if start is None else self.time(start, "from")
        if first > last:
            raise InputError("`from` is later than `to`", "from")
        if most_days and last - first > most_days * DAY:
            raise TooLargeError(f"from: the span may be {most_days} days", "from")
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


def with_role(*roles: Role) -> Callable[..., Awaitable[Key]]:
    async def permitted(request: Request, _: Documented = None) -> Key:
        key = await authenticated(request)
        if key.role not in roles:
            raise RoleError(f"this needs the role {' or '.join(roles)}; the key's is {key.role}")
        return key

    return permitted


def _allowing(*roles: Role) -> Callable[..., Awaitable[Call]]:
    permitted = with_role(*roles)

    async def call(request: Request, unit: UnitName, _: Documented = None) -> Call:
        key = await permitted(request)
        if "\0" in request.scope["path"] or b"%00" in request.scope["query_string"]:
            raise InputError("the address holds a NUL character")  # as no text in PostgreSQL may
        service: Service = request.app.state.service
        if unit not in service.plant.units:
            raise NotFoundError(f"the plant file has no unit {quoted(unit)}", "unit")
        return Call(service, key, unit, service.plant.units[unit])

    return call


anyone, ingest = _allowing(*Role), _allowing(Role.INGEST, Role.ENGINEER)

Anyone = Annotated[Call, Depends(anyone)]
Writer = Annotated[Call, Depends(_allowing(*(role for role in Role if role.may_write)))]
Ingest = Annotated[Call, Depends(ingest)]
Operator = Annotated[Call, Depends(_allowing(Role.OPERATOR, Role.ENGINEER))]
Engineer = Annotated[Call, Depends(_allowing(Role.ENGINEER))]
