"""Overlaps work. It pays where that runs outside Python, as in DuckDB or on a warehouse."""

import queue
import threading
from collections.abc import Callable, Collection, Generator, Iterable, Mapping
from concurrent.futures import ThreadPoolExecutor
from contextlib import AbstractContextManager
from graphlib import TopologicalSorter


def ahead[T](items: Iterable[T], by: int) -> Generator[T]:
    """The same items and errors, made in another thread, at most so many before they are asked for.

    Closing it waits for the item that is being made, so that nothing goes on after its caller has left.
    """
    made: queue.SimpleQueue[tuple[T] | None] = queue.SimpleQueue()
    room, is_unwanted = threading.Semaphore(by - 1), threading.Event()

    def make() -> None:
        try:
            for item in items:
                made.put((item,))
                room.acquire()
                if is_unwanted.is_set():
                    return
        finally:
            made.put(None)

    with ThreadPoolExecutor(1) as thread:
        making = thread.submit(make)
        try:
            while entry := made.get():
                room.release()
                yield entry[0]
            making.result()
        finally:
            is_unwanted.set()
            room.release()


def as_they_finish[T, Task](
    work: Callable[[Task], T],
    after: Mapping[Task, Collection[Task]],
    at_once: int,
    cancelling: Callable[[], AbstractContextManager[None]],
) -> Generator[T]:
    """Works on each task once those that it comes after are done, and gives their results before its own.

    Of the tasks that are ready, it takes first the one that holds up the longest chain of others.
    An error, or closing it early, starts no more, and waits within `cancelling` for the tasks that are under way.
    """
    order, finished = TopologicalSorter(after), queue.SimpleQueue[tuple[T] | BaseException]()
    starting, is_unwanted = threading.Lock(), threading.Event()
    ready, chain_after = list[Task](), _chain_lengths(after)

    def start_ready(*done: Task) -> None:
        with starting:
            order.done(*done)
            for task in order.get_ready():
                ready.append(task)
                pool.submit(run_next)

    def run_next() -> None:
        with starting:
            ready.remove(task := max(ready, key=chain_after.__getitem__))
        try:
            if not is_unwanted.is_set():
                finished.put((work(task),))
                start_ready(task)
        except BaseException as error:
            is_unwanted.set()
            finished.put(error)

    order.prepare()
    with ThreadPoolExecutor(at_once) as pool:
        try:
            start_ready()
            for _ in after:
                if isinstance(entry := finished.get(), BaseException):
                    raise entry
                yield entry[0]
        except BaseException:
            is_unwanted.set()
            with cancelling():
                pool.shutdown()
            raise


def _chain_lengths[Task](after: Mapping[Task, Collection[Task]]) -> dict[Task, int]:
    lengths = dict.fromkeys(after, 0)
    for task in reversed([*TopologicalSorter(after).static_order()]):
        for earlier in after[task]:
            lengths[earlier] = max(lengths[earlier], lengths[task] + 1)
    return lengths
