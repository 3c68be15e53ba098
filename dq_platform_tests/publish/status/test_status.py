import json
import subprocess
import sys
from datetime import UTC, datetime, timedelta
from pathlib import Path

import dagster as dg
import pytest
from click.testing import CliRunner
from dagster_databricks import DatabricksClientResource

import dq_platform
from dq_platform.alerts.incidents.actions import Action
from dq_platform.cli import main
from dq_platform.cycle.builder import Builder
from dq_platform.cycle.order import run_cycle
from dq_platform.cycle.results import Failure, Request
from dq_platform.engines.warehouse import Warehouse
from dq_platform.errors import UntrustedTableError, UserError, WarehouseError
from dq_platform.publish.status import document
from dq_platform.publish.status.document import Document, TableStatus
from dq_platform.sources.tables import BILLING_TABLES, SOURCE_OF
from dq_platform_tests.support.clock import MONDAY
from dq_platform_tests.support.lakeflow import measured, rule
from dq_platform_tests.support.workspace.server import TOKEN

RECIPE = Path(__file__).parents[3] / "examples/gate/check_tables.py"
TABLES = [
    TableStatus(table_name=name, environment=environment, verdict=verdict, reason=f"It is {verdict.lower()}")
    for name, environment, verdict in [
        ("main.sales.orders", "prod", "Good"),
        ("main.sales.orders", "dev", "Bad"),
        ("main.presales.items", "prod", "Bad"),
        ("main.sales.items", "prod", "Good"),
        ("main.hr.people", "prod", "Warning"),
        ("erp.stock", None, "Unknown"),
    ]
]


def store(folder, minutes_ago=0):
    copy = Document(tables=TABLES)
    if minutes_ago is not None:
        copy.stamp(datetime.now(UTC) - timedelta(minutes=minutes_ago), 15)
    folder.mkdir(parents=True, exist_ok=True)
    (folder / document.NAME).write_bytes(document.encode(copy))
    return folder / document.NAME


def command(estate, *arguments):
    return CliRunner().invoke(main, ["status", "--config", estate.config, *arguments], catch_exceptions=False)


@pytest.mark.parametrize(
    ("arguments", "minutes_ago", "code"),
    [
        ("Sales.Items", 37, 0),
        ("sales.items", 38, 5),
        ("sales.items", None, 5),
        ("items", 0, 5),
        ("ales.items", 0, 5),
        ("sales.items no.such", 0, 5),
        ("orders", 0, 5),
        ("orders --environment PROD", 0, 0),
        ("orders --environment test", 0, 5),
        ("people sales.items", 0, 0),
        ("people --strict", 0, 5),
        ("stock", 0, 5),
    ],
)
def test_the_command_and_the_recipe_pass_only_if_every_match_is_trusted_now(estate, arguments, minutes_ago, code):
    path = store(estate.folder / "lake/_dq_platform", minutes_ago)

    recipe = subprocess.run([sys.executable, "-IS", RECIPE, path, *arguments.split()], capture_output=True, text=True)

    assert command(estate, *arguments.split()).exit_code == code
    assert (recipe.returncode, "RuntimeError" in recipe.stderr) == ((1, True) if code else (0, False))


def test_with_no_name_it_lists_what_is_not_good_and_an_absent_or_damaged_copy_is_unknown(estate):
    assert "No full cycle" in command(estate).output
    path = store(estate.folder / "lake/_dq_platform")
    listed = json.loads(command(estate, "--format", "json").output)
    assert [row["verdict"] for row in listed] == ["Bad", "Bad", "Unknown", "Warning"]
    assert "main.hr.people,prod,Warning" in command(estate, "--format", "csv").output
    assert command(estate, "--environment", "typo").exit_code == 5
    with pytest.raises(UntrustedTableError, match="orders in dev is Bad: It is bad"):
        dq_platform.status("orders", config=estate.config).require()
    with pytest.raises(UserError, match="a text of its own"):
        dq_platform.status(["orders"], config=estate.config)

    path.write_bytes(path.read_bytes()[:50])
    assert dq_platform.status("sales.items", config=estate.config).verdict == "Unknown"


