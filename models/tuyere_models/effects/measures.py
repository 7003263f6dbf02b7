"""What is compared before and after a change, and the figures of one comparison."""

from typing import Literal, NamedTuple

from tuyere_models.core.messages import Message, Name

UPSET = "upset_percent"  # of the graded time, at grades 1 to 4


class Measure(NamedTuple):
    label: Message
    unit: str
    change_unit: str
    decimals: int

    def shown(self, value: float, signed: bool = False) -> str:
        return f"{value:{'+' if signed and value else ''}.{self.decimals}f}".replace("-", "−")


MEASURES = {
    "eta_co": Measure(Name("eta_co"), "%", Message("points"), 2),
    "pressure_drop": Measure(Name("pressure_drop"), "kPa", "kPa", 1),
    "top_temperature": Measure(Name("top_temperature"), "°C", "°C", 0),
    "cooling_water_rise": Measure(Message("wall heat"), "K", "K", 2),
    UPSET: Measure(Message("time at grades 1–4"), "%", Message("points"), 1),
}


class Figure(NamedTuple):
    """One measure's means, rounded as they are shown. None is not known."""

    before: float | None
    after: float | None
    change: float | None
    wander: float | None  # as far up as down
    verdict: Literal["beyond", "within"] | None


class Grades(NamedTuple):
    source: str
    before: dict[str, float]  # hours by grade
    after: dict[str, float]
