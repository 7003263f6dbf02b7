"""The console's files. They need no key; all that the pages show comes from the public API."""

import mimetypes
from importlib import resources
from pathlib import Path
from string import Template

from fastapi import APIRouter, FastAPI, Request, Response
from fastapi.responses import HTMLResponse
from fastapi.staticfiles import StaticFiles

from tuyere.api.bodies import JsonReply
from tuyere.core.language import catalogue
from tuyere_models.plant.file import Plant

# No script but the console's own, and no other host. An uploaded report is shown in a sandboxed
# frame, which inherits this. Plotly and the reports need inline styles.
_POLICY = (
    "default-src 'none'; script-src 'self'; connect-src 'self'; style-src 'self' 'unsafe-inline'; "
    "img-src 'self' data: blob:; base-uri 'none'; form-action 'none'; frame-ancestors 'self'"
)
# A browser checks each file with every load, so that it never mixes two releases.
_HEADERS = {"Cache-Control": "no-cache", "X-Content-Type-Options": "nosniff"}

mimetypes.add_type("text/javascript", ".js")  # Windows may call it plain text


def add_console(app: FastAPI, plant: Plant, is_demo: bool) -> None:
    simulated = all(unit.simulated for unit in plant.units.values())
    page = Template((resources.files(__name__) / "index.html").read_text(encoding="utf-8"))
    front = page.substitute(plant="demo" if is_demo else "simulated" if simulated else "real")
    own = StaticFiles(directory=Path(__file__).with_name("static"))
    plotly = StaticFiles(packages=[("plotly", "package_data")])
    router = APIRouter(include_in_schema=False)

    @router.get("/")
    async def console() -> Response:
        return HTMLResponse(front, headers=_HEADERS | {"Content-Security-Policy": _POLICY})

    @router.get("/console/zh.json")
    async def console_words() -> Response:
        return JsonReply(catalogue(), headers=_HEADERS)

    @router.get("/console/{path:path}")
    async def console_file(path: str, request: Request) -> Response:
        file = await (plotly if path == "plotly.min.js" else own).get_response(path, request.scope)
        file.headers.update(_HEADERS)
        return file

    app.include_router(router)
