"""Each task's way from a question to a graph's inputs, and from its outputs to an answer."""

from tuyere_models.runtime.task import Task
from tuyere_models.tasks.charging.task import Charging
from tuyere_models.tasks.forecast.task import Forecast
from tuyere_models.tasks.health.task import Health
from tuyere_models.tasks.silicon.task import Silicon
from tuyere_models.tasks.slag_endpoint.task import SlagEndpoint
from tuyere_models.tasks.tap_temperature.task import TapTemperature

# Every recipe that a stored bundle may name, a task's older ones first.
RECIPES: dict[tuple[str, int], type[Task]] = {
    (task.name, task.recipe): task
    for task in (Health, Forecast, Charging, Silicon, TapTemperature, SlagEndpoint)
}
# Each task's newest recipe, which training uses.
TASKS = {task.name: task for task in RECIPES.values()}


def tasks_of(kind: str) -> list[str]:
    return [name for name, task in TASKS.items() if task.kind == kind]
