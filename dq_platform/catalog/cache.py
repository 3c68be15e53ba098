"""Keeps what is worked out from SQL text for later processes. Parsing it anew would take a fifth of each cycle."""

import os
import time
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from importlib.metadata import version
from pathlib import Path
from typing import Any

import msgspec

from dq_platform.formats.digests import digest
from dq_platform.formats.files import write_atomically

KEPT_DAYS = 30
# Other code may make something else of the same text.
_CODE = digest((version("sqlglot"), [path.read_bytes() for path in sorted(Path(__file__).parents[1].rglob("*.py"))]))
_known: dict[str, Any] = {}


def cached[T](type_: type[T], facts: object, work: Callable[[], T]) -> T:
    """The work's result, which `facts` alone must decide. A cache that is damaged or read-only costs only time."""
    if (name := digest((_CODE, type_, facts))) not in _known:
        try:
            _known[name] = msgspec.json.decode((_folder() / name).read_bytes(), type=type_)
        except OSError, msgspec.DecodeError:
            _known[name] = work()
            with suppress(OSError):
                _tidy(_folder())
                write_atomically(_folder() / name, msgspec.json.encode(_known[name]))
    result: T = _known[name]
    return result


def _folder() -> Path:
    try:
        return Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache", "dq_platform")
    except RuntimeError as error:  # A container's user may have no home.
        raise FileNotFoundError from error


@cache
def _tidy(folder: Path) -> None:
    folder.mkdir(0o700, parents=True, exist_ok=True)
    for path in folder.iterdir():
        if path.stat().st_mtime < time.time() - KEPT_DAYS * 86_400:
            path.unlink()
