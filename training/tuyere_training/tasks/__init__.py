"""Each task's own part of training."""

from tuyere_training.fitted import Trainer
from tuyere_training.tasks import tap_temperature
from tuyere_training.tasks.silicon import fit as silicon

TRAINERS = {
    "silicon": Trainer(("narx", "persistence"), silicon.fit),
    "tap-temperature": Trainer(("xgboost", "mean"), tap_temperature.fit),
}
