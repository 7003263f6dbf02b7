"""tuyere serve and demo"""

import errno
import os
import socket
import tempfile
from contextlib import ExitStack
from functools import partial
from typing import Annotated

import typer

from tuyere.cli.terminal import progress_bar
from tuyere_models.core.errors import InputError

LOOPBACK = "127.0.0.1"
Port = Annotated[int, typer.Option(min=1, max=65535)]


def check_port(host: str, port: int) -> None:
    try:
        family = socket.AF_INET6 if ":" in host else socket.AF_INET
        socket.create_server((host, port), family=family).close()
    except OSError as error:
        why = error.strerror
        if error.errno == errno.EADDRINUSE:
            why = "another program does, perhaps Tuyere. Stop it, or choose another --port"
        raise InputError(f"cannot listen on {host} port {port}: {why}") from None


def serve(
    host: Annotated[
        str, typer.Option(help="Any other address opens the service to the network.")
    ] = LOOPBACK,
    port: Port = 8000,
    workers: Annotated[int, typer.Option(min=1, help="Processes.")] = 1,
) -> None:
    """Migrate the database, then serve."""
    import structlog
    import uvicorn

    from tuyere.api.server import SERVER_OPTIONS
    from tuyere.app import Service
    from tuyere.cli.worker import worker_app
    from tuyere.core.logs import configure_logs
    from tuyere.core.settings import Settings
    from tuyere.storage.keys import HOW_TO_MAKE_ONE

    check_port(host, port)
    configure_logs()
    log = structlog.get_logger()
    # Here, so that a wrong setting ends in one message and not in workers that restart for ever.
    with progress_bar() as progress:
        service = Service(Settings(), progress=progress)
    log.info("starting", database=service.database.place, units=list(service.plant.units))
    if all(key.revoked for key in service.keys.all()):
        log.warning(f"No API key exists, so every request will be refused. Run: {HOW_TO_MAKE_ONE}")
    for kind, tables in (("source", service.sources), ("channel", service.outbox.channels)):
        for name, table in tables.items():
            for fault in table.unset_secrets():
                log.warning(f"The {kind} {name} will fail: {fault}.")
    if host not in (LOOPBACK, "localhost", "::1"):
        log.warning("Keys cross the network as plain text unless a TLS proxy stands in front.")
    os.environ["WEB_CONCURRENCY"] = str(workers)  # uvicorn's name for it, which workers can read
    with ExitStack() as stack:
        if workers > 1:  # each counts into a file there, and any of them can add the files up
            service.database.close()
            # The files are mapped into memory, so on a full disk a count would kill its worker.
            memory = "/dev/shm" if os.access("/dev/shm", os.W_OK) else None
            folder = tempfile.TemporaryDirectory(prefix="tuyere-metrics-", dir=memory)
            os.environ["PROMETHEUS_MULTIPROC_DIR"] = stack.enter_context(folder)
        uvicorn.run(
            partial(worker_app, service) if workers == 1 else "tuyere.cli.worker:worker_app",
            factory=True,
            host=host,
            port=port,
            workers=workers,
            timeout_worker_healthcheck=60,
            **SERVER_OPTIONS,
        )


def demo(port: Port = 8000) -> None:
    """Serve simulated units with trained models. Nothing is kept, and no setting is read."""
    check_port(LOOPBACK, port)
    typer.echo("Simulating a day of the plant, and loading its models ...", err=True)
    from tuyere.demo.server import serve_demo

    serve_demo(LOOPBACK, port)
