"""What a channel is given to send, and its wording for people."""

from dataclasses import dataclass
from datetime import datetime
from typing import Literal, Self, TypeAlias
from zoneinfo import ZoneInfo

from tuyere.core.language import in_chinese
from tuyere.storage.alarms import Notice
from tuyere_models.core.messages import Message, Name
from tuyere_models.core.times import SECOND, duration, with_times_as

Language: TypeAlias = Literal["en", "zh"]


@dataclass(frozen=True)
class Notification:
    """Its texts may be `Message`s. One that is about no alarm has the id 0."""

    id: int  # the alarm's
    change: int  # the same only in a repeat
    unit: str | None
    alarm: str
    state: str
    priority: str
    at: int
    timezone: str
    message: str
    instruction: str = ""
    who: str | None = None

    @classmethod
    def of(cls, notice: Notice, timezone: str) -> Self:
        alarm = notice.alarm
        about = (alarm.unit, alarm.name, notice.state.value, alarm.priority, notice.at, timezone)
        return cls(alarm.id, notice.id, *about, alarm.message, alarm.instruction, notice.who)

    @classmethod
    def test(cls, unit: str, at: int, timezone: str) -> Self:
        """It is `raised`, so that it takes an alarm's way through the receiver."""
        message = Message("This is a test of the channel. No alarm has been raised.")
        return cls(0, at, unit, "test", "raised", "low", at, timezone, message)

    @classmethod
    def heartbeat(cls, every: int, at: int, timezone: str) -> Self:
        message = Message("Tuyere is watching for alarms. It says so every {}.", duration(every))
        return cls(0, at, None, "heartbeat", "heartbeat", "low", at, timezone, message)

    def title(self, language: Language) -> str:
        """One line."""
        about = (self.unit, Name(self.alarm))
        if not self.id:
            title = Message("Test message") if self.unit else Message("Heartbeat")
        elif self.state == "raised":
            title = Message("ALARM on {}: {} (priority: {})", *about, Name(self.priority))
        elif self.state == "acknowledged":
            title = Message("Acknowledged on {}: {}", *about)
        else:
            title = Message("Cleared on {}: {}", *about)
        return " ".join(["[Tuyere]", *in_language(title, language).split()])

    def text(self, language: Language) -> str:
        """The title comes first and users' long texts last, since a robot may cut the end off."""
        when = f"{self._local(self.at)} {self.timezone}"
        lines = [Message("Alarm {}, {}", self.id, when) if self.id else when]
        if self.who:
            lines.append(Message("Acknowledged by {}", self.who))
        if self.state in ("acknowledged", "cleared"):
            lines.append(Message("When raised: {}", self.message))
        else:
            lines.append(self.message)
        if self.instruction and self.state == "raised":
            lines.append(Message("What to do: {}", self.instruction))
        text = "\n".join([self.title(language), *(in_language(line, language) for line in lines)])
        return with_times_as(self._local, text)

    def _local(self, at: int) -> str:
        return f"{datetime.fromtimestamp(at / SECOND, ZoneInfo(self.timezone)):%Y-%m-%d %H:%M:%S}"


def in_language(text: str, language: Language) -> str:
    return in_chinese(text) if language == "zh" else str(text)
