"""What the databricks engine's statements do to a table, also when they are sent twice."""

from datetime import UTC, datetime

import pytest

from dq_platform.catalog.table import Table
from dq_platform.engines.databricks import engine as databricks
from dq_platform.engines.databricks import volume
from dq_platform.errors import WarehouseError
from dq_platform_tests.support import adf

AT = datetime(2026, 11, 2, 3, 4, 5, 678901, UTC)
CONFLICT = "[DELTA_CONCURRENT_APPEND] Files were added by a concurrent update."


def health(location, status="Up", **more):
    return {"source": "adf_logs", "location": location, "status": status, "since": AT, **more}


def test_each_kind_of_write_gives_the_same_rows_when_it_runs_twice(estate, workspace, monkeypatch):
    def stored():
        return [
            tuple(row.values()) for row in warehouse.rows("SELECT location, status FROM source_health ORDER BY ALL")
        ]

    monkeypatch.setattr(volume, "UPLOAD_ROWS", 2)
    with estate.writing() as warehouse:
        table = warehouse.catalog["source_health"]
        monkeypatch.setattr(table, "key", ("location",))
        workspace.faults.drop_reply_to = "^(CREATE|MERGE)"

        warehouse.append(table.name, [health("a"), health("a"), health("b", None)])
        assert stored() == [("a", "Up"), ("a", "Up"), ("b", None)]
        warehouse.overwrite(table.name, [health("a"), health("c"), health("c")])
        assert stored() == [("a", "Up"), ("c", "Up"), ("c", "Up")]
        warehouse.upsert(table.name, [health("c", "Down"), health("d")])
        assert stored() == [("a", "Up"), ("c", "Down"), ("d", "Up")]
        warehouse.overwrite(table.name, [])
        assert stored() == []

    assert sum(statement.startswith("MERGE") for statement in workspace.statements) == 8
    assert list(workspace.files.root.rglob("*.parquet")) == []


def test_a_recursive_table_is_right_when_each_write_of_an_increment_runs_twice(estate, workspace, monkeypatch):
    monkeypatch.setattr(databricks, "LISTED_SCOPES_BYTES", 2)
    estate.add(adf.pipeline("leaf", parent="middle"), adf.pipeline("middle", parent="top"))
    estate.refresh("run_ancestors")
    estate.add(adf.pipeline("top"))

    workspace.faults.drop_reply_to = r"^(MERGE INTO|CREATE OR REPLACE TABLE) \S+run_ancestors"
    incremental = estate.rows("run_ancestors")
    workspace.faults.drop_reply_to = None

    estate.configure(warehouse={"engine": "embedded"})
    assert sorted(map(repr, incremental)) == sorted(map(repr, estate.rows("run_ancestors")))
    assert [row["run_id"] for row in incremental].count("leaf") == 2


def test_rows_that_differ_by_their_load_alone_can_be_skipped(estate):
    row = {"loaded_at": AT}
    with estate.writing() as warehouse:
        warehouse.append("raw_adf_events", [row | {"run_id": "r1"}])
        later = row | {"loaded_at": AT.replace(year=2027)}
        warehouse.append("raw_adf_events", [later | {"run_id": name} for name in ("r1", "r2")], skip_stored=True)

        stored = warehouse.rows("SELECT run_id, year(loaded_at) AS loaded FROM raw_adf_events ORDER BY run_id")

    assert stored == [{"run_id": "r1", "loaded": 2026}, {"run_id": "r2", "loaded": 2027}]


def test_values_come_back_exactly_and_are_never_part_of_a_statement(estate, workspace):
    odd = "it's \\ `odd` :since ${x}\n☃"
    with estate.writing() as warehouse:
        warehouse.append("source_health", [health(odd), health("other")])
        workspace.faults.inline_bytes = 10

        found = warehouse.rows(
            "SELECT location, since FROM source_health WHERE location = :odd AND since = :at", odd=odd, at=AT
        )

    assert found == [{"location": odd, "since": AT}]
    assert not any("☃" in statement for statement in workspace.statements)


def test_a_conflict_is_tried_again_and_another_failure_is_not(estate, workspace):
    with estate.writing() as warehouse:
        workspace.faults.failures.append(("^MERGE", CONFLICT))
        warehouse.append("source_health", [health("a")])
        workspace.faults.failures.append(("^MERGE", "[INSUFFICIENT_PERMISSIONS] No MODIFY."))
        with pytest.raises(WarehouseError, match="No MODIFY"):
            warehouse.append("source_health", [health("b")])

        assert warehouse.rows("SELECT location FROM source_health") == [{"location": "a"}]


def test_a_state_table_gains_columns_and_comments_and_keeps_its_rows(estate, workspace):
    text = "-- description: Older.\nCREATE TABLE source_health (location STRING COMMENT 'Old.')"
    older = Table("source_health", "health", text)
    with estate.writing() as warehouse:
        warehouse.engine.prepare(older)
        warehouse.engine.append(older, warehouse.query("SELECT 'kept' AS location"))
        identity = warehouse.engine.version(older).partition("/")[0]

    workspace.faults.drop_reply_to = "ADD COLUMNS"
    with estate.writing() as warehouse:
        table = warehouse.catalog["source_health"]
        assert warehouse.rows("SELECT location, status FROM source_health") == [{"location": "kept", "status": None}]
        assert warehouse.engine.version(table).startswith(identity)
        assert comments(workspace, table) == documented(table)
        with pytest.raises(WarehouseError, match="does not know"):
            warehouse.engine.prepare(older)


def test_tables_and_columns_carry_their_comments(estate, workspace):
    with estate.building() as builder:
        for table in builder.readable(["raw_pipeline_events", "adf_trigger_runs"]):
            assert comments(workspace, table) == documented(table)


def documented(table):
    return {None: table.description} | {column.name: column.description for column in table.columns}


def comments(workspace, table):
    columns = workspace.sql(f"DESCRIBE TABLE main.dq.{table.name}").collect()
    description = workspace.sql(f"DESCRIBE DETAIL main.dq.{table.name}").first().description
    return {None: description} | {column.col_name: column.comment for column in columns}
