"""The databricks engine, through the real SDK and on Delta Lake, gives the tables that the embedded engine gives."""

import random
from datetime import UTC, datetime, timedelta

from dq_platform.cycle.checks import judge
from dq_platform.cycle.locks import writing
from dq_platform.defs import build_definitions
from dq_platform.demo import advance_demo, create_demo
from dq_platform.engines.databricks import engine as databricks
from dq_platform_tests.cycle.test_incremental import RECORDS
from dq_platform_tests.support.estate import Estate
from dq_platform_tests.support.lakeflow import series

NOW = datetime(2026, 11, 20, 9, tzinfo=UTC)


def kind_of(check, catalog):
    return check.name, *(column.type for column in catalog[check.checked_table].columns if column.name == check.scope)


def outcome(estate):
    with estate.warehouse() as warehouse, writing(warehouse) as builder:
        # Key checks differ only by their table, so one for each type of key will do.
        checks = {kind_of(check, warehouse.catalog): check for check in warehouse.catalog.checks}.values()
        verdicts = {(check.checked_table, check.name): judge(builder, check).faults for check in checks}
        incidents = warehouse.rows("SELECT kind, subject, status FROM dq_incidents ORDER BY ALL")
    return estate.snapshot() | {"verdicts": verdicts, "incidents": incidents}


def test_the_demo_and_shuffled_deliveries_give_the_embedded_tables_and_a_cycle_keeps_its_budget_of_statements(
    workspace, tmp_path, monkeypatch
):
    """One test, since a first load takes Spark minutes."""
    create_demo(tmp_path, days=8, now=NOW)
    estate = Estate(tmp_path)
    estate.now = NOW
    estate.configure(registry="rules.csv", time_zone="Asia/Tokyo", estate={"match": {"name": "pl_s*"}, "owner": "S'"})
    dice = random.Random(1)
    arrivals = RECORDS + dice.sample(RECORDS, 10)
    dice.shuffle(arrivals)
    # Some lists of stale scopes then go up as files.
    monkeypatch.setattr(databricks, "LISTED_SCOPES_BYTES", 30)

    for delivery in (arrivals[:35], [arrivals[35:], series(10, 14, 21, 80, first=5)]):
        estate.add(delivery)
        outcomes = []
        for lake in ({"engine": "embedded"}, workspace.lake):
            estate.configure(warehouse=lake)
            estate.refresh()
            outcomes.append(outcome(estate))
        embedded, remote = outcomes
        assert embedded["incidents"]
        for name, rows in embedded.items():
            assert remote[name] == rows, name

    assert any("table_changes(" in statement for statement in workspace.statements)

    def statements_of_a_cycle():
        workspace.statements.clear()
        build_definitions(estate.config).resolve_job_def("cycle").execute_in_process()
        return len(workspace.statements)

    # The first makes the cockpit and runs the checks.
    statements_of_a_cycle()
    assert statements_of_a_cycle() == 0
    assert advance_demo(tmp_path, NOW + timedelta(minutes=15)) > 50
    assert statements_of_a_cycle() <= 90, [text[:70] for text in workspace.statements]
