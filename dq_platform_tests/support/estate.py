"""A small estate on disk: tests write records to it, and read tables from it."""

import json
from collections import defaultdict
from contextlib import contextmanager

import yaml

from dq_platform.alerts.incidents.incident import TRAIL
from dq_platform.catalog.table import INCIDENTS
from dq_platform.cycle.loading import load_sources
from dq_platform.cycle.locks import handling, writing
from dq_platform.cycle.order import run_cycle
from dq_platform.cycle.results import Failure, Request
from dq_platform.engines.warehouse import Warehouse
from dq_platform.errors import WarehouseError
from dq_platform.settings import load_settings
from dq_platform.sources.tables import SOURCE_OF

FOLDERS = {"adf_logs": "adf", "system_tables": "system", "event_logs": "events"}


class Estate:
    def __init__(self, folder):
        self.folder = folder
        # What the clock says while incidents are followed; None for the real time.
        self.now = None
        self.config = folder / "dq_platform.yaml"
        self.settings = {"sources": {source: {"path": name} for source, name in FOLDERS.items()}}
        for name in FOLDERS.values():
            (folder / name).mkdir(parents=True, exist_ok=True)
        self.configure()

    def configure(self, **settings):
        self.settings |= settings
        self.config.write_text(yaml.safe_dump(self.settings))

    def add(self, *records):
        """Appends each record, or list of records, to the file that its shape belongs in."""
        lines = defaultdict(list)
        for record in flattened(records):
            kind = "adf/PT1H.json" if "category" in record else "events/log.jsonl"
            lines[f"system/{record['table']}.jsonl" if "table" in record else kind].append(json.dumps(record) + "\n")
        for name, texts in lines.items():
            self.append(name, "".join(texts))

    def append(self, name, content):
        path = self.folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        with path.open("ab") as file:
            file.write(content.encode() if isinstance(content, str) else content)

    def register(self, *rules):
        """Replaces the registry."""
        (self.folder / "rules.yaml").write_text(yaml.safe_dump({"rules": list(rules)}))
        self.configure(registry="rules.yaml")

    def warehouse(self):
        return Warehouse(load_settings(self.config))

    @contextmanager
    def building(self):
        with self.warehouse() as warehouse, writing(warehouse) as builder:
            yield builder

    @contextmanager
    def writing(self):
        """The warehouse with both locks held, for a test that writes rows itself."""
        with self.building() as builder, builder.locked(INCIDENTS):
            yield builder.warehouse

    @contextmanager
    def handling(self):
        with self.warehouse() as warehouse, handling(warehouse):
            yield warehouse

    def load(self, *tables, **options):
        """Returns each table's readings."""
        with self.building() as builder:
            return load_sources(builder, tables, Request(names=tables, **options))

    def refresh(self, *wanted, **options):
        """Runs a cycle for these tables and all that they need, or else for all. Returns the sources' readings."""
        with self.building() as builder:
            catalog = builder.warehouse.catalog
            names = [table.name for table in catalog.needed_for(wanted or catalog)]
            request = Request(names=[name for name in names if name not in SOURCE_OF], now=self.now, **options)
            readings = load_sources(builder, [name for name in names if name in SOURCE_OF], request)
            failures = [result.message for result in run_cycle(builder, request) if isinstance(result, Failure)]
        if failures:
            raise WarehouseError(" ".join(failures))
        return readings

    def rows(self, table, where="true"):
        """The table's rows, brought up to date and in the order of its key."""
        self.refresh(table)
        with self.warehouse() as warehouse:
            order = ", ".join(warehouse.catalog[table].key) or "1"
            return warehouse.rows(f"SELECT * FROM {table} WHERE {where} ORDER BY {order}")

    def values(self, table, columns, where="true"):
        """One value a row for one column; a tuple a row for several, separated by spaces."""
        picked = [tuple(row[column] for column in columns.split()) for row in self.rows(table, where)]
        return picked if " " in columns else [value for (value,) in picked]

    def snapshot(self):
        """Every derived table as it is stored, in a form that compares regardless of order."""
        with self.warehouse() as warehouse:
            # These hold the times at which dq_platform itself acted.
            catalog = warehouse.catalog
            timed = {catalog["rejected_records"], *catalog.downstream_of([catalog[TRAIL]])}
            names = [table.name for table in catalog.stored if table.is_derived and table not in timed]
            return {name: sorted(map(repr, warehouse.rows(f"SELECT * FROM {name}"))) for name in names}


def flattened(items):
    for item in items:
        yield from flattened(item) if isinstance(item, list | tuple) else [item]
