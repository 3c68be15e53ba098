"""A small estate on disk: tests write records to it, and read tables from it."""

import json
from collections import defaultdict
from datetime import UTC, datetime

import yaml

from dq_platform.alerts.incidents.clock import advance_clock
from dq_platform.alerts.incidents.incident import TRAIL
from dq_platform.alerts.incidents.tracking import track_incidents
from dq_platform.catalog.catalog import CLOCK
from dq_platform.engines.warehouse import Warehouse
from dq_platform.settings import load_settings
from dq_platform.sources.ingest import ingest
from dq_platform.sources.tables import TABLES_BY_SOURCE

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

    def refresh(self, *wanted, rebuild=False):
        """Updates these tables and all that they need, or else every table. Returns the sources' readings."""
        with self.warehouse() as warehouse, warehouse.writing() as builder:
            needed, readings = warehouse.catalog.needed_for(wanted or warehouse.catalog), {}
            for source, tables in TABLES_BY_SOURCE.items():
                readings |= ingest(warehouse, source, [table.name for table in needed if table.name in tables])

            def update(table):
                if table.is_derived:
                    builder.build(table, rebuild=rebuild)
                elif table.name == CLOCK:
                    advance_clock(warehouse, self.now or datetime.now(UTC))
                elif table.name == TRAIL:
                    track_incidents(warehouse, self.now or datetime.now(UTC))

            list(builder.each(needed, update))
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
            timed = {
                "rejected_records",
                "source_down",
                *(table.name for table in warehouse.catalog.downstream_of(TRAIL)),
            }
            names = [table.name for table in warehouse.catalog.values() if table.is_derived and table.name not in timed]
            return {name: sorted(map(repr, warehouse.rows(f"SELECT * FROM {name}"))) for name in names}


def flattened(items):
    for item in items:
        yield from flattened(item) if isinstance(item, list | tuple) else [item]
