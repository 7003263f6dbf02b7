"""The roles that an API key can have."""

from enum import StrEnum


class Role(StrEnum):
    VIEWER = "viewer"
    INGEST = "ingest"
    OPERATOR = "operator"
    ENGINEER = "engineer"

    @property
    def may_write(self) -> bool:
        """If this is false, routes that are open to every role must store nothing."""
        return self is not Role.VIEWER
