"""The two ways to write to the lake: as its one writer, or to incidents and messages alone."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress

from dq_platform.alerts.incidents.incident import TRAIL
from dq_platform.catalog.table import INCIDENTS, WRITER
from dq_platform.cycle.builder import Builder
from dq_platform.cycle.outputs import refresh_verdicts
from dq_platform.cycle.upgrade import upgrade
from dq_platform.engines.locking import OnWait
from dq_platform.engines.warehouse import FORMAT_VERSION, Warehouse

PURPOSE = "a command"


class _Busy(Exception):
    pass


def _give_up(message: str) -> None:
    raise _Busy(message)


@contextmanager
def writing(warehouse: Warehouse, on_wait: OnWait = lambda _: None, purpose: str = PURPOSE) -> Iterator[Builder]:
    builder = Builder(warehouse, on_wait, purpose)
    with builder.locked(WRITER):
        upgrade(builder)
        yield builder


@contextmanager
def handling(warehouse: Warehouse, on_wait: OnWait = lambda _: None, purpose: str = PURPOSE) -> Iterator[Builder]:
    """For actions and messages. It waits for no load, and afterwards updates the tables that show incidents."""
    if warehouse.stored_format() != FORMAT_VERSION:
        with writing(warehouse, on_wait, purpose):
            pass
    builder, trail = Builder(warehouse, on_wait, purpose), warehouse.catalog[TRAIL]
    with builder.locked(INCIDENTS):
        warehouse.ensure(trail)
        before = warehouse.engine.version(trail)
        yield builder
        if warehouse.engine.version(trail) == before:
            return
        following = warehouse.catalog.downstream_of([trail])
        builder.build_all([table for table in following if table.lock == INCIDENTS])
    # While a load is at work, these are left to it or to the next cycle.
    with suppress(_Busy), builder.locked(WRITER, _give_up):
        builder.build_all([table for table in following if table.lock == WRITER])
        refresh_verdicts(builder)
