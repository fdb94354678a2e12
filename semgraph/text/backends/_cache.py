"""Where embedded texts are kept: in memory for the process, and optionally on disk."""

import sqlite3
import threading
from collections.abc import Collection, Iterable, Iterator, Mapping
from contextlib import closing, contextmanager
from hashlib import blake2b
from os import PathLike
from pathlib import Path

from cachetools import LRUCache
from xxhash import xxh3_64_digest

from semgraph._core.threads import at_fork

# A fork waits for these. Its child would get half an update, or SQLite's record of a lock on the
# file that nothing there will release.
_MEMORY_LOCK, _DISK_LOCK = threading.Lock(), threading.Lock()
for _lock in (_MEMORY_LOCK, _DISK_LOCK):
    at_fork(before=_lock.acquire, after_in_parent=_lock.release, after_in_child=_lock.release)


def cache_key(settings: str, text: str) -> bytes:
    """A digest that stands for a text under given settings, so that no cache holds text."""
    return blake2b(f"{settings}\0{text}".encode(), digest_size=20).digest()


class MemoryCache:
    """Bytes by key. Past ``max_bytes`` of values, the least recently used are dropped."""

    def __init__(self, max_bytes: int) -> None:
        self._entries: LRUCache[bytes, bytes] = LRUCache(max_bytes, getsizeof=len)

    def get(self, keys: Iterable[bytes]) -> dict[bytes, bytes]:
        with _MEMORY_LOCK:
            return {key: self._entries[key] for key in keys if key in self._entries}

    def put(self, entries: Mapping[bytes, bytes]) -> None:
        with _MEMORY_LOCK:
            self._entries.update(entries)

    def clear(self) -> None:
        with _MEMORY_LOCK:
            self._entries.clear()


VECTORS = MemoryCache(max_bytes=512 * 2**20)
QUESTIONS = MemoryCache(max_bytes=256 * 2**20)
REPLIES = MemoryCache(max_bytes=64 * 2**20)


def clear_cache() -> None:
    """Forget the vectors and keywords that this process keeps in memory.

    Later calls compute them again. Fitted models, and the files in any ``cache_dir``, are left
    as they are.

    Examples
    --------
    >>> from semgraph.text import clear_cache
    >>> clear_cache()
    """
    for cache in (VECTORS, QUESTIONS, REPLIES):
        cache.clear()


class DiskCache:
    """Bytes by key in an SQLite file, whose transactions outlast kills and rival writers.

    An entry that fails its checksum counts as missing, and is replaced when next written.
    """

    def __init__(self, folder: str | PathLike[str], name: str) -> None:
        self.path = Path(folder).expanduser() / f"{name}.sqlite"

    def get(self, keys: Iterable[bytes]) -> dict[bytes, bytes]:
        query = "SELECT key, value, checksum FROM entries WHERE key = ?"
        with self._transaction() as database:
            database.execute("BEGIN")
            rows = [row for key in keys for row in database.execute(query, (key,))]
        return {key: value for key, value, check in rows if xxh3_64_digest(value) == check}

    def put(self, entries: Mapping[bytes, bytes]) -> None:
        rows = [(key, value, xxh3_64_digest(value)) for key, value in entries.items()]
        with self._transaction() as database:
            database.executemany("INSERT OR REPLACE INTO entries VALUES (?, ?, ?)", rows)

    @contextmanager
    def _transaction(self) -> Iterator[sqlite3.Connection]:
        self.path.parent.mkdir(parents=True, exist_ok=True)
        try:
            with _DISK_LOCK, closing(sqlite3.connect(self.path, timeout=120)) as database, database:
                database.execute(
                    "CREATE TABLE IF NOT EXISTS entries "
                    "(key BLOB PRIMARY KEY, value BLOB, checksum BLOB)"
                )
                yield database
        except sqlite3.DatabaseError as error:
            raise OSError(
                f"The cache {self.path} cannot be used: {error}. "
                "Free some space, delete that file, or choose another cache_dir."
            ) from error


def lookup(
    keys: Collection[bytes], memory: MemoryCache, disk: DiskCache | None
) -> dict[bytes, bytes]:
    """The entries that either cache has. Those that only memory has are copied to disk."""
    entries = disk.get(keys) if disk else {}
    remembered = memory.get(key for key in keys if key not in entries)
    if disk and remembered:
        disk.put(remembered)
    return entries | remembered


def store(entries: Mapping[bytes, bytes], memory: MemoryCache, disk: DiskCache | None) -> None:
    """Put entries in both caches."""
    memory.put(entries)
    if disk:
        disk.put(entries)
