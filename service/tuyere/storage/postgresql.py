"""Connections to PostgreSQL that fail soon when it is down, frozen or out of reach."""

import threading
from typing import Any

import psycopg
from sqlalchemy import Engine, event

# For a new connection, and for the ping that a pooled one gets before each use.
_GREETING_SECONDS = 2
# For a statement. The largest request that is allowed takes well under this.
STATEMENT_SECONDS = 60
# For the other side: a replica that freezes in a transaction would keep its unit locked.
IDLE_SECONDS = 20


class Connection(psycopg.Connection[Any]):
    """libpq would wait for ever on a server that holds the socket open and says nothing."""

    patience: float | None = _GREETING_SECONDS

    def wait(self, gen: Any, interval: float = 0.1, timeout: float | None = None) -> Any:
        try:
            return super().wait(gen, interval, self.patience if timeout is None else timeout)
        except psycopg.OperationalError as error:
            if error.sqlstate is None:  # the server said nothing, so the protocol is out of step
                self.pgconn.finish()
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
            named.setdefault("connect_timeout", _GREETING_SECONDS)
            made = Connection.connect(*arguments, **named)
            made.execute(f"SET idle_in_transaction_session_timeout = '{IDLE_SECONDS}s'")
            made.commit()
        except psycopg.OperationalError:
            down.set()
            raise
        finally:
            if alone:
                trying.release()
        down.clear()
        return made

    @event.listens_for(engine, "checkout")
    def lend(connection: Connection, *_: object) -> None:
        connection.patience = STATEMENT_SECONDS

    @event.listens_for(engine, "checkin")
    def take_back(connection: Connection | None, _: object) -> None:
        if connection is not None:
            connection.patience = _GREETING_SECONDS
