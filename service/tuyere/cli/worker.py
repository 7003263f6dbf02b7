"""The application that each worker process of `tuyere serve` runs: the API and the console."""

import gc
import sys

from fastapi import FastAPI

from tuyere.api.app import create_app
from tuyere.app import Service
from tuyere.console import add_console
from tuyere.core.logs import configure_logs
from tuyere.core.settings import Settings


def worker_app(service: Service | None = None) -> FastAPI:
    """A worker in a process of its own makes its service from the settings."""
    configure_logs()
    # A cheap request needs the interpreter dozens of times, and by default would wait 5 ms for it
    # each time while another thread reads a large body.
    sys.setswitchinterval(0.0002)
    service = service or Service(Settings())
    app = create_app(service)
    add_console(app, service.plant, is_demo=False)
    gc.freeze()  # a full collection would go through all that was imported, for 0.1 s
    return app
