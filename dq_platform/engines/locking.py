"""What all locks share: a holder says who it is, and a wait has a limit."""

import os
import socket
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from datetime import UTC, datetime
from pathlib import Path

import filelock

from dq_platform.catalog.table import WRITER
from dq_platform.errors import WarehouseError

LONGEST_WAIT_SECONDS = 3600.0
# It is called once, with a sentence that names the holder.
OnWait = Callable[[str], None]
_SIGNED = "held by "


def guarded_by(lock: str) -> str:
    return "the lake" if lock == WRITER else f"the lake's {lock}"


def signature(purpose: str) -> bytes:
    """What a holder leaves for those who wait."""
    since = f"{datetime.now(UTC):%Y-%m-%d %H:%M:%S %Z}"
    return f"{_SIGNED}{purpose} (process {os.getpid()} on {socket.gethostname()}) since {since}\n".encode()


def acquire(
    attempt: Callable[[], bool],
    read_signature: Callable[[], bytes | None],
    on_wait: OnWait,
    pause_seconds: float,
    what: str,
) -> None:
    def state() -> str:
        line = (read_signature() or b"").decode(errors="replace").partition("\n")[0]
        # An earlier release leaves no signature.
        return f"The lock on {what} is {line if line.startswith(_SIGNED) else 'held by another process'}."

    if attempt():
        return
    deadline, limit = time.monotonic() + LONGEST_WAIT_SECONDS, f"{LONGEST_WAIT_SECONDS / 60:.0f} minutes"
    on_wait(f"{state()} Waiting for up to {limit}.")
    while not attempt():
        if time.monotonic() > deadline:
            raise WarehouseError(f"{state()} Gave up after {limit}. Try again, or end the holder if it hangs.")
        time.sleep(pause_seconds)


@contextmanager
def file_lock(path: Path, on_wait: OnWait, purpose: str, what: str) -> Iterator[None]:
    """The operating system releases it when its holder dies."""
    # On Windows, a locked file cannot be read.
    lock, holder = filelock.FileLock(path, thread_local=False), path.with_suffix(".holder")

    def attempt() -> bool:
        with suppress(filelock.Timeout):
            lock.acquire(blocking=False)
        return lock.is_locked

    def read_signature() -> bytes | None:
        with suppress(OSError):
            return holder.read_bytes()
        return None

    acquire(attempt, read_signature, on_wait, 0.05, what)
    try:
        # A full disk must not keep out the upkeep, which frees space.
        with suppress(OSError):
            holder.write_bytes(signature(purpose))
        yield
    finally:
        with suppress(OSError):
            holder.unlink()
        lock.release()
