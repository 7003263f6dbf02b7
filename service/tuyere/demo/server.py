"""Runs the demo in one process, on a temporary database."""

import logging
import signal
import sys
import tempfile
import threading
from pathlib import Path

import uvicorn

from tuyere.api.app import create_app
from tuyere.api.middleware.problems import PROBLEMS
from tuyere.api.server import SERVER_OPTIONS
from tuyere.app import Service
from tuyere.console import add_console
from tuyere.core.logs import configure_logs
from tuyere.core.settings import Settings
from tuyere.demo.controls import Controls, routes
from tuyere.demo.plant import PLANT, DemoPlant


def serve_demo(host: str, port: int) -> None:
    configure_logs(logging.WARNING)
    # uvicorn raises the signal again when it has stopped; this lets the folder be removed first.
    signal.signal(signal.SIGTERM, lambda *_: sys.exit())
    with tempfile.TemporaryDirectory(prefix="tuyere-demo-") as name:
        folder = Path(name)
        (folder / "plant.toml").write_text(PLANT, encoding="utf-8")
        settings = Settings.model_construct(plant=folder / "plant.toml", data_dir=folder)
        controls = Controls()
        service = Service(settings, lambda unit: controls.now)
        app = create_app(service)
        add_console(app, service.plant, is_demo=True)
        app.include_router(routes(controls), responses=PROBLEMS)
        server = uvicorn.Server(uvicorn.Config(app, host, port, **SERVER_OPTIONS))
        plant = DemoPlant(service, server, controls, f"http://{host}:{port}")
        threading.Thread(target=plant.run, daemon=True).start()
        server.run()
