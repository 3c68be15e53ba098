import shutil
from decimal import Decimal

from dq_platform.sources.intake import Reread
from dq_platform_tests.integration.live.publishing import SCHEMAS, load, publish_rows, stored, version
from dq_platform_tests.support.clock import moment
from dq_platform_tests.support.system import job, job_run, pipeline, price, usage

RUNS = "raw_job_run_timeline"


def test_a_late_row_arrives_in_the_next_cycle_and_a_very_late_one_in_the_sweep(estate, workspace, connect, ago):
    publish_rows(workspace, job_run("on time", start=ago(1)))
    connect("system_tables")
    load(estate, RUNS)
    publish_rows(workspace, job_run("late", start=ago(20)), job_run("very late", start=ago(100)))

    load(estate, RUNS)
    assert stored(estate, RUNS, "run_id") == ["late", "on time"]
    load(estate, RUNS, sweep=True)
    assert stored(estate, RUNS, "run_id") == ["late", "on time", "very late"]


def test_a_reread_reaches_behind_the_watermark_and_the_history_and_repeats_no_row(estate, workspace, connect, ago):
    publish_rows(workspace, job_run("on time", start=ago(1)))
    connect("system_tables")
    load(estate, RUNS)
    publish_rows(workspace, [job_run(f"{days} days", start=ago(24 * days)) for days in (20, 150, 300)])

    load(estate, RUNS, reread=Reread())
    assert stored(estate, RUNS, "run_id") == ["20 days", "on time"]
    load(estate, RUNS, reread=Reread(moment(ago(24 * 200))))
    assert stored(estate, RUNS, "run_id") == ["150 days", "20 days", "on time"]
    assert load(estate, RUNS)[0].records == 1


def test_a_quiet_cycle_sends_one_statement_and_commits_nothing(estate, workspace, connect, ago):
    publish_rows(workspace, job_run("1", start=ago(1)))
    connect("system_tables")
    load(estate, RUNS)
    before, sent = version(estate, RUNS), len(workspace.statements)

    load(estate, RUNS)

    assert version(estate, RUNS) == before
    assert len(workspace.statements) == sent + 1


def test_history_is_read_in_windows_that_miss_and_repeat_nothing(estate, workspace, connect, ago):
    publish_rows(workspace, [job_run(str(days), start=ago(days * 24)) for days in (1, 90, 140, 300)])
    connect("system_tables", history_days=150)
    workspace.faults.failures += [("to_json", "System Table query returned too much data.")]

    [reading] = load(estate, RUNS)

    assert (reading.status, reading.records, workspace.faults.failures) == ("Up", 3, [])
    assert stored(estate, RUNS, "run_id") == ["1", "140", "90"]


def test_a_definition_loads_however_old_it_is_and_so_does_its_deletion(estate, workspace, connect, ago):
    long_ago = ago(24 * 2000)
    publish_rows(workspace, job("nightly", changed=long_ago))
    connect("system_tables")
    load(estate, "raw_jobs")
    publish_rows(workspace, job("nightly", changed=long_ago, deleted=ago(1)))

    load(estate, "raw_jobs")

    assert set(stored(estate, "raw_jobs", "delete_time")) == {None, moment(ago(1))}


def test_a_correction_of_old_usage_arrives_with_all_its_digits(estate, workspace, connect, ago):
    def billed(kind, quantity, hours):
        row = usage("r1", quantity, kind=kind, start=ago(480), job_run_id="1")
        return row | {"ingestion_date": moment(ago(hours)).date()}

    publish_rows(workspace, billed("ORIGINAL", "123456789.1234567890123", 470))
    connect("system_tables")
    load(estate, "raw_usage")
    publish_rows(workspace, billed("RETRACTION", "-123456789.1234567890123", 23))

    load(estate, "raw_usage")

    quantity = Decimal("123456789.1234567890123")
    assert set(stored(estate, "raw_usage", "usage_quantity")) == {quantity, -quantity}


