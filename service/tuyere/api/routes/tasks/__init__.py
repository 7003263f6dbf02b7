"""Each task's routes, with the shapes of what they take and give."""

from tuyere.api.routes.tasks import (
    charging,
    forecast,
    health,
    silicon,
    slag_endpoint,
    tap_temperature,
)

ROUTERS = [
    each.router for each in (health, forecast, charging, silicon, tap_temperature, slag_endpoint)
]
