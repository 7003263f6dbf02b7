"""The protocol's routes. Each that names a model is there with and without a version."""

from collections.abc import Callable
from importlib.metadata import version as release
from typing import Annotated, Any, Literal, TypeVar

from fastapi import APIRouter, Path, Request, Response
from fastapi.concurrency import run_in_threadpool
from pydantic import BaseModel, Field

from tuyere.api import parts
from tuyere.api.access import ANY_KEY
from tuyere.api.bodies import JsonReply, body_docs, read_body, read_json
from tuyere.api.schemas.replies import Reply
from tuyere.api.v2 import catalogue
from tuyere.api.v2.catalogue import Served
from tuyere.api.v2.running import Asked, infer_all
from tuyere.api.v2.tensors import InferenceIn, datatype
from tuyere.inference.registry import Registry
from tuyere.storage.models import LIVE
from tuyere_models.core.errors import InputError
from tuyere_models.runtime.graphs import Port

Route = TypeVar("Route", bound=Callable[..., Any])

router = APIRouter(prefix="/v2", tags=["Open Inference Protocol"])

INFERENCE_BYTES = 8 << 20
# A few rows take less time than the way to another thread and back.
_INLINE_BYTES = 96 << 10
_KEYED = [ANY_KEY]
_BINARY: dict[str, Any] = {"application/octet-stream": {"schema": {"type": "string"}}}
_VERSION = {"name": "version", "in": "path", "required": True, "schema": {"type": "string"}}

Name = Annotated[str, Path(examples=["bf1.health"], description="UNIT.TASK or UNIT.TASK.GRAPH")]


class ServerMetadata(Reply):
    name: str
    version: str
    extensions: list[str]


class TensorMetadata(Reply):
    name: str
    datatype: str
    shape: list[int] = Field(description="-1 is any number of rows")


class ModelMetadata(Reply):
    name: str
    versions: list[str]
    platform: str
    inputs: list[TensorMetadata]
    outputs: list[TensorMetadata]


class ModelReady(Reply):
    name: str
    ready: bool


class TensorOut(TensorMetadata):
    data: list[float]


class InferenceOut(Reply):
    model_name: str
    model_version: str
    id: str | None = None
    outputs: list[TensorOut]


class IndexIn(BaseModel, strict=True):
    ready: bool = Field(default=False, description="Only those that are")


class IndexEntry(Reply):
    name: str
    version: str
    state: Literal["READY", "UNAVAILABLE"]
    reason: str = Field(description="`live` or `shadow`, or why it is unavailable")


def _model_route(method: str, ending: str, **options: Any) -> Callable[[Route], Route]:
    def add(route: Route) -> Route:
        own: dict[str, Any] = options | {"methods": [method], "dependencies": _KEYED}
        router.add_api_route(f"/models/{{name}}{ending}", route, **own)
        own["openapi_extra"] = own.get("openapi_extra", {}) | {"parameters": [_VERSION]}
        path = f"/models/{{name}}/versions/{{version}}{ending}"
        router.add_api_route(path, route, operation_id=f"{route.__name__}_of_version", **own)
        return route

    return add


def _served(request: Request, registry: Registry, name: str) -> Served:
    return catalogue.served(registry, name, request.path_params.get("version"))


@_model_route(
    "POST",
    "/infer",
    response_model=InferenceOut,
    responses={200: {"content": _BINARY}},
    openapi_extra=body_docs(InferenceIn),
)
async def infer(request: Request, name: Name, registry: parts.Registry) -> Response:
    """Run a graph on prepared tensors. No quality gate applies, and nothing is recorded."""
    model, body = _served(request, registry, name), await read_body(request, INFERENCE_BYTES)
    asked = Asked(name, model.version, body, request.scope)
    if len(body) > _INLINE_BYTES or model.slot.role != LIVE:
        [reply] = await run_in_threadpool(infer_all, model.graph, [asked])
    elif model.is_quick:
        reply = await request.app.state.tensor_batcher.ask(model.graph, asked)
    else:
        [reply] = infer_all(model.graph, [asked])
    return reply


@router.get("/health/live")
async def server_live() -> dict[str, bool]:
    """As /healthz. Needs no key."""
    return {"live": True}


@router.get("/health/ready")
def server_ready(check_ready: parts.ReadyCheck) -> dict[str, bool]:
    """As /readyz. Needs no key."""
    check_ready()
    return {"ready": True}


@router.get("", dependencies=_KEYED)
async def server_metadata() -> ServerMetadata:
    extensions = ["binary_tensor_data", "model_repository"]
    return ServerMetadata(name="tuyere", version=release("tuyere"), extensions=extensions)


@_model_route("GET", "", response_model=ModelMetadata)
async def model_metadata(request: Request, name: Name, registry: parts.Registry) -> Response:
    """A graph's inputs and outputs, and its loaded versions with the live one first."""
    graph = _served(request, registry, name).graph
    loaded = catalogue.versions(registry, name)
    versions = list(dict.fromkeys(each.version for each in loaded))
    ports = {"inputs": _described(graph.inputs), "outputs": _described(graph.outputs)}
    return JsonReply({"name": name, "versions": versions, "platform": "onnx_onnxv1"} | ports)


def _described(ports: dict[str, Port]) -> list[dict[str, Any]]:
    return [{"name": n, "datatype": datatype(p.dtype), "shape": p.shape} for n, p in ports.items()]


@_model_route("GET", "/ready")
async def model_ready(request: Request, name: Name, registry: parts.Registry) -> ModelReady:
    """200 if it is loaded, and 404 if not."""
    _served(request, registry, name)
    return ModelReady(name=name, ready=True)


@router.post(
    "/repository/index",
    response_model=list[IndexEntry],
    dependencies=_KEYED,
    openapi_extra=body_docs(IndexIn, required=False),
)
async def repository_index(request: Request, registry: parts.Registry) -> Response:
    """Every graph of every live and shadow version."""
    asked = await read_json(request, IndexIn, if_empty=b"{}")
    entries = catalogue.index(registry)
    return JsonReply([each for each in entries if each["state"] == "READY" or not asked.ready])


@router.post("/repository/models/{name}/load", dependencies=_KEYED, include_in_schema=False)
@router.post("/repository/models/{name}/unload", dependencies=_KEYED, include_in_schema=False)
async def control_model() -> None:
    raise InputError("models are changed by `tuyere models`, which checks and records each change")
