"""A copper converter in the plant file."""

from pydantic import field_validator

from tuyere_models.plant.unit import Unit


class Converter(Unit):
    kind_name = "converter"
    has_frames = True

    # The left, top, right and bottom of the flame, as shares of the upright picture's size.
    flame_region: tuple[float, float, float, float] | None = None

    @field_validator("flame_region")
    @classmethod
    def _check_flame_region(cls, box: tuple[float, ...] | None) -> tuple[float, ...] | None:
        if box and not (0 <= box[0] < box[2] <= 1 and 0 <= box[1] < box[3] <= 1):
            raise ValueError("it must be [left, top, right, bottom], each a share from 0 to 1")
        return box
