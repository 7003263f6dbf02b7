"""The cache of samples. Every entry is checked against SQL, so an old or lost one does no harm."""

import threading
from collections.abc import Mapping, Sequence
from typing import Protocol

import cachetools

from tuyere.core.settings import Settings


class Cache(Protocol):
    def get(self, keys: Sequence[str]) -> list[bytes | None]: ...

    def put(self, entries: Mapping[str, bytes]) -> None: ...


class LocalCache:
    def __init__(self, size: int) -> None:
        self._entries = cachetools.LRUCache[str, bytes](size, lambda v: len(v) + 300)
        self._lock = threading.Lock()

    def get(self, keys: Sequence[str]) -> list[bytes | None]:
        with self._lock:
            return [self._entries.get(key) for key in keys]

    def put(self, entries: Mapping[str, bytes]) -> None:
        largest = self._entries.maxsize // 4
        with self._lock:
            self._entries.update({k: v for k, v in entries.items() if len(v) < largest})


def open_cache(settings: Settings) -> Cache:
    if not settings.redis_url:
        return LocalCache(settings.cache_mb << 20)
    from tuyere.storage.redis_cache import RedisCache  # imported only when it is used

    return RedisCache(settings.redis_url.get_secret_value())
