"""tuyere demo"""

import tempfile
import threading
from pathlib import Path

from tuyere.cli.serve import LOOPBACK, Port, check_port


def demo(port: Port = 8000) -> None:
    """Serve simulated units with trained models. Nothing is kept, and no setting is read."""
    import logging
    import signal
    import sys

    import uvicorn

    from tuyere.api.app import SERVER_OPTIONS, create_app
    from tuyere.api.middleware.problems import PROBLEMS
    from tuyere.app import Service
    from tuyere.cli.demo.controls import Controls, routes
    from tuyere.cli.demo.plant import PLANT, DemoPlant
    from tuyere.core.logs import configure_logs
    from tuyere.core.settings import Settings

    check_port(LOOPBACK, port)
    configure_logs(logging.WARNING)
    # uvicorn raises the signal again when it has stopped; this lets the folder be removed first.
    signal.signal(signal.SIGTERM, lambda *_: sys.exit())
    with tempfile.TemporaryDirectory(prefix="tuyere-demo-") as name:
        folder = Path(name)
        (folder / "plant.toml").write_text(PLANT, encoding="utf-8")
        settings = Settings.model_construct(plant=folder / "plant.toml", data_dir=folder)
        controls = Controls()
        service = Service(settings, lambda unit: controls.now)
        app = create_app(service, is_demo=True)
        app.include_router(routes(controls), responses=PROBLEMS)
        server = uvicorn.Server(uvicorn.Config(app, LOOPBACK, port, **SERVER_OPTIONS))
        plant = DemoPlant(service, server, controls, f"http://{LOOPBACK}:{port}")
        threading.Thread(target=plant.run, daemon=True).start()
        server.run()
