"""Connections to PostgreSQL that fail soon when it is down, frozen or out of reach.

Nothing is kept in a session, neither a setting nor a prepared statement: a pooler such as
PgBouncer may give each transaction another session, and that session to another program next.
"""

import os
import ssl
import threading
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from typing import Any

import psycopg
import sqlalchemy
from sqlalchemy import Engine, event

# For a new connection, and for the ping that a pooled one gets before each use.
_CONNECT_SECONDS = 2
# For a statement. The largest request that is allowed takes well under this.
STATEMENT_SECONDS = 60
# For a silent client: a replica that freezes in a transaction would keep its unit locked.
IDLE_SECONDS = 20

# A shorter limit that the database's administrator has set is left in force.
_LIMIT = """
    SELECT set_config('{name}', '{seconds}s', true)
    WHERE current_setting('{name}')::interval NOT BETWEEN '1ms' AND '{seconds}s';
"""
# Such work ends when its client has gone. A server before 14, or on Windows, cannot look for that.
_NO_LIMITS = """
    SET LOCAL statement_timeout = 0;
    SET LOCAL idle_in_transaction_session_timeout = 0;
    DO $$ BEGIN SET LOCAL client_connection_check_interval = '1s';
    EXCEPTION WHEN undefined_object OR invalid_parameter_value THEN NULL; END $$;
"""
# The SELECT's rows exceed work_mem, and so go to a new file beside the tables, which is gone when
# it ends. No table is touched, so it waits for no lock.
_TRIAL_WRITE = """
    DO $$ BEGIN IF current_setting('transaction_read_only')::bool THEN
    RAISE read_only_sql_transaction; END IF; END $$;
    SET LOCAL work_mem = '64kB';
    SET LOCAL temp_tablespaces = '';
    SELECT count(*) FROM unnest(array_fill(repeat('x', 1024), ARRAY[{kilobytes}]));
"""


class Connection(psycopg.Connection[Any]):
    """Has a time limit. libpq would wait for ever on a server that is connected but silent."""

    wait_seconds: float | None = _CONNECT_SECONDS

    def wait(self, gen: Any, interval: float = 0.1, timeout: float | None = None) -> Any:
        try:
            return super().wait(gen, interval, self.wait_seconds if timeout is None else timeout)
        except psycopg.OperationalError as error:
            if error.sqlstate is None:  # the server said nothing, so the protocol is out of step
                self.pgconn.finish()
            raise


def begin(connection: sqlalchemy.Connection, isolation: str, unlimited: bool) -> None:
    """Start a transaction and set its time limits, in one round trip.

    The server has to keep the limits: a statement runs on after its client has given up.
    """
    limits = {
        "statement_timeout": STATEMENT_SECONDS,
        "idle_in_transaction_session_timeout": IDLE_SECONDS,
    }
    limited = "".join(_LIMIT.format(name=name, seconds=each) for name, each in limits.items())
    driver: Any = connection.connection.driver_connection
    driver.wait_seconds = None if unlimited else STATEMENT_SECONDS + _CONNECT_SECONDS
    connection.exec_driver_sql(
        f"BEGIN ISOLATION LEVEL {isolation}; {_NO_LIMITS if unlimited else limited}"
    )


def vacuum(connection: sqlalchemy.Connection, tables: Iterable[sqlalchemy.Table]) -> None:
    """Outside a transaction. It waits for no lock, and skips a table of another owner."""
    driver: Any = connection.connection.driver_connection
    driver.wait_seconds = None
    connection.exec_driver_sql(f"VACUUM (SKIP_LOCKED) {', '.join(each.name for each in tables)}")


def try_writing(connection: sqlalchemy.Connection, kilobytes: int) -> None:
    """Fails as a write of that size would, and leaves nothing behind."""
    try:
        connection.exec_driver_sql(_TRIAL_WRITE.format(kilobytes=kilobytes))
    except sqlalchemy.exc.DBAPIError as error:
        if not isinstance(error.orig, psycopg.errors.ConfigurationLimitExceeded):  # temp_file_limit
            raise


def watch(engine: Engine) -> None:
    """While the server is down, one thread at a time tries it, and the others fail at once."""
    down, trying = threading.Event(), threading.Lock()

    @event.listens_for(engine, "do_connect")
    def connect(_: object, __: object, arguments: list[Any], named: dict[str, Any]) -> Connection:
        alone = down.is_set()
        if alone and not trying.acquire(blocking=False):
            raise psycopg.OperationalError("the server did not answer a moment ago")
        try:
            named = {"connect_timeout": _CONNECT_SECONDS} | _authorities(named) | named
            # With autocommit the driver leaves BEGIN to `begin`. It still sends COMMIT.
            named |= {"autocommit": True, "prepare_threshold": None}
            made = Connection.connect(*arguments, **named)
            made.execute("SELECT 1")  # a pooler lets a client in without asking the server
        except psycopg.OperationalError:
            down.set()
            raise
        finally:
            if alone:
                trying.release()
        down.clear()
        return made

    @event.listens_for(engine, "checkin")
    def take_back(connection: Connection | None, _: object) -> None:
        if connection is not None:
            connection.wait_seconds = _CONNECT_SECONDS


def _authorities(named: dict[str, Any]) -> dict[str, Any]:
    """The authorities for `verify-full` if libpq has none: the system's, or SSL_CERT_FILE's.

    Python is asked for them, since the OpenSSL in psycopg's wheel looks in a folder of its own.
    """
    defaults = psycopg.pq.Conninfo.get_defaults()
    options = {each.keyword.decode(): each.val.decode() for each in defaults if each.val} | named
    home = os.path.expandvars("%APPDATA%/postgresql") if os.name == "nt" else "~/.postgresql"
    with suppress(RuntimeError, OSError):  # a user without a home
        if Path(home, "root.crt").expanduser().exists():
            return {}
    if options.get("sslmode") != "verify-full" or "sslrootcert" in options or "service" in named:
        return {}
    return {"sslrootcert": ssl.get_default_verify_paths().cafile or "system"}
