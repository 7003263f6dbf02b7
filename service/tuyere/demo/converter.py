"""The demo's converter, whose crew turns it down a minute after the call."""

from collections.abc import Iterator
from itertools import chain, islice

from tuyere.demo.unit import OTHER_DAYS_SEED, Send
from tuyere_models.core.times import DAY, MINUTE, SECOND, iso
from tuyere_training.simulators.converter import Blow, Camera
from tuyere_training.simulators.histories.converter import BLOW_PERIOD, FRAME_SECONDS, frame_file

_FIRST_BLOW = 1  # one whose last minutes are in clear view
_EARLIER_BLOWS = DAY // BLOW_PERIOD - 1
_FIRST_SEEN_BEFORE_THE_END = 8 * MINUTE  # so that a visitor soon sees a call
_TURNING_DOWN, _BETWEEN_BLOWS = MINUTE, 2 * MINUTE
# Frames that are already old are sent further apart, to catch up quickly.
_OLD, _OLD_FRAME_SECONDS = 2 * MINUTE, 30
_EARLIER_FRAMES_A_TURN = 25


class _Blowing:
    """One blow, and how much of it has been posted."""

    def __init__(self, send: Send, number: int, start: int) -> None:
        self.number, self.start, self._send = number, start, send
        self.blow = Blow(OTHER_DAYS_SEED, number if number > 0 else 1000 - number)
        self._camera, self._second, self._seconds = Camera(self.blow), 0, self.blow.seconds

    @property
    def is_over(self) -> bool:
        return self._second >= self._seconds

    @property
    def next_time(self) -> int:
        return self.start + self._second * SECOND

    def frames(self, now: int) -> Iterator[None]:
        """Posts one that is due at each step."""
        while not self.is_over and (at := self.next_time) <= now:
            answer = self._send(
                "POST",
                "/cv1/slag-endpoint",
                params={"blow": f"S{self.number + _EARLIER_BLOWS}", "at": iso(at)},
                content=frame_file(self._camera, self._second),
            )
            if answer["result"] and answer["result"]["endpoint"]:
                self._seconds = min(self._seconds, self._second + _TURNING_DOWN // SECOND)
            self._second += _OLD_FRAME_SECONDS if now - at > _OLD else FRAME_SECONDS
            yield


class DemoConverter:
    """The day's earlier blows are posted little by little, so that they hold up no start."""

    def __init__(self, send: Send, now: int) -> None:
        self._send, self._present = send, _Blowing(send, _FIRST_BLOW, now // SECOND * SECOND)
        self._present.start -= self._present.blow.endpoint * SECOND - _FIRST_SEEN_BEFORE_THE_END
        first = self._present.start
        self._earlier = chain.from_iterable(
            _Blowing(send, _FIRST_BLOW - ago, first - ago * BLOW_PERIOD).frames(now)
            for ago in range(1, _EARLIER_BLOWS + 1)
        )

    def catch_up(self, now: int) -> None:
        while self._present.next_time <= now:
            list(self._present.frames(now))
            if self._present.is_over:
                start = self._present.next_time + _BETWEEN_BLOWS
                self._present = _Blowing(self._send, self._present.number + 1, start)
        list(islice(self._earlier, _EARLIER_FRAMES_A_TURN))
