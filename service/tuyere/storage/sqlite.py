"""Connections to SQLite, and its one lock for writers."""

import sqlite3
import threading
import time
from contextlib import closing
from pathlib import Path
from typing import Any

from sqlalchemy import Connection, exc

LOCK_WAIT_SECONDS = 30
_TRIAL_WAIT_SECONDS = 0.2
_LOG_BYTES = 8 << 20  # what the -wal file shrinks to after a large write


def prepare(connection: sqlite3.Connection, _: object) -> None:
    connection.execute("PRAGMA synchronous = FULL")
    connection.execute("PRAGMA secure_delete = FAST")  # some builds write zeros over all that goes
    connection.execute(f"PRAGMA journal_size_limit = {_LOG_BYTES}")
    # When two processes open a new file together, SQLite refuses one this without waiting.
    for _attempt in range(50):
        try:
            connection.execute("PRAGMA journal_mode = WAL")
            return
        except sqlite3.OperationalError as error:
            if error.sqlite_errorcode != sqlite3.SQLITE_BUSY:
                raise
            time.sleep(0.05)


def give_back_free_pages(connection: Connection) -> None:
    """From now on the file shrinks when rows go. To begin that, SQLite rewrites the file once."""
    if not connection.exec_driver_sql("PRAGMA auto_vacuum").scalar():
        connection.exec_driver_sql("PRAGMA auto_vacuum = FULL")
        connection.exec_driver_sql("VACUUM")


def lock(connection: Connection, polling: threading.Lock) -> None:
    """Take the write lock, trying every millisecond.

    SQLite's own waits grow longer and longer, and would miss the short pauses of an import.
    """
    driver: Any = connection.connection.driver_connection
    deadline = time.monotonic() + LOCK_WAIT_SECONDS
    driver.execute("PRAGMA busy_timeout = 1")
    try:
        with polling:  # one thread looks, and the others queue behind it
            while not driver.in_transaction:
                try:
                    driver.execute("BEGIN IMMEDIATE")
                except sqlite3.OperationalError as error:
                    if not _is_busy(error) or time.monotonic() > deadline:
                        raise exc.OperationalError("BEGIN IMMEDIATE", None, error) from error
    finally:
        driver.execute(f"PRAGMA busy_timeout = {1000 * LOCK_WAIT_SECONDS}")


def try_writing(file: Path, kilobytes: int) -> bool:
    """Fails as a write of that size would, and commits nothing. False if another is writing."""
    address = f"{file.resolve().as_uri()}?mode=rw"
    try:
        with closing(sqlite3.connect(address, _TRIAL_WAIT_SECONDS, uri=True)) as connection:
            connection.execute("PRAGMA cache_size = 1")  # or the pages would wait for a commit
            connection.execute("BEGIN IMMEDIATE")
            connection.execute(f"CREATE TABLE trial AS SELECT zeroblob({1024 * kilobytes})")
    except sqlite3.OperationalError as error:
        if _is_busy(error):
            return False
        raise exc.OperationalError("a trial write", None, error) from error
    return True


def _is_busy(error: sqlite3.OperationalError) -> bool:
    return error.sqlite_errorcode & 0xFF == sqlite3.SQLITE_BUSY
