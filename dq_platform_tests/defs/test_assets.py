import warnings
from datetime import UTC, datetime

import dagster as dg
import pytest

from dq_platform.cycle.builder import Builder
from dq_platform.defs import build_definitions
from dq_platform.defs.assets import STEP
from dq_platform.errors import WarehouseError
from dq_platform_tests.support import adf


@pytest.fixture
def definitions(estate):
    return build_definitions(estate.config)


def run(definitions, job="refresh_all", assets=None):
    selection = assets and [dg.AssetKey(name) for name in assets]
    return definitions.resolve_job_def(job).execute_in_process(asset_selection=selection, raise_on_error=False)


def materialized(result):
    return {e.asset_key.path[-1]: e.materialization.metadata for e in result.get_asset_materialization_events()}


def test_definitions_load_without_a_warning_and_without_touching_the_lake(estate):
    with warnings.catch_warnings(action="error"):
        dg.Definitions.validate_loadable(build_definitions(estate.config))

    assert not (estate.folder / "lake").exists()


def test_an_asset_shows_its_true_inputs_its_sql_its_columns_and_a_freshness_policy(definitions):
    [spec] = [spec for spec in definitions.resolve_all_asset_specs() if spec.key.path == ["adf_pipeline_runs"]]

    assert {dep.asset_key.path[0] for dep in spec.deps} == {"raw_adf_events", "adf_activity_runs"}
    assert "FROM raw_adf_events" in spec.description
    assert "rerun_group_id" in [column.name for column in spec.metadata["dagster/column_schema"].columns]
    assert spec.freshness_policy


def test_a_subset_builds_only_itself_and_reports_rows_and_a_preview(estate, definitions):
    subset = ["raw_adf_events", "adf_trigger_runs"]
    estate.add(adf.trigger("t1"))
    run(definitions, assets=subset)
    estate.add(adf.trigger("t2"))

    reported = materialized(run(definitions, assets=subset))

    assert list(reported) == subset
    assert [reported["adf_trigger_runs"][name].value for name in ("dagster/row_count", "rows_added")] == [2, 1]
    assert "t2" in reported["adf_trigger_runs"]["preview"].value
    assert not (estate.folder / "lake/etl_audit").exists()


def test_a_cycle_reports_the_tables_with_news_and_all_of_them_if_one_fails(estate, definitions):
    estate.add(adf.pipeline("r1"))
    estate.refresh()
    estate.add(adf.trigger("t1"))
    watched = {"adf_trigger_runs", "dq_test_history", "dq_notifications"}

    assert watched - materialized(run(definitions, "cycle")).keys() == {"dq_test_history"}

    estate.append("mine/typo.sql", "SELECT nope")
    estate.configure(custom_sql="mine")
    assert watched <= materialized(run(build_definitions(estate.config), "cycle")).keys()


def test_plumbing_is_no_asset_and_the_graph_reaches_through_it(definitions):
    graph = definitions.resolve_asset_graph()
    upstream = dg.AssetSelection.assets("dq_alerts").upstream().resolve(graph)

    assert not any(graph.has(dg.AssetKey(name)) for name in ("run_links", "kind_findings", "run_failed"))
    assert {"etl_audit", "dq_expectation_result", "source_health"} <= {key.path[0] for key in upstream}


def test_a_source_that_is_down_fails_its_check_and_nothing_else(estate, definitions):
    (estate.folder / "events").rmdir()

    result = run(definitions)

    assert result.success
    assert [check.asset_key.path for check in result.get_asset_check_evaluations() if not check.passed] == [
        ["raw_pipeline_events"]
    ]


def test_a_table_that_cannot_be_built_stops_only_those_that_read_it(definitions, monkeypatch):
    build = Builder.build

    def failing(builder, table, **options):
        if table.name == "run_links":
            raise WarehouseError("no")
        build(builder, table, **options)

    monkeypatch.setattr(Builder, "build", failing)

    result = run(definitions)

    assert not result.success
    assert {"dq_test_history", "etl_audit"} & materialized(result).keys() == {"dq_test_history"}


def test_the_rebuild_and_upkeep_jobs_read_no_source_and_keep_the_rows(estate, definitions):
    estate.add(adf.pipeline("r1"))
    estate.refresh()
    before = estate.snapshot()
    estate.add(adf.pipeline("r2"))

    assert run(definitions, "rebuild").success
    assert run(definitions, "upkeep").success
    assert estate.snapshot() == before


def test_the_cycle_is_scheduled_and_leaves_billing_to_the_daily_run(definitions):
    schedule = definitions.resolve_schedule_def("frequent_cycle")
    with dg.instance_for_test() as instance:
        tick = schedule.evaluate_tick(dg.build_schedule_context(instance, datetime.now(UTC)))

    assert (schedule.cron_schedule, len(tick.run_requests)) == ("*/15 * * * *", 1)
    assert {"raw_usage", "raw_jobs"} & materialized(run(definitions, "cycle")).keys() == {"raw_jobs"}


def test_a_source_check_that_is_run_alone_looks_at_the_source(estate, definitions):
    check = dg.AssetCheckKey(dg.AssetKey("raw_adf_events"), "source_is_readable")
    alone = dg.define_asset_job("alone", dg.AssetSelection.checks(check))
    job = dg.Definitions.merge(definitions, dg.Definitions(jobs=[alone])).resolve_job_def("alone")
    estate.refresh("raw_adf_events")
    (estate.folder / "adf").rmdir()

    assert [check.passed for check in job.execute_in_process().get_asset_check_evaluations()] == [False]


def test_merged_definitions_add_nothing_to_the_jobs(definitions):
    @dg.asset(deps=["etl_audit"])
    def send_invoices(): ...

    @dg.asset_check(asset="etl_audit")
    def is_audited(): ...

    merged = dg.Definitions.merge(definitions, dg.Definitions(assets=[send_invoices], asset_checks=[is_audited]))

    for name in ("cycle", "refresh_all", "rebuild"):
        steps = {node.name for node in merged.resolve_job_def(name).nodes}
        assert STEP in steps
        assert not steps & {send_invoices.op.name, is_audited.op.name}
