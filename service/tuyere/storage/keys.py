"""API keys. Only their hashes are stored."""

import hashlib
import re
import secrets
from dataclasses import dataclass

from sqlalchemy import insert, select, update
from sqlalchemy.exc import IntegrityError

from tuyere.core.errors import ConflictError, NotFoundError
from tuyere.core.roles import Role
from tuyere.storage.database import Database
from tuyere.storage.schema import api_keys
from tuyere_models.core.errors import InputError, quoted
from tuyere_models.core.times import now

HOW_TO_MAKE_ONE = "tuyere keys create NAME --role engineer"


@dataclass(frozen=True)
class Key:
    name: str
    role: Role
    created: int
    revoked: int | None


def digest(secret: str) -> str:
    """A key is 256 random bits, so a fast hash without salt is as safe as a slow one."""
    return hashlib.sha256(secret.encode()).hexdigest()


class KeyStore:
    def __init__(self, database: Database) -> None:
        self._database = database

    def create(self, name: str, role: Role) -> str:
        if not re.fullmatch(r"\w[\w .@-]{0,63}", name):
            raise InputError(f"{quoted(name)} is not up to 64 letters, digits, spaces or . @ - _")
        secret = "tuy_" + secrets.token_urlsafe(32)
        row = {"name": name, "digest": digest(secret), "role": role.value, "created": now()}
        try:
            with self._database.writing() as connection:
                connection.execute(insert(api_keys), row)
        except IntegrityError:
            # A revoked key's name is not free either, since the history of changes shows it.
            raise ConflictError(f"a key has had the name {quoted(name)}: choose another") from None
        return secret

    def revoke(self, name: str) -> None:
        active = update(api_keys).filter_by(name=name, revoked=None).values(revoked=now())
        with self._database.writing() as connection:
            if not connection.execute(active).rowcount:
                raise NotFoundError(f"no key in use is called {quoted(name)}")

    def all(self) -> list[Key]:
        return self._matching()

    def find(self, secret_digest: str) -> Key | None:
        """It may have been revoked."""
        return next(iter(self._matching(digest=secret_digest)), None)

    def _matching(self, **columns: str) -> list[Key]:
        query = select(api_keys).filter_by(**columns).order_by(api_keys.c.created)
        rows = self._database.rows(query)
        return [Key(row.name, Role(row.role), row.created, row.revoked) for row in rows]
