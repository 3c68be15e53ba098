"""The databricks engine's locks, as files in its Volume."""

import math
import threading
import time
import uuid
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from dq_platform.catalog.table import WRITER, of_lock
from dq_platform.connections.databricks import WorkspaceError
from dq_platform.engines.databricks.volume import Volume
from dq_platform.engines.locking import OnWait, acquire, guarded_by, signature

LEASE_SECONDS = 60.0
_RELEASED = b"released"


class Lease:
    """A lock that expires with its holder.

    Whoever creates the next numbered file holds it, and keeps rewriting that file. The next number may be taken once
    the file says that it is released, or has been seen not to change for a whole lease. No two clocks are compared.
    """

    def __init__(self, volume: Volume, name: str = WRITER) -> None:
        self._volume, self._name, self._folder = volume, name, of_lock("lock", name)
        self._renewed_at = -math.inf
        self._signature = b""

    @contextmanager
    def held(self, on_wait: OnWait, purpose: str) -> Iterator[None]:
        name, stop = self._acquire(on_wait, purpose), threading.Event()
        renewer = threading.Thread(target=self._keep, args=(name, stop), daemon=True)
        renewer.start()
        try:
            yield
        finally:
            stop.set()
            renewer.join()
            self._renewed_at = -math.inf
            with suppress(WorkspaceError):  # then it expires
                self._volume.write(name, _RELEASED)

    def has_lapsed(self) -> bool:
        return time.monotonic() - self._renewed_at > LEASE_SECONDS * 0.8

    def _acquire(self, on_wait: OnWait, purpose: str) -> str:
        last, state, since = 0, None, 0.0

        def attempt() -> bool:
            nonlocal last, state, since
            while True:
                watched, last = (last, state), max(self._numbers(), default=0)
                state = self._volume.read(f"{self._folder}/{last}") if last else _RELEASED
                if (last, state) != watched:
                    since = time.monotonic()
                if state != _RELEASED and time.monotonic() - since <= LEASE_SECONDS:
                    return False
                if self._claim(last + 1, purpose):
                    return True

        acquire(attempt, lambda: state, on_wait, LEASE_SECONDS / 30, guarded_by(self._name))
        return f"{self._folder}/{last + 1}"

    def _claim(self, number: int, purpose: str) -> bool:
        self._signature = signature(purpose)
        token, self._renewed_at = self._signature + uuid.uuid4().bytes, time.monotonic()
        self._volume.write(f"{self._folder}/{number}", token, overwrite=False)
        # Read back, because a request that was sent twice conflicts with itself.
        if self._volume.read(f"{self._folder}/{number}") != token or max(numbers := self._numbers()) != number:
            return False
        for older in set(numbers) - {number}:
            self._volume.delete(f"{self._folder}/{older}")
        return True

    def _numbers(self) -> list[int]:
        return [int(name) for name in self._volume.names(self._folder) if name.isdigit()]

    def _keep(self, name: str, stop: threading.Event) -> None:
        while not stop.wait(LEASE_SECONDS / 6) and not self.has_lapsed():
            started = time.monotonic()
            with suppress(WorkspaceError):
                self._volume.write(name, self._signature + uuid.uuid4().bytes)
                if not self.has_lapsed():
                    self._renewed_at = started
