import os
from datetime import UTC, datetime
from functools import cache

import pyarrow as pa
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from dq_platform.catalog import load_catalog
from dq_platform.catalog.table import Table
from dq_platform.settings import Settings
from dq_platform.settings.parameters import sql_parameters
from dq_platform.sources.parser import Parser
from dq_platform_tests.sources.samples import SECRET, compact, lines, load, rejections, runs, stored
from dq_platform_tests.support import adf, lakeflow, system

[RUN], EVENT = runs("r"), lakeflow.Update().batch({"positive": (9, 1)})[-1]


@cache
def parser_of(table):
    return Parser(load_catalog()[table], sql_parameters(Settings.model_construct()), datetime.now(UTC))


def parse(table, records):
    numbers = list(range(len(records)))
    texts = [record if isinstance(record, str) else compact(record) for record in records]
    rows, rejected = parser_of(table).parse(pa.table({"file": numbers, "position": numbers, "record": texts}))
    return rows, {row["position"]: row["problem"] for row in rejected.to_pylist()}


@pytest.mark.parametrize(
    ("table", "record", "reason"),
    [
        ("raw_adf_events", RUN | {"time": "infinity"}, "it has an impossible time"),
        ("raw_adf_events", RUN | {"time": "02/11/26"}, "its logged_at is not in ISO 8601"),
        ("raw_adf_events", RUN | {"start": "01/11/26 09:00"}, "its start or end is not in ISO 8601"),
        ("raw_adf_events", RUN | {"end": "02.11.2026"}, "its start or end is not in ISO 8601"),
        ("raw_adf_events", RUN | {"status": None}, "it has an end and no status"),
        ("raw_adf_events", RUN | {"runId": ""}, "it has no run id"),
        ("raw_adf_events", RUN | {"category": ""}, "not an ADF log record: it has no category"),
        ("raw_pipeline_events", EVENT | {"details": None}, "its details are missing"),
        ("raw_pipeline_events", EVENT | {"origin": "{p1, null}", "pipeline_id": "p1"}, "its origin is not JSON"),
        ("raw_pipeline_events", {"event_type": "click"}, "it has no id"),
        ("raw_jobs", system.job("a") | {"delete_time": "yesterday"}, "its delete_time is not in ISO 8601"),
        ("raw_jobs", system.job("a") | {"tags": "{use_case -> sales}"}, "its tags are not JSON"),
        ("raw_pipeline_update_timeline", system.update("u") | {"trigger_details": "{{9, 2}}"}, "its trigger_details"),
        ("raw_list_prices", system.price(1) | {"price_end_time": "soon"}, "its price_end_time is not in ISO 8601"),
        ("raw_usage", system.usage("r", "1,5", job_run_id="1"), "its usage_quantity is not a number"),
        ("raw_usage", system.usage("r", 1) | {"usage_metadata": None}, "it has no usage_metadata"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_value_that_cannot_be_read_rejects_its_record_and_does_not_become_null(table, record, reason):
    rows, rejected = parse(table, [record])

    assert (rows.num_rows, rejected[0][: len(reason)]) == (0, reason)


def test_a_record_that_makes_the_engine_fail_is_rejected_alone():
    sql = """SELECT file, position, CAST(NULL AS STRING) AS problem, record AS run_id,
        CAST(record AS INT) AS retry_count FROM records"""
    records = pa.table({"file": [0, 0, 0], "position": [1, 2, 3], "record": ["1", str(2**40), "3"]})

    rows, rejected = Parser(Table("raw_numbers", "sources", sql), {}, datetime.now(UTC)).parse(records)

    assert rows["retry_count"].to_pylist() == [1, 3]
    assert rejected.to_pylist() == [{"file": 0, "position": 2, "problem": "a value in it is out of range"}]


def test_a_json_line_may_be_nested_to_any_depth():
    deep = compact(RUN).replace('"Annotations"', f'"Output":{"[" * 10**6}{"]" * 10**6},"Annotations"')

    assert parse("raw_adf_events", [deep])[0].num_rows == 1


def test_debug_runs_and_other_categories_are_left_out_and_are_no_faults():
    others = [RUN | {"category": "SandboxPipelineRuns"}, RUN | {"category": "AirflowTaskLogs"}, {"metricName": "Runs"}]
    rows, rejected = parse("raw_adf_events", others)

    assert (rows.num_rows, rejected) == (0, {})


def test_records_of_an_unknown_category_are_counted_and_named_while_their_file_has_them(estate):
    def note():
        reading = load(estate)
        assert (reading.status, rejections(estate)) == ("Up", [])
        return reading.message and reading.message.partition("left out: ")[2]

    estate.add(RUN, RUN | {"category": "PipelineRun"}, RUN | {"category": "SSISPackageEventMessages"})
    estate.append("adf/vault.json", lines([{"category": "AuditEvent"}] * 2))
    assert note() == note() == "AuditEvent (2), PipelineRun (1)."

    estate.add([RUN | {"category": "PipelineRun"}] * 2, RUN | {"category": f"pwd={SECRET}"})
    os.utime(estate.folder / "adf/vault.json", (0, 0))
    assert note() == "PipelineRun (3), AuditEvent (2), others (1)."
    assert "PipelineRun (3)" in stored(estate, "message", "source_health")[0]

    (estate.folder / "adf/vault.json").unlink()
    (estate.folder / "adf/PT1H.json").write_text(lines([RUN]))
    assert note() is None


def test_an_export_of_azurediagnostics_names_the_setting_to_change(estate):
    row = {
        "TimeGenerated": RUN["time"],
        "ResourceId": "x",
        "Category": "PipelineRuns",
        "status_s": "Failed",
        "runId_g": "r",
    }
    estate.append("adf/export.csv", f"{','.join(row)}\n{','.join(row.values())}\n")
    reading = load(estate)

    assert (reading.status, "to Resource specific" in reading.message) == ("Down", True)


SAMPLES = {
    "raw_adf_events": [RUN, adf.copy("a", "r", 7, "Failed", error="x"), adf.notebook("a", "r", "5"), adf.trigger("t")],
    "raw_pipeline_events": lakeflow.Update().define({"a": "FAIL"}).batch({"a": (1, 2)}).fail(lakeflow.violation("a")),
    "raw_jobs": [system.job("a", use_case="sales")],
    "raw_pipelines": [system.pipeline("a")],
    "raw_job_run_timeline": [system.job_run("1")],
    "raw_job_task_run_timeline": [system.task_run("2", "1")],
    "raw_pipeline_update_timeline": [system.update("u", task="2")],
    "raw_usage": [system.usage("r", 1, job_run_id="1")],
    "raw_list_prices": [system.price(1)],
}
# These say whether a record is wanted, so another value may rightly leave it out.
SELECTORS = {"category", "event_type", "update_id", "origin", "usage_metadata"}
ODD_VALUES = st.recursive(
    st.sampled_from([None, True, "", "infinity", "0000-01-01", "300000-01-01", "{", "\0", 2**63, -(10**40), 1e308])
    | st.text(max_size=5),
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(st.sampled_from(["name", "default"]), inner),
    max_leaves=3,
)


def with_each_field_as(value, record):
    for key in record.keys() - SELECTORS:
        yield record | {key: value}
        if isinstance(record[key], dict):
            yield from (record | {key: changed} for changed in with_each_field_as(value, record[key]))


@pytest.mark.parametrize("table", SAMPLES)
@settings(max_examples=4, deadline=None, derandomize=True)
@given(values=st.lists(ODD_VALUES, min_size=8, max_size=12))
def test_a_record_with_any_value_in_any_field_becomes_a_row_or_a_rejection(table, values):
    records = [
        changed for value in values for record in SAMPLES[table] for changed in with_each_field_as(value, record)
    ]
    rows, rejected = parse(table, records)

    assert len(rows.to_pylist()) + len(rejected) == len(records)


def test_a_secret_reaches_neither_the_lake_nor_a_message_wherever_its_record_is_cut(estate):
    held = {"Input": {"token": SECRET}, "Parameters": {"key": SECRET}, "UserProperties": {"key": SECRET}}
    record = compact(adf.activity("a", "r", "Failed", output={"row": SECRET}, error=f"pwd={SECRET}", **held))
    damaged = [record[:at] + record[at + gap :] for at in range(len(record)) for gap in (1, len(record))]
    estate.append("adf/lines.json", "\n".join([record, *damaged[1::2], ""]))
    estate.append("adf/array.json", f"[{','.join([record, *damaged[1::2]])}]")
    estate.append("adf/gaps.json", "\n".join(text for text in damaged[::2] if "pwd=" in text))
    failed = lakeflow.Update(config={"configuration": {"key": SECRET}}).fail(lakeflow.violation("a", row=SECRET))
    estate.append("events/log.json", lines(failed))

    readings = [load(estate), load(estate, "raw_pipeline_events")]
    tables = ["raw_adf_events", "raw_pipeline_events", "raw_rejected_records", "source_health"]
    documents = [path.read_text() for path in (estate.folder / "lake").rglob("*.json")]

    assert len(rejections(estate)) > len(record)
    assert SECRET not in repr([readings, documents, [stored(estate, "*, 1", table) for table in tables]])
