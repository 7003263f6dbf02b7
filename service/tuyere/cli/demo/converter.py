"""The demo's converter, whose crew turns it down a minute after the call."""

from tuyere.cli.demo.unit import OTHER_DAYS_SEED, Send
from tuyere_models.times import MINUTE, SECOND, iso
from tuyere_training.simulated.converter import FRAME_SECONDS, frame_file
from tuyere_training.simulators.converter import Blow, Camera

_FIRST_BLOW = 1  # one whose last minutes are in clear view
_FIRST_SEEN_BEFORE_THE_END = 8 * MINUTE  # so that a visitor soon sees a call
_TURNING_DOWN, _BETWEEN_BLOWS = MINUTE, 2 * MINUTE
# Frames that are already old are sent further apart, to catch up quickly.
_OLD, _OLD_FRAME_SECONDS = 2 * MINUTE, 30


class DemoConverter:
    _last_second: int  # of this blow

    def __init__(self, send: Send, now: int) -> None:
        self._send = send
        self._begin(_FIRST_BLOW, now // SECOND * SECOND)
        self._start -= self._blow.endpoint * SECOND - _FIRST_SEEN_BEFORE_THE_END

    def catch_up(self, now: int) -> None:
        while (at := self._start + self._second * SECOND) <= now:
            if self._second >= self._last_second:
                self._begin(self._number + 1, at + _BETWEEN_BLOWS)
                continue
            answer = self._send(
                "POST",
                "/cv1/slag-endpoint",
                params={"blow": f"S{self._number + 1}", "at": iso(at)},
                content=frame_file(self._camera, self._second),
            )
            if answer["result"] and answer["result"]["endpoint"]:
                self._last_second = min(self._last_second, self._second + _TURNING_DOWN // SECOND)
            self._second += _OLD_FRAME_SECONDS if now - at > _OLD else FRAME_SECONDS

    def _begin(self, number: int, start: int) -> None:
        self._blow = Blow(OTHER_DAYS_SEED, number)
        self._camera, self._number, self._start = Camera(self._blow), number, start
        self._second, self._last_second = 0, self._blow.seconds
