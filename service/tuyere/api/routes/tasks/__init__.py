"""One module of routes for each task. They are found here, so no list names them.

A module has `TASK`, the task's name, and `router`, whose paths lie below /v1/units/{unit}. It may
have `SHIFT_SECTIONS`, the task's part of the shift report, and `RULES`, its `AdviceRules`.
"""

from importlib import import_module
from pkgutil import iter_modules

from tuyere_models.tasks import TASKS

MODULES = sorted(
    (import_module(each.name) for each in iter_modules(__path__, f"{__name__}.")),
    key=lambda module: list(TASKS).index(module.TASK),
)
