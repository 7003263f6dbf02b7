"""Refusals that only a running service can make."""

from tuyere_models.core.errors import InputError


class NotFoundError(InputError):
    pass


class ConflictError(InputError):
    pass


class UnknownKeyError(InputError):
    pass


class RoleError(InputError):
    pass


class MediaTypeError(InputError):
    pass


class BusyError(InputError):
    pass


class SlowBodyError(InputError):
    pass


class NotReadyError(InputError):
    pass
