"""Proves the scopes: the records of a test arrive again, a few at a time, and each table must equal a rebuild."""

from collections import Counter
from random import Random

from dq_platform.catalog import load_catalog
from dq_platform.catalog.parsing import parse_query
from dq_platform_tests.support.estate import Estate, flattened

PIECES = 3
_PATHS = {"registry", "custom_sql"}


class RecordingEstate(Estate):
    def __init__(self, folder):
        super().__init__(folder)
        self.records, self.wanted = [], set()

    def add(self, *records):
        self.records += flattened(records)
        super().add(*records)

    def refresh(self, *wanted, **options):
        self.wanted.update(wanted or load_catalog())
        return super().refresh(*wanted, **options)


def replay(recorded, folder, wanted):
    """Returns the names of what has a scope and held rows, and of what differed from a rebuild after some piece."""
    estate, catalog, filled, wrong = Estate(folder), load_catalog(), set(), set()
    estate.now = recorded.now
    paths = {key: str(recorded.folder / recorded.settings[key]) for key in _PATHS & recorded.settings.keys()}
    estate.configure(**recorded.settings | paths)
    # A kind that is a view has its scope in the table that gathers all kinds.
    if any(part.name in wanted for part in catalog.parts):
        wanted = [*wanted, catalog.gathering.name]
    records = Random(len(recorded.records)).sample(recorded.records, len(recorded.records))
    for number, piece in enumerate(filter(None, (records[start::PIECES] for start in range(PIECES)))):
        estate.add(piece)
        estate.refresh(*wanted)
        # The first piece is a rebuild.
        if number:
            with estate.warehouse() as warehouse:
                _compare(warehouse, wanted, filled, wrong)
    return filled, wrong


def scoped(catalog):
    """The tables and kinds that are updated scope by scope."""
    return {table.name for table in (*catalog.stored, *catalog.parts) if table.is_derived and table.scope}


def _compare(warehouse, wanted, filled, wrong):
    catalog = warehouse.catalog
    for table in catalog.needed_for(wanted):
        if table.is_derived and table.scope:
            casts = ", ".join(f"CAST(`{column.name}` AS {column.type}) AS `{column.name}`" for column in table.columns)
            whole = parse_query(f"SELECT {casts}").from_(catalog.query_of(table).subquery("whole"))
            stored = warehouse.rows(f"SELECT * FROM {table.name}")
            rebuilt = warehouse.engine.query(whole, catalog.arguments(table, warehouse.parameters)).to_pylist()
            if stored:
                filled.add(table.name)
            if table is catalog.gathering:
                filled.update(row["kind"] for row in stored)
            if Counter(map(repr, stored)) != Counter(map(repr, rebuilt)):
                wrong.add(table.name)
