"""The command line. Only it and the demo use both serving and training.

Each command imports what it needs when it runs. That keeps the others quick to start, and the
training libraries out of a serving process.
"""

import io
import sys
from importlib.metadata import version
from typing import Annotated

import typer
from pydantic import ValidationError

from tuyere.cli import (
    channels,
    database,
    imports,
    init,
    keys,
    models,
    replay,
    retrain,
    serve,
    simulate,
    sources,
    train,
    trial,
)
from tuyere_models.core.errors import InputError, invalid

app = typer.Typer(
    help="Online inference for blast furnaces, arc furnaces and converters.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
)
app.command()(serve.demo)
app.command()(serve.serve)
app.command()(trial.trial)
app.command()(init.init)
app.command("import")(imports.import_file)
app.command()(database.export)
app.command()(train.train)
app.command()(replay.replay)
app.command()(retrain.retrain)
app.command()(database.migrate)
app.command()(database.backup)
app.command()(database.restore)
app.add_typer(channels.app, name="channels")
app.add_typer(imports.app, name="imports")
app.add_typer(keys.app, name="keys")
app.add_typer(models.app, name="models")
app.add_typer(simulate.app, name="simulate")
app.add_typer(sources.app, name="sources")


def _show_version(asked: bool) -> None:
    if asked:
        print(version("tuyere"))
        raise typer.Exit


@app.callback()
def _options(
    _: Annotated[bool, typer.Option("--version", callback=_show_version, help="Print it.")] = False,
) -> None:
    pass


def main() -> None:
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # Chinese tags on an ASCII terminal
    try:
        app()
    except InputError as error:
        sys.exit(f"Error: {error}")
    except OSError as error:
        sys.exit(
            f"Error: {error.filename}: {error.strerror}" if error.filename else f"Error: {error}"
        )
    except ValidationError as error:
        if error.title != "Settings":
            raise
        name, _, complaint = str(invalid(error)).partition(":")
        sys.exit(f"Error: TUYERE_{name.upper()}:{complaint}")
    except Exception as error:
        from tuyere.storage.database import DatabaseError

        if not isinstance(error, DatabaseError):
            raise
        sys.exit(f"Error: the database failed: {error.orig}")
