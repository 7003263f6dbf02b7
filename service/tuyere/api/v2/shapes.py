"""The shapes of the protocol's replies, and of its one small request."""

from typing import Literal

from pydantic import BaseModel, Field

from tuyere.api.schemas.replies import Reply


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
