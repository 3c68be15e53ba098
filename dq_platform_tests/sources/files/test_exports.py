import csv
import gzip
import io
import json
from datetime import datetime
from decimal import Decimal

import duckdb
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from dq_platform_tests.sources.samples import SECRET, compact, lines, load, rejections, stored
from dq_platform_tests.support import adf, lakeflow, system
from dq_platform_tests.support.clock import moment

# Quotes, a backslash and a line end, in a field that is stored as it is.
FLOW = 'a "C:\\new",\nline 2\\'
EVENTS = lakeflow.Update().define({"größe": "DROP"}).batch({"größe": (9, 1)}).fail('No "C:\\new",\nat line 2\\', FLOW)
TIMELINE = "workspace_id,run_id,period_start_time,period_end_time,run_name\n"
PERIOD = "2026-11-02 00:00:00,2026-11-02 00:05:00"


def cells(rows, null=""):
    def cell(value):
        return null if value is None else compact(value) if isinstance(value, dict | list) else str(value)

    return [list(rows[0]), *([cell(value) for value in row.values()] for row in rows)]


def excel_csv(rows, null="", **dialect):
    text = io.StringIO()
    csv.writer(text, **dialect).writerows(cells(rows, null))
    return text.getvalue()


def spark_csv(rows):
    def quoted(cell):
        return '"' + cell.replace("\\", "\\\\").replace('"', '\\"') + '"' if set(cell) & set(',"\n') else cell

    return "".join(",".join(map(quoted, row)) + "\n" for row in cells(rows))


def parquet(table, **options):
    target = io.BytesIO()
    pq.write_table(table, target, **options)
    return target.getvalue()


def as_system_table(event):
    renamed = {"id": "pipeline_event_id", "timestamp": "event_time"}
    return {"workspace_id": "1", "pipeline_id": "p1"} | {renamed.get(key, key): value for key, value in event.items()}


def with_variant_details(events, scratch):
    rows = pa.Table.from_pylist(events)
    duckdb.from_arrow(rows).select("* REPLACE (details::JSON::VARIANT AS details)").to_parquet(str(scratch))
    return scratch.read_bytes()


def test_every_export_of_an_event_log_gives_the_same_rows(estate):
    as_objects = [event | {"details": json.loads(event["details"])} for event in EVENTS]
    titled = [{key.replace("_", " ").title(): value for key, value in event.items()} for event in EVENTS]
    timed = [event | {"timestamp": datetime.fromisoformat(event["timestamp"])} for event in EVENTS]
    exports = {
        "lines.jsonl": lines(EVENTS),
        "array.json": json.dumps(EVENTS, indent=2),
        "page.json": compact({"events": as_objects, "next_page_token": "n"}),
        "powershell.json": lines(EVENTS, "\r\n").encode("utf-16"),
        "system.json": lines(map(as_system_table, as_objects)),
        "notebook.csv": excel_csv(EVENTS, null="null"),
        "spark.csv": spark_csv(EVENTS),
        "spark.csv.gz": gzip.compress(spark_csv(EVENTS).encode()),
        "german.csv": ("sep=;\r\nEvents\r\n\r\n" + excel_csv(titled, delimiter=";") + ";;;\r\n").encode("cp1252"),
        "unicode.tsv": excel_csv(EVENTS, delimiter="\t").encode("utf-16"),
        "int96.parquet": parquet(pa.Table.from_pylist(timed), use_deprecated_int96_timestamps=True),
        "variant.parquet": with_variant_details(list(map(as_system_table, EVENTS)), estate.folder / "scratch"),
    }
    for name, content in exports.items():
        estate.append(f"events/{name}", content)
    estate.append("events/last-page.json", "{}")

    reading = load(estate, "raw_pipeline_events")
    rows = list(map(repr, stored(estate, "*, 1", "raw_pipeline_events")))

    assert (reading.message, reading.rejected) == (None, 0)
    assert [rows.count(row) for row in set(rows)] == [len(exports)] * len(EVENTS)
    assert FLOW in stored(estate, "flow_name", "raw_pipeline_events")


def test_json_inside_json_does_not_make_doubled_quotes_look_like_spark_s(estate):
    estate.append("system/jobs.csv", excel_csv([system.job("a\\b", use_case="sales", note='{"a":1}')]))
    load(estate, "raw_jobs")

    assert stored(estate, "job_name, use_case", "raw_jobs") == [("a\\b", "sales")]


def test_a_csv_with_semicolons_may_have_decimal_commas(estate):
    estate.append("system/usage.csv", excel_csv([system.usage("r", "1,25", job_run_id="5")], delimiter=";"))
    load(estate, "raw_usage")

    assert stored(estate, "usage_quantity", "raw_usage") == [Decimal("1.25")]


