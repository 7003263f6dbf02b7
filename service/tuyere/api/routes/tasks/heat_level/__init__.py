"""The hearth's heat level, its advice on the coal rate, and the decisions on that."""

from fastapi import APIRouter

from tuyere.api.routes.advice import AdviceRoutes
from tuyere.api.routes.tasks.heat_level import report
from tuyere.api.routes.tasks.heat_level.rules import CoalRules
from tuyere.api.routes.tasks.heat_level.schemas import (
    CoalDecisionIn,
    CoalDecisionOut,
    CoalDecisionsOut,
    HeatLevelResult,
)

router = APIRouter()
SHIFT_SECTIONS = [report.STATES, report.ADVICE]
TASK, RULES = CoalRules.task, CoalRules

AdviceRoutes(RULES, HeatLevelResult, CoalDecisionIn, CoalDecisionOut, CoalDecisionsOut).add_to(
    router,
    TASK,
    "Si and iron temperature over the eight hours after `at`, what is already on its way, and "
    "advice on the coal rate.\n\nThe forecast may stand without advice: `no_advice` then says why.",
    prefix=f"/{TASK}",
)
