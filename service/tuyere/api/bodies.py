"""Request bodies, read under their limits and only after the key is checked; and JSON replies.

Routes parse their own bodies. FastAPI would read one of any size before it looks at the key,
and would repeat a bad one in its error.
"""

import codecs
from typing import Any, TypeVar

import orjson
from fastapi import Request, Response
from pydantic import BaseModel, ValidationError

from tuyere.errors import MediaTypeError
from tuyere_models.errors import TooLargeError, invalid
from tuyere_models.reading.source import Limits

Shape = TypeVar("Shape", bound=BaseModel)

_XLSX = "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet"

SMALL_BYTES = 64 << 10
DATA_BYTES = 32 << 20
BUNDLE_BYTES = 64 << 20
DATA_LIMITS = Limits(rows=200_000, cells=2_000_000, sheet_cells=2_000_000, unpacked_bytes=256 << 20)


async def read_body(request: Request, most: int) -> bytes:
    if request.headers.get("content-type", "").startswith("multipart/"):
        raise MediaTypeError("send the file itself as the body, as `curl --data-binary @FILE` does")
    size = f"{most >> 20} MB" if most >> 20 else f"{most >> 10} kB"
    refusal = TooLargeError(f"the body is larger than {size}")
    if int(request.headers.get("content-length") or 0) > most:
        raise refusal
    body = bytearray()
    async for part in request.stream():
        body += part
        if len(body) > most:
            raise refusal
    return bytes(body)


def is_json(request: Request, body: bytes) -> bool:
    """curl calls every body a form, so the first character has to decide as well."""
    declared = request.headers.get("content-type", "")
    opens = body[:1000].removeprefix(codecs.BOM_UTF8).lstrip()[:1] in (b"{", b"[")
    return "json" in declared or (opens and "csv" not in declared)


def parsed(shape: type[Shape], body: bytes) -> Shape:
    # Counted before parsing, which takes dozens of times a short value's size in memory.
    if body.count(b",") > DATA_LIMITS.cells:
        raise TooLargeError(
            f"the body has more than {DATA_LIMITS.cells:,} values: send it in parts"
        )
    try:
        return shape.model_validate_json(body.removeprefix(codecs.BOM_UTF8))
    except ValidationError as error:
        raise invalid(error) from None


def reply(content: Any) -> Response:
    return Response(
        orjson.dumps(content, option=orjson.OPT_SERIALIZE_NUMPY), media_type="application/json"
    )


def documented(
    shape: type[BaseModel] | None, example: Any = None, csv_example: str | None = None
) -> dict[str, Any]:
    """The OpenAPI entry of a body: JSON of that shape, perhaps a table instead, or else a zip."""
    binary = {"schema": {"type": "string", "format": "binary"}}
    content: dict[str, Any] = {"application/zip": binary}
    if shape:
        schema = shape.model_json_schema()
        inlined = _inlined(schema, schema.pop("$defs", {}))
        content = {"application/json": {"schema": inlined, "example": example}}
    if csv_example:
        content |= {
            "text/csv": {"schema": {"type": "string"}, "example": csv_example},
            _XLSX: binary,
        }
    return {"requestBody": {"required": True, "content": content}}


def _inlined(schema: Any, definitions: dict[str, Any]) -> Any:
    if isinstance(schema, list):
        return [_inlined(each, definitions) for each in schema]
    if not isinstance(schema, dict):
        return schema
    if "$ref" in schema:
        return _inlined(definitions[schema["$ref"].rpartition("/")[2]], definitions)
    return {key: _inlined(each, definitions) for key, each in schema.items()}
