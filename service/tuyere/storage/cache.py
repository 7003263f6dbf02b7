"""The window cache. What it returns is checked against SQL, so it may lose or keep anything."""

import threading
import time
from collections.abc import Callable, Mapping, Sequence
from typing import Any, Protocol

import cachetools
import redis
import structlog
from redis.backoff import NoBackoff
from redis.retry import Retry

from tuyere.settings import Settings
from tuyere_models.errors import InputError

log = structlog.get_logger()

LOCAL_BYTES = 32 << 20
_REDIS_TIMEOUT_SECONDS = 0.2
_REDIS_REST_SECONDS = 5.0  # after a failure, so that a hung Redis delays few requests
_REDIS_KEEPS_SECONDS = 3600


class Cache(Protocol):
    def get(self, keys: Sequence[str]) -> list[bytes | None]: ...

    def put(self, entries: Mapping[str, bytes]) -> None: ...


class LocalCache:
    def __init__(self) -> None:
        self._entries = cachetools.LRUCache[str, bytes](LOCAL_BYTES, lambda v: len(v) + 300)
        self._lock = threading.Lock()

    def get(self, keys: Sequence[str]) -> list[bytes | None]:
        with self._lock:
            return [self._entries.get(key) for key in keys]

    def put(self, entries: Mapping[str, bytes]) -> None:
        with self._lock:
            self._entries.update({k: v for k, v in entries.items() if len(v) < LOCAL_BYTES // 4})


class RedisCache:
    def __init__(self, url: str) -> None:
        try:
            self._redis = redis.Redis.from_url(
                url,
                socket_timeout=_REDIS_TIMEOUT_SECONDS,
                socket_connect_timeout=_REDIS_TIMEOUT_SECONDS,
                retry=Retry(NoBackoff(), 0),
                protocol=2,
            )
        except ValueError:
            raise InputError("TUYERE_REDIS_URL is not like redis://host:6379/0") from None
        self._rests_until = 0.0

    def get(self, keys: Sequence[str]) -> list[bytes | None]:
        return self._tried(lambda: self._redis.mget(keys)) or [None] * len(keys)

    def put(self, entries: Mapping[str, bytes]) -> None:
        commands = self._redis.pipeline(transaction=False)
        for key, value in entries.items():
            commands.set(key, value, ex=_REDIS_KEEPS_SECONDS)
        self._tried(commands.execute)

    def _tried(self, call: Callable[[], Any]) -> Any:
        if time.monotonic() < self._rests_until:
            return None
        try:
            return call()
        except redis.RedisError as error:
            self._rests_until = time.monotonic() + _REDIS_REST_SECONDS
            log.warning("Redis failed; reading from SQL", error=type(error).__name__)
            return None


def open_cache(settings: Settings) -> Cache:
    return RedisCache(settings.redis_url.get_secret_value()) if settings.redis_url else LocalCache()
