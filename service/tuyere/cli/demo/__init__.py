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
    from tuyere.cli.demo.plant import PLANT, DemoPlant
    from tuyere.logs import configure_logs
    from tuyere.service import Service
    from tuyere.settings import Settings
    from tuyere.storage.keys import Role

    check_port(LOOPBACK, port)
    configure_logs(logging.WARNING)
    # uvicorn raises the signal again when it has stopped; this lets the folder be removed first.
    signal.signal(signal.SIGTERM, lambda *_: sys.exit())
    with tempfile.TemporaryDirectory(prefix="tuyere-demo-") as name:
        folder = Path(name)
        (folder / "plant.toml").write_text(PLANT, encoding="utf-8")
        service = Service(Settings.model_construct(plant=folder / "plant.toml", data_dir=folder))
        url, key = f"http://{LOOPBACK}:{port}", service.keys.create("demo", Role.ENGINEER)
        server = uvicorn.Server(
            uvicorn.Config(create_app(service), LOOPBACK, port, **SERVER_OPTIONS)
        )
        threading.Thread(target=DemoPlant(service, server, url, key).run, daemon=True).start()
        server.run()
