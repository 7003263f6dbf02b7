"""What a visitor may do to the demo: speed up its time, and bring trouble on its blast furnace."""

from collections import deque
from typing import Literal, get_args

from fastapi import APIRouter, Depends, Request

from tuyere.api.access import ANY_KEY, KeyWithRole
from tuyere.api.bodies import body_docs, read_json
from tuyere.api.schemas.replies import Reply
from tuyere.api.schemas.requests import Body
from tuyere.core.roles import Role
from tuyere_models.core.times import DAY, HOUR, MINUTE, now

Speed = Literal[1, 10, 60, 600]
Trouble = Literal["hang", "dead_sensor", "stop", "wet_coke"]

# A demo that is left running fast would fill its disk.
_MAX_FAST_TIME = 2 * DAY
# So that a visitor need not wait a quarter of an hour for a hang.
_SPEED_OF_TROUBLE = 60
# The hearth takes hours to cool, and then the visitor needs time to read the advice.
_TIME_TO_COOL = 8 * HOUR


class Controls:
    """The demo's clock and pending troubles. Only the plant's thread moves the clock."""

    def __init__(self) -> None:
        self.now = self._wanted = self._wall = now()
        self.speed, self._fast_until = 1, 0
        self.asked: deque[Trouble] = deque()
        self.ends: dict[Trouble, int] = {}  # when each trouble that was started will end

    def set_speed(self, speed: int, span: int = _MAX_FAST_TIME) -> None:
        self._fast_until, self.speed = self.now + span, speed

    def bring_on(self, trouble: Trouble) -> None:
        if trouble not in self.troubles():
            self.asked.append(trouble)
        if trouble == "wet_coke":
            self.set_speed(max(get_args(Speed)), _TIME_TO_COOL)
        else:
            self.set_speed(max(self.speed, _SPEED_OF_TROUBLE))

    def troubles(self) -> list[Trouble]:
        return [t for t in get_args(Trouble) if t in self.asked or self.ends.get(t, 0) > self.now]

    def next_time(self) -> int:
        """At most a minute on. A machine that cannot keep up a speed runs as fast as it can."""
        if self.now >= self._fast_until:
            self.speed = 1
        wall = now()
        self._wanted += max(wall - self._wall, 0) * self.speed
        self._wall = wall
        if self.speed > 1:
            self._wanted = min(self._wanted, self.now + 2 * MINUTE)
        return min(self._wanted, self.now + MINUTE)


class SpeedIn(Body):
    speed: Speed


class TroubleIn(Body):
    trouble: Trouble


class DemoOut(Reply):
    speed: int
    speeds: list[int]
    unit: str
    troubles: list[Trouble]


def routes(controls: Controls) -> APIRouter:
    router = APIRouter(prefix="/v1/demo", tags=["Demo"])
    operators = [Depends(KeyWithRole(Role.OPERATOR, Role.ENGINEER))]

    @router.get("", dependencies=[ANY_KEY])
    async def get_demo() -> DemoOut:
        """How fast its time runs, and the troubles that are under way."""
        speeds, troubles = list(get_args(Speed)), controls.troubles()
        return DemoOut(speed=controls.speed, speeds=speeds, unit="bf1", troubles=troubles)

    @router.put("/speed", dependencies=operators, openapi_extra=body_docs(SpeedIn, {"speed": 60}))
    async def put_speed(request: Request) -> DemoOut:
        """It falls back to 1 after two simulated days."""
        controls.set_speed((await read_json(request, SpeedIn)).speed)
        return await get_demo()

    @router.post("/troubles", dependencies=operators, openapi_extra=body_docs(TroubleIn))
    async def post_trouble(request: Request) -> DemoOut:
        """It also speeds time up: to 60 at least, or for `wet_coke` to 600 for eight hours."""
        controls.bring_on((await read_json(request, TroubleIn)).trouble)
        return await get_demo()

    return router
