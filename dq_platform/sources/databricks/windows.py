"""Reads a relation through a SQL warehouse, a window of time after another."""

from collections.abc import Sequence
from datetime import datetime, timedelta

from dq_platform.connections.statements import Statements
from dq_platform.settings.places import Workspace
from dq_platform.sources.databricks.copying import copy_rows
from dq_platform.sources.databricks.failures import TooMuchData, querying
from dq_platform.sources.databricks.load import LiveLoad
from dq_platform.sources.databricks.relations import Columns, Relation, Window

WIDEST = timedelta(days=100)
NARROWEST = timedelta(minutes=10)


def read_relation(load: LiveLoad, relation: Relation, keys: Sequence[str] = (), first: datetime | None = None) -> None:
    """`keys` name the watermarks to move, which must be equal. From `first`, a first load tries one window for all."""
    keys = keys or [relation.name]
    columns, wanted = relation.columns or _known_columns(load, relation), load.parser.fields()
    start = load.start_of(keys[0], first=first)
    width = widest = WIDEST if relation.times and not first else timedelta.max
    while True:
        remaining = load.started_at - start
        window = Window(start, start + width if width < remaining else None)
        try:
            count = copy_rows(load, relation.name, *relation.records(columns, wanted, window))
        except TooMuchData:
            width = min(width, remaining) / 2
            if width < NARROWEST or not relation.times:
                raise
            continue
        load.move_on(keys, window.end or load.started_at)
        if not window.end:
            return
        start, width = window.end, width if count else min(width * 2, widest)


def columns_of(workspace: Workspace, relation: Relation) -> dict[str, str]:
    with querying(relation.name, workspace):
        return dict(Statements(workspace).run(f"SELECT * FROM {relation.sql} LIMIT 0", relation.parameters).types)


def _known_columns(load: LiveLoad, relation: Relation) -> Columns:
    if load.is_thorough or relation.name not in load.memory.columns:
        load.memory.columns[relation.name] = columns_of(load.workspace, relation)
    return load.memory.columns[relation.name]
