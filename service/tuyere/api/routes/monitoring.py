"""Routes for supervisors and for Prometheus."""

from fastapi import APIRouter, Request, Response
from fastapi.responses import PlainTextResponse
from prometheus_client import CONTENT_TYPE_LATEST, generate_latest

from tuyere.api import parts
from tuyere.api.access import ANY_KEY

router = APIRouter(tags=["Service"])


@router.get("/healthz")
async def alive(request: Request, stay: bool = False) -> dict[str, str]:
    """The process answers. Needs no key.

    With `stay` it also promises to take requests for two more seconds, unless it is stopping.
    """
    if stay:
        request.app.state.stopping.stay()
    return {"status": "ok"}


@router.get("/readyz")
def ready(check_ready: parts.ReadyCheck) -> dict[str, str]:
    """The database takes writes, and models and ledger are kept up to date. Needs no key."""
    check_ready()
    return {"status": "ok"}


@router.get("/metrics", response_class=PlainTextResponse, dependencies=[ANY_KEY])
def get_metrics(gauges: parts.Gauges) -> Response:
    """For Prometheus: the totals of all of this server's workers."""
    return Response(generate_latest(gauges), media_type=CONTENT_TYPE_LATEST)