def test_newer_columns_may_be_absent_and_times_keep_their_microseconds(estate, workspace, connect, ago):
    ended = moment(ago(1)).replace(microsecond=123456)
    older = SCHEMAS["job_run_timeline"].rpartition("source_task_run_id")[0].strip(", \n")
    row = job_run("1", start=ago(2)) | {"period_end_time": ended.isoformat()}
    workspace.add_rows("system.lakeflow.job_run_timeline", [row], older)
    connect("system_tables")

    load(estate, RUNS)

    assert stored(estate, RUNS, "period_end_time, source_task_run_id") == [(ended, None)]


def test_a_pipelines_settings_say_whether_it_is_continuous(estate, workspace, connect):
    schema = SCHEMAS["pipelines"]
    rows = [pipeline("stream") | {"settings": {"continuous": True}}, pipeline("unknown")]
    workspace.add_rows("system.lakeflow.pipelines", rows, schema)
    connect("system_tables")

    load(estate, "raw_pipelines")

    assert stored(estate, "raw_pipelines", "pipeline_name, is_continuous") == [("stream", True), ("unknown", None)]


def test_billing_may_be_forbidden_or_missing_but_runs_may_not(estate, workspace, connect, ago):
    publish_rows(workspace, job("nightly"), price(0.5))
    workspace.forbid("system.billing")
    connect("system_tables")
    tables = ["raw_list_prices", "raw_pipelines", RUNS, "raw_jobs"]

    assert [(reading.status, reading.message) for reading in load(estate, *tables)] == [
        ("Absent", "system.billing.list_prices is forbidden."),
        ("Absent", "system.lakeflow.pipelines does not exist."),
        ("Down", "system.lakeflow.job_run_timeline does not exist."),
        ("Up", None),
    ]
    workspace.allow("system.billing")
    load(estate, "raw_list_prices")
    assert stored(estate, "raw_list_prices", "unit_price") == [Decimal("0.5")]


def test_a_failed_statement_is_not_quoted_and_leaves_the_watermark_where_it_was(estate, workspace, connect, ago):
    publish_rows(workspace, job_run("1", start=ago(300)), job_run("2", start=ago(200)))
    connect("system_tables")
    workspace.faults.failures += [("to_json", "[INTERNAL_ERROR] on the value 'confidential'")]

    [reading] = load(estate, RUNS)
    assert (reading.status, reading.message) == (
        "Down",
        "system.lakeflow.job_run_timeline cannot be read: INTERNAL_ERROR.",
    )
    load(estate, RUNS)
    assert stored(estate, RUNS, "run_id") == ["1", "2"]


def test_an_unreadable_row_is_rejected_once(estate, workspace, connect, ago):
    timeless = job_run("2", start=ago(1)) | {"period_end_time": None}
    publish_rows(workspace, job_run("1", start=ago(1)), job_run(None, start=ago(2), end=ago(2)), timeless)
    connect("system_tables")

    assert [load(estate, RUNS)[0].rejected for _ in range(2)] == [2, 0]
    assert stored(estate, RUNS, "run_id") == ["1"]
    assert stored(estate, "raw_rejected_records", "position, reason") == [
        (0, "its period is missing or not in ISO 8601"),
        (moment(ago(2)).timestamp() * 10**6, "it lacks an id of its workspace or run"),
    ]


def test_another_label_or_a_deleted_table_reads_all_again(estate, workspace, connect, ago):
    publish_rows(workspace, job("nightly", changed=ago(500), use_case="sales", domain="retail"))
    connect("system_tables")
    load(estate, "raw_jobs")

    estate.configure(labels={"use_case": {"key": "domain"}})
    load(estate, "raw_jobs")
    assert stored(estate, "raw_jobs", "use_case") == ["retail", "sales"]
    shutil.rmtree(estate.folder / "lake" / "raw_jobs")
    load(estate, "raw_jobs")
    assert stored(estate, "raw_jobs", "use_case") == ["retail"]