def test_log_analytics_exports_give_what_the_diagnostic_record_gives(estate):
    row = {
        "TimeGenerated": "2026-11-02T00:06:00Z",
        "Category": "ActivityRuns",
        "_ResourceId": (adf.RESOURCE + "north").lower(),
        "ResourceId": "",
        "Status": "Succeeded",
        "Start": "2026-11-02T00:01:00Z",
        "End": "2026-11-02T00:06:00Z",
        "PipelineRunId": "r1",
        "ActivityRunId": "a1",
        "ActivityType": "Copy",
        "Output": '{\r\n  "rowsRead": 7,\r\n  "rowsCopied": 7\r\n}',
    }
    times = {"TimeGenerated": "12:06:00.000 AM", "Start": "12:01:00.000 AM", "End": "12:06:00 AM"}
    portal = {f"{name} [UTC]": f"2026/11/2, {time}" for name, time in times.items()}
    portal |= {name: value for name, value in row.items() if name not in times}
    estate.add(adf.copy("a1", "r1", 7))
    estate.append("adf/am-adfactivityrun/PT05M.json", lines([row]))
    estate.append("adf/query_data.csv", "\ufeff" + excel_csv([portal]))
    estate.append("adf/lower.csv", excel_csv([{name.lower(): value for name, value in row.items()}]))
    load(estate)

    columns = "factory, activity_run_id, logged_at, started_at, ended_at, rows_copied"
    assert stored(estate, columns) == [("north", "a1", moment(6), moment(1), moment(6), 7)] * 4


def test_parquet_keeps_maps_structs_decimals_and_long_ids(estate):
    exact, workspace = pa.decimal128(38, 18), 2**53 + 1
    job = {"WORKSPACE_ID": [workspace], "job_id": [9], "t": [1], "change_time": [moment(0)]}
    tags = pa.array([[("use_case", "sales")]], pa.map_(pa.string(), pa.string()))
    usage = pa.Table.from_pylist([system.usage("r", 0, job_run_id="5")]).drop_columns("usage_quantity")
    quantity = pa.array([Decimal("123456789.1234567890123")], exact)
    price = pa.Table.from_pylist([system.price(0)]).drop_columns("pricing")
    pricing = pa.array([{"default": Decimal("0.000000150")}], pa.struct({"default": exact}))
    estate.append("system/jobs/part-0.snappy.parquet", parquet(pa.table(job | {"tags": tags})))
    estate.append("system/usage.parquet", parquet(usage.append_column("usage_quantity", quantity)))
    estate.append("system/list_prices.parquet", parquet(price.append_column("pricing", pricing)))
    estate.refresh("raw_jobs", "raw_usage", "raw_list_prices")

    assert stored(estate, "workspace_id, use_case, change_time", "raw_jobs") == [(str(workspace), "sales", moment(0))]
    assert stored(estate, "run_id, usage_quantity", "raw_usage") == [("5", Decimal("123456789.1234567890123"))]
    assert stored(estate, "unit_price", "raw_list_prices") == [Decimal("0.00000015")]


def test_each_bad_csv_row_is_rejected_by_its_row_number_and_half_a_last_row_waits(estate):
    rows = [
        f'1,1,{PERIOD},"two\nlines"',
        "1,2",
        f"1,3,{PERIOD},a,{SECRET}",
        f'1,4,{PERIOD},"a"b',
        "",
        f"1.23457E+15,5,{PERIOD},",
        "1,6,02/11/26 00:00,02/11/26 00:05,",
        "1,7,02.11.2026 00:00,02.11.2026 00:05,",
        f"1,8.0,{PERIOD},null",
        "1,9,2026-11",
    ]
    estate.append("system/job_run_timeline.csv", TIMELINE + "\n".join(rows))

    assert "is unfinished" in load(estate, "raw_job_run_timeline").message
    assert stored(estate, "run_id, run_name", "raw_job_run_timeline") == [("1", "two\nlines"), ("8", None)]
    assert {position: reason for _, position, reason in rejections(estate)} == {
        3: "its cells do not match the header's columns",
        4: "its cells do not match the header's columns",
        5: "its quotes do not pair",
        7: "its workspace_id is written as a decimal number, which loses digits; export ids as text",
        8: "its period_start_time is not in ISO 8601",
        9: "its period is missing or not in ISO 8601",
    }


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("jobs.csv", f"1,9,{SECRET}\n", "has no header row with the table's columns"),
        ("jobs.csv", "job_id,Job ID,name\n", "has two columns for job_id"),
        ("jobs.parquet", parquet(pa.table({"job_id": [SECRET]}))[:-9], "is damaged or not written to its end"),
        ("jobs.parquet", parquet(pa.table({SECRET: [1]})), "has none of the table's columns"),
    ],
    ids=["no header", "a column twice", "half a Parquet file", "other columns"],
)
def test_a_table_that_cannot_be_read_is_an_error_that_names_the_cause(estate, name, content, message):
    estate.append(f"system/{name}", content)
    reading = load(estate, "raw_jobs")

    assert (reading.status, reading.message) == ("Down", f"system/{name} {message}.")
