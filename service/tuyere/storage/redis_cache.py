"""Blocks cached in Redis, which workers share. After a failure it is not used for a few seconds."""

import time
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import redis
import structlog
from redis.backoff import NoBackoff
from redis.retry import Retry

from tuyere_models.core.errors import InputError

log = structlog.get_logger()

_TIMEOUT_SECONDS = 0.2
_PAUSE_SECONDS = 5.0  # after a failure
_EXPIRY_SECONDS = 3 * 3600  # longer than any model's usual step


class RedisCache:
    def __init__(self, url: str) -> None:
        try:
            self._redis = redis.Redis.from_url(
                url,
                socket_timeout=_TIMEOUT_SECONDS,
                socket_connect_timeout=_TIMEOUT_SECONDS,
                retry=Retry(NoBackoff(), 0),
                protocol=2,
            )
        except ValueError:
            raise InputError("TUYERE_REDIS_URL is not like redis://host:6379/0") from None
        self._paused_until = 0.0

    def get(self, keys: Sequence[str]) -> list[bytes | None]:
        return self._tried(lambda: self._redis.mget(keys)) or [None] * len(keys)

    def put(self, entries: Mapping[str, bytes]) -> None:
        commands = self._redis.pipeline(transaction=False)
        for key, value in entries.items():
            commands.set(key, value, ex=_EXPIRY_SECONDS)
        self._tried(commands.execute)

    def _tried(self, call: Callable[[], Any]) -> Any:
        if time.monotonic() < self._paused_until:
            return None
        try:
            return call()
        except redis.RedisError as error:
            self._paused_until = time.monotonic() + _PAUSE_SECONDS
            log.warning("Redis failed; reading from SQL", error=type(error).__name__)
            return None
