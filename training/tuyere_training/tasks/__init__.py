"""Each task's own part of training."""

from tuyere_training.pipeline.fitted import Trainer
from tuyere_training.tasks.charging import fit as charging_fit
from tuyere_training.tasks.forecast import fit as forecast_fit
from tuyere_training.tasks.health import fit as health_fit
from tuyere_training.tasks.health.candidates import METHODS as HEALTH_METHODS
from tuyere_training.tasks.silicon import fit as silicon_fit
from tuyere_training.tasks.slag_endpoint import fit as slag_fit
from tuyere_training.tasks.slag_endpoint.learning import METHODS as SLAG_METHODS
from tuyere_training.tasks.tap_temperature import fit as tap_temperature_fit

TRAINERS = {
    "health": Trainer(HEALTH_METHODS, health_fit.fit, reads_event_log=True),
    "forecast": Trainer(forecast_fit.METHODS, forecast_fit.fit),
    "charging": Trainer(
        charging_fit.METHODS, charging_fit.fit, reads_event_log=True, reads_bundles=True
    ),
    "silicon": Trainer(silicon_fit.METHODS, silicon_fit.fit),
    "tap-temperature": Trainer(tap_temperature_fit.METHODS, tap_temperature_fit.fit),
    "slag-endpoint": Trainer(tuple(SLAG_METHODS), slag_fit.fit),
}
