"""Fetches the first new bytes of many remote files at once, while earlier files are parsed."""

from collections import deque
from collections.abc import Iterable, Iterator
from concurrent.futures import Executor, Future
from dataclasses import replace
from functools import partial

from dq_platform.sources.files.log_file import LogFile, Position, first_range

MOST_BYTES = 64 * 2**20
MOST_FILES = 256


def read_ahead(files: Iterable[tuple[LogFile, Position]], pool: Executor) -> Iterator[tuple[LogFile, Position]]:
    """The same files in the same order. An error is raised when its file is read."""
    waiting, held = deque[tuple[LogFile, Position]](), 0
    for file, known in files:
        start, length = first_range(file, known)
        if length:
            fetched = pool.submit(file.read, start, length)
            file = replace(file, read=partial(_read, file, (start, length), fetched))
        waiting.append((file, known))
        held += length
        while held > MOST_BYTES or len(waiting) > MOST_FILES:
            held -= first_range(*waiting[0])[1]
            yield waiting.popleft()
    while waiting:
        yield waiting.popleft()


def _read(file: LogFile, fetched_range: tuple[int, int], fetched: Future[bytes], start: int, length: int) -> bytes:
    return fetched.result() if (start, length) == fetched_range else file.read(start, length)
