"""The service's own errors. `api/middleware/problems.py` gives each its HTTP status."""

from tuyere_models.core.errors import InputError


class NotFoundError(InputError):
    """The unit, task, version or other thing that was named does not exist."""


class ConflictError(InputError):
    """The present state does not allow it."""


class UnknownKeyError(InputError):
    """No API key was sent, or it is unknown or revoked."""


class NotReadyError(InputError):
    """The database or a job is not working, or the worker is stopping."""
