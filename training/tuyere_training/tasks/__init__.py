"""Each task's own part of training."""

from tuyere_training.fitted import Trainer
from tuyere_training.tasks import tap_temperature
from tuyere_training.tasks.forecast import fit as forecast
from tuyere_training.tasks.health import fit as health
from tuyere_training.tasks.health.contenders import METHODS as HEALTH_METHODS
from tuyere_training.tasks.silicon import fit as silicon

TRAINERS = {
    "health": Trainer(HEALTH_METHODS, health.fit, reads_event_log=True),
    "forecast": Trainer(forecast.METHODS, forecast.fit),
    "silicon": Trainer(("narx", "persistence"), silicon.fit),
    "tap-temperature": Trainer(("xgboost", "mean"), tap_temperature.fit),
}
