"""Every error as RFC 9457 problem details, mapped in this one place."""

from collections.abc import Mapping
from http import HTTPStatus

import structlog
from fastapi import FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from pydantic import BaseModel, Field
from sqlalchemy import exc
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect

from tuyere.errors import ConflictError, MediaTypeError, NotFoundError, RoleError, UnknownKeyError
from tuyere_models.errors import InputError, TooLargeError

log = structlog.get_logger()

MEDIA_TYPE = "application/problem+json"
_STATUS = {
    UnknownKeyError: 401,
    RoleError: 403,
    NotFoundError: 404,
    ConflictError: 409,
    TooLargeError: 413,
    MediaTypeError: 415,
}
_HEADERS = {401: {"WWW-Authenticate": "Bearer"}, 503: {"Retry-After": "5"}}


class Problem(BaseModel):
    type: str = "about:blank"
    title: str = Field(examples=["Unprocessable Content"])
    status: int = Field(examples=[422])
    detail: str = Field(examples=["values.top_pressure has 2 entries for 3 times"])
    field: str | None = Field(default=None, examples=["values.top_pressure"])


def problem(
    status: int, detail: str, field: str | None = None, headers: Mapping[str, str] | None = None
) -> Response:
    body = Problem(
        title=HTTPStatus(status).phrase, status=status, detail=detail[:2000], field=field
    )
    content = body.model_dump_json(exclude_none=True)
    return Response(content, status, headers or _HEADERS.get(status), MEDIA_TYPE)


async def _as_problem(_: Request, error: Exception) -> Response:
    match error:
        case InputError():
            return problem(_STATUS.get(type(error), 422), str(error), error.field)
        case RequestValidationError():
            first = error.errors()[0]
            return problem(422, f"{first['loc'][-1]}: {first['msg']}", str(first["loc"][-1]))
        case HTTPException():
            return problem(error.status_code, error.detail, headers=error.headers)
        case ClientDisconnect():
            return problem(400, "the connection closed before the body ended")
        case exc.OperationalError() | exc.InterfaceError() | exc.TimeoutError():
            log.error("the database failed", error=str(getattr(error, "orig", error))[:300])
            return problem(503, "the database is not available; send the request again")
    return problem(500, "this is a fault of Tuyere's; the service's log has the details")


def handle_errors(app: FastAPI) -> None:
    of_requests = (InputError, RequestValidationError, HTTPException, ClientDisconnect)
    of_the_database = (exc.OperationalError, exc.InterfaceError, exc.TimeoutError)
    for kind in (*of_requests, *of_the_database, Exception):
        app.add_exception_handler(kind, _as_problem)
