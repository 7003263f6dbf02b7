"""An arc furnace's tap temperature, from what is known of the heat before tapping."""

from tuyere_models.tasks.tap_temperature.task import TapTemperature

__all__ = ["TapTemperature"]