@pytest.mark.parametrize("sign_in", ["settings", "oauth_settings"])
def test_a_lake_on_databricks_answers_with_no_statement_and_no_heavy_library(estate, canned_workspace, sign_in):
    estate.configure(warehouse=canned_workspace.lake | {"workspace": getattr(canned_workspace, sign_in)})
    store(canned_workspace.files.root / "main/dq/dq_platform/bookkeeping")
    program = "import sys; from dq_platform.cli import main\ntry: main()\nfinally: print(*sys.modules)"

    asked = [sys.executable, "-c", program, "status", "sales.items", "--config", estate.config]
    said = subprocess.run(asked, capture_output=True, text=True, check=True).stdout.split()

    assert "Good" in said
    assert not {"dagster", "duckdb", "pyarrow", "sqlglot", "deltalake", "databricks.sdk"} & set(said)
    assert canned_workspace.statements == []


def test_only_a_full_cycle_vouches_for_the_verdicts_and_a_resolution_shows_at_once(estate, monkeypatch):
    def verdict():
        return dq_platform.status("orders", config=estate.config).verdict

    def cycle(without=BILLING_TABLES):
        with estate.building() as builder:
            names = {table.name for table in builder.warehouse.catalog.needed_for([document.TABLE]) if table.is_public}
            return [r for r in run_cycle(builder, Request(names=names - set(without))) if isinstance(r, Failure)]

    def build(self, table, real=Builder.build, **how):
        if table.name == "etl_audit":
            raise WarehouseError("It broke.")
        real(self, table, **how)

    estate.register(rule(threshold="1%", severity="High"))
    estate.add(measured(1, 90, at=(datetime.now(UTC) - MONDAY).total_seconds() / 60 - 30))
    estate.load(*SOURCE_OF)
    assert (cycle(without=SOURCE_OF), verdict()) == ([], "Unknown")
    assert (cycle(without=["dq_flow_result"]), verdict()) == ([], "Unknown")
    with monkeypatch.context() as patch:
        patch.setattr(Builder, "build", build)
        assert (len(cycle()), verdict()) == (1, "Unknown")
    cycle(without=["raw_adf_events"])
    with monkeypatch.context() as patch:
        patch.setattr(Warehouse, "query", lambda *_, **__: pytest.fail("An idle cycle sent a query."))
        assert (cycle(), verdict()) == ([], "Bad")

    [table] = dq_platform.status(config=estate.config).tables
    with estate.handling() as warehouse:
        Action(warehouse, table.incident_id, "steward", None).resolve("source", "Mended.", [], None, None)
    assert verdict() == "Good"


def run_behind(gate, *others):
    """Whether the user's asset ran, and what the gate said."""
    ran = []

    @dg.asset(deps=[gate])
    def report():
        ran.append(True)

    definitions = dg.Definitions.merge(dg.Definitions(assets=[gate, report]), *others)
    job = definitions.resolve_implicit_global_asset_job_def()
    result = job.execute_in_process(asset_selection=[gate.key, report.key], raise_on_error=False)
    assert result.success == bool(ran) == bool(result.get_asset_materialization_events())
    return bool(ran), [check.metadata["verdict"].value for check in result.get_asset_check_evaluations()]


def test_a_gate_holds_back_a_users_asset_unless_the_tables_are_trusted(estate):
    def gate(tables, **options):
        return dq_platform.build_table_gate(estate.config, tables, key="gates/sales", **options)

    store(estate.folder / "lake/_dq_platform")
    ours = dq_platform.build_definitions(estate.config, "dq")

    assert run_behind(gate("orders", environment="prod")) == (True, ["Good"])
    assert run_behind(gate(["people", "sales.items"], deps=[["dq", "table_status"]]), ours) == (True, ["Warning"])
    assert run_behind(gate("people", strict=True)) == (False, ["Warning"])
    assert run_behind(gate("orders"), ours) == (False, ["Bad"])
    assert run_behind(gate("no.such")) == (False, ["Unknown"])
    with pytest.raises(UserError, match="at least one table"):
        gate([])


def test_a_gate_signs_in_with_the_projects_resource_and_stays_shut_if_it_cannot_ask(
    estate, canned_workspace, monkeypatch
):
    estate.configure(warehouse=canned_workspace.lake)
    store(canned_workspace.files.root / "main/dq/dq_platform/bookkeeping")
    monkeypatch.delenv("TEST_WORKSPACE_TOKEN")
    theirs = DatabricksClientResource(host=canned_workspace.host, token=TOKEN)

    assert run_behind(dq_platform.build_table_gate(estate.config, "people", key="gate")) == (False, [])
    assert run_behind(dq_platform.build_table_gate(estate.config, "people", key="gate", databricks=theirs))[0]
