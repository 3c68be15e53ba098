"""Lets DuckDB read the lake's Parquet files in ranges, with no extension to download."""

from collections.abc import Callable
from datetime import UTC, datetime
from functools import lru_cache
from typing import Any

from fsspec import AbstractFileSystem  # type: ignore[import-untyped]
from fsspec.spec import AbstractBufferedFile  # type: ignore[import-untyped]

PROTOCOL = "lake"
BLOCK_BYTES = 2**20
CACHED_BLOCKS = 128


class LakeFiles(AbstractFileSystem):  # type: ignore[misc]
    """A data file never changes, so what was read of it is kept. Most are one block, and cost one request."""

    protocol = PROTOCOL
    cachable = False

    def __init__(self, read: Callable[[str, int, int], tuple[bytes, int]]) -> None:
        """`read` takes a name, an offset and a length, and gives the bytes and the size of the whole file."""
        super().__init__()
        self._block = lru_cache(CACHED_BLOCKS)(lambda name, index: read(name, index * BLOCK_BYTES, BLOCK_BYTES))
        self._size = lru_cache(None)(lambda name: self._block(name, 0)[1])

    def info(self, path: str, **_: Any) -> dict[str, Any]:
        name = self._strip_protocol(path)
        return {"name": name, "size": self._size(name), "type": "file"}

    def glob(self, path: str, *_: Any, **__: Any) -> list[str]:
        # Names come from the Delta log. Checking them here would report an outage as a missing file.
        return [self._strip_protocol(path)]

    def modified(self, path: str) -> datetime:
        return datetime(2000, 1, 1, tzinfo=UTC)

    def cat_file(self, path: str, start: int, end: int, **_: Any) -> bytes:
        name = self._strip_protocol(path)
        indexes = range(start // BLOCK_BYTES, (end - 1) // BLOCK_BYTES + 1)
        blocks = ((index * BLOCK_BYTES, self._block(name, index)[0]) for index in indexes)
        return b"".join(block[max(0, start - at) : end - at] for at, block in blocks)

    def _open(self, path: str, mode: str = "rb", **_: Any) -> Any:
        return AbstractBufferedFile(self, path, mode, cache_type="none")
