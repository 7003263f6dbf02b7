"""The alarm that a converter's frames have stopped in mid-blow."""

from tuyere.alarms.states import MAX_AGE, Finding
from tuyere.inference.blow_watch import MIN_FRAME_SILENCE, newest_blow, wait_after
from tuyere.storage.unit_history import UnitHistory
from tuyere_models.core.messages import Message
from tuyere_models.core.times import LATEST
from tuyere_models.runtime.alarm_rules import NEITHER, NORMAL, Rule, Sign

CAMERA_LOST = Rule(
    "camera_lost",
    "high",
    Message("Judge the end point by eye, since no call will come. Check the camera and its link."),
    MIN_FRAME_SILENCE,
)


def of_camera(stored: UnitHistory, rule: Rule, started: int, now: int) -> tuple[Finding, int]:
    """What holds now, and when that will change if no frame comes."""
    blow, sign, since, due = newest_blow(stored), NORMAL, now, LATEST
    if blow and (wait := wait_after(stored, blow, rule.delay)) and not wait.ended:
        last = wait.entries[-1]
        since = max(wait.since, last.recorded)
        # While no service ran, nothing could be posted.
        overdue = max(since, started) + wait.allowed + 1
        if now < overdue:
            sign, due = NORMAL if last.recorded >= started else NEITHER, overdue
        elif now - last.at > wait.allowed + MAX_AGE:  # a recording, or old news
            sign = NEITHER
        else:
            said = Message("The frames of blow {} stopped before its end point.", blow.name)
            sign = Sign(True, said)
    return Finding(rule.name, sign, since, now, LATEST), due
