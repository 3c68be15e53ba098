"""The daily care of the lake's tables."""

from dq_platform.catalog.generated import REBUILD_CHECK
from dq_platform.catalog.table import WRITER
from dq_platform.cycle.builder import Builder
from dq_platform.cycle.checks import judge
from dq_platform.cycle.results import Verdict
from dq_platform.errors import WarehouseError


def tidy_tables(builder: Builder) -> int:
    """Compacts and vacuums each table, and returns how many there are."""
    _erase_old_error_texts(builder)
    engine, count = builder.warehouse.engine, 0
    for table in builder.warehouse.catalog.stored:
        with builder.holding(table) as memory:
            # One that is absent, or whose file has changed, is the next cycle's work.
            if not table.problem and engine.fits(table):
                before = engine.version(table)
                engine.tidy(table)
                for each in {memory, builder.memories[WRITER]}:
                    each.carry_over(table, before, engine.version(table))
                count += 1
    return count


def _erase_old_error_texts(builder: Builder) -> None:
    """Once after the stored texts were cleaned, deletes the earlier versions of all tables, which still hold them."""
    warehouse = builder.warehouse
    stored = warehouse.recall("format")
    if not stored.pop("has_old_texts", False):
        return
    builder.build_all(warehouse.catalog.stored)
    for table in warehouse.catalog.stored:
        with builder.holding(table):
            if not table.problem and warehouse.engine.version(table) != "absent":
                warehouse.engine.purge(table)
    warehouse.remember("format", stored)


def compare_with_rebuilds(builder: Builder) -> list[Verdict]:
    """Compares each of the users' scoped tables with a rebuild. One that differs is rebuilt."""
    catalog, verdicts = builder.warehouse.catalog, []
    for check in (check for check in catalog.checks if check.name == REBUILD_CHECK):
        table = catalog[check.checked_table]
        try:
            builder.build(table)
            verdicts.append(judge(builder, check))
        except WarehouseError as error:
            verdicts.append(Verdict(table.name, check.name, 1, [f"{table.name} could not be compared: {error}"]))
        else:
            if verdicts[-1].faults:
                builder.build(table, rebuild=True)
    return verdicts
