"""tuyere keys"""

import sys
from typing import Annotated

import typer

from tuyere.cli.database import open_database
from tuyere.cli.terminal import print_table
from tuyere.core.roles import Role
from tuyere.core.settings import Settings
from tuyere_models.core.times import iso

app = typer.Typer(help="Make, list and revoke API keys.", no_args_is_help=True)


@app.command()
def create(name: str, role: Annotated[Role, typer.Option(case_sensitive=False)]) -> None:
    """Print a new key. It is not stored, and cannot be shown again."""
    from tuyere.storage.keys import KeyStore

    database = open_database(Settings())
    print(KeyStore(database).create(name, role))
    print(f"Made the {role} key {name} in {database.place}.", file=sys.stderr)


@app.command("list")
def list_keys() -> None:
    """List the keys by name."""
    from tuyere.storage.keys import KeyStore

    keys = KeyStore(open_database(Settings())).all()
    rows = [(k.name, k.role, iso(k.created), iso(k.revoked) if k.revoked else "") for k in keys]
    print_table(rows, ("Name", "Role", "Created", "Revoked"))


@app.command()
def revoke(name: str) -> None:
    """Stop a key from working, on every worker within a second."""
    from tuyere.storage.keys import KeyStore

    KeyStore(open_database(Settings())).revoke(name)
    print(f"Revoked {name}.")
