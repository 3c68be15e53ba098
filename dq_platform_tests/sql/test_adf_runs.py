import json

from dq_platform_tests.sql.records import as_log_analytics
from dq_platform_tests.support import adf
from dq_platform_tests.support.clock import moment, stamp


def test_a_final_status_beats_a_later_open_one(estate):
    estate.add(adf.pipeline("r1", "Succeeded", end=10), adf.pipeline("r1", "InProgress", logged=11))

    assert estate.values("adf_pipeline_runs", "status ended_at") == [("Succeeded", moment(10))]


def test_statuses_share_one_vocabulary_and_open_runs_have_no_end(estate):
    words = ["Queued", "InProgress", "Cancelling", "Cancelled", "TimedOut", "Pondering"]
    estate.add([adf.pipeline(f"r{index}", word) for index, word in enumerate(words)])

    assert estate.values("adf_pipeline_runs", "source_status status ended_at") == [
        ("Queued", "Queued", None),
        ("InProgress", "Running", None),
        ("Cancelling", "Running", None),
        ("Cancelled", "Cancelled", moment(10)),
        ("TimedOut", "Failed", moment(10)),
        ("Pondering", "Unknown", moment(10)),
    ]


def test_a_record_without_a_status_takes_it_from_its_operation(estate):
    ended = adf.activity("a1", "r1") | {"status": None, "operationName": "Load - all - Failed"}
    begun = adf.activity("a2", "r1", "InProgress") | {"status": None, "operationName": "Load -"}
    estate.add(ended, begun)

    assert estate.values("adf_activity_runs", "status") == ["Failed", "Running"]


def test_a_run_counts_its_succeeded_attempts_and_a_failed_attempt_keeps_its_own(estate):
    estate.add(
        adf.pipeline("r1"),
        adf.copy("a1", "r1", 40, "Failed"),
        adf.copy("a1", "r1", 100, retry=1),
        adf.copy("a2", "r1", 5_000_000_000),
        adf.activity("a3", "r1", kind="Lookup", output={"rowsRead": 7}),
    )

    assert estate.values("adf_pipeline_runs", "rows_copied") == [5_000_000_100]
    assert estate.values("adf_activity_runs", "rows_read") == [40, 100, 5_000_000_000, None]


def test_rows_are_unknown_where_no_activity_reports_any(estate):
    outputs = [{"filesWritten": 2}, {"SecureOutput": "****"}, '{"rowsRead": 12, "rowsCo', None]
    estate.add(adf.pipeline("r1"), [adf.activity(f"a{i}", "r1", output=output) for i, output in enumerate(outputs)])

    assert estate.values("adf_pipeline_runs", "rows_read rows_copied") == [(None, None)]


def test_a_data_flow_sums_its_sinks_and_counts_a_shared_source_once(estate):
    def flow(activity_id, sinks):
        return adf.activity(activity_id, "r1", kind="ExecuteDataFlow", output={"runStatus": {"metrics": sinks}})

    crm, erp = {"crm": {"rowsRead": 10}}, {"erp": {"rowsRead": 5}}
    estate.add(
        flow("a1", {"good": {"rowsWritten": 12, "sources": crm | erp}, "bad": {"rowsWritten": 3, "sources": crm}}),
        flow("a2", {"empty": {"rowsWritten": 0, "sources": {}}}),
        flow("a3", {}),
    )

    assert estate.values("adf_activity_runs", "rows_read rows_copied") == [(15, 15), (None, 0), (None, None)]


def test_an_activity_without_its_pipeline_keeps_its_row_and_invents_no_run(estate):
    estate.add(adf.copy("a1", "lost", 1))

    assert estate.values("adf_activity_runs", "pipeline_run_id") == ["lost"]
    assert estate.rows("adf_pipeline_runs") == []


def test_a_log_analytics_row_gives_what_a_blob_record_gives(estate):
    common = {"TimeGenerated": stamp(9), "_ResourceId": adf.RESOURCE.lower() + "North", "Status": "Succeeded"}
    common |= {"Start": stamp(0), "End": stamp(9), "Error": "", "Parameters": ""}
    rows = [
        common | {"Category": "PipelineRuns", "RunId": "r1", "Annotations": '["use_case:sales"]'},
        common
        | {"Category": "ActivityRuns", "PipelineRunId": "r1", "ActivityRunId": "a1", "ActivityType": "Copy"}
        | {"Output": json.dumps({"rowsCopied": 8})},
    ]
    estate.append("adf/PT05M.json", "\n".join(map(json.dumps, rows)))

    assert estate.values("adf_pipeline_runs", "factory use_case rows_copied rerun_group_id") == [
        ("north", "sales", 8, None)
    ]


def test_debug_runs_and_other_categories_are_left_out_without_being_rejected(estate):
    estate.add(adf.pipeline("r1") | {"category": "SandboxPipelineRuns"}, {"category": "SSISPackageEventMessages"})

    assert estate.rows("adf_pipeline_runs") == []
    assert estate.rows("rejected_records") == []


def test_a_category_is_known_in_any_letter_case(estate):
    estate.add(adf.pipeline("r1") | {"category": "pipelineruns"}, adf.pipeline("r2") | {"category": "PIPELINERUNS "})

    assert estate.values("adf_pipeline_runs", "run_id") == ["r1", "r2"]


def test_debug_runs_can_be_switched_on_afterwards(estate):
    estate.add(adf.pipeline("r1") | {"category": "SandboxPipelineRuns"})
    estate.refresh("adf_pipeline_runs")

    estate.configure(include_debug_runs=True)

    assert estate.values("adf_pipeline_runs", "run_id") == ["r1"]


def test_a_late_running_record_does_not_reopen_a_trigger_firing(estate):
    estate.add(adf.trigger("t1", "Succeeded", logged=1), adf.trigger("t1", "Running", logged=2))

    assert estate.values("adf_trigger_runs", "trigger_name status") == [("nightly", "Succeeded")]


def test_labels_come_from_annotations_in_either_form(estate):
    estate.add(adf.pipeline("r1", Annotations=["my_use_case:no", " Use_Case = sales ", "table_name:a:b"]))

    assert estate.values("adf_pipeline_runs", "use_case table_name") == [("sales", "a:b")]


def test_settings_can_name_a_position_a_parameter_or_a_user_property(estate):
    estate.add(
        adf.pipeline("r1", Annotations=["x", "hr"], Parameters={"Table": "staff", "key": "secret"}),
        adf.pipeline("r2", Annotations=["x"]),
        adf.activity("a1", "r2", UserProperties={"Target": "pay"}),
    )
    estate.refresh("adf_pipeline_runs")

    table_name = {"parameter": "table", "user_property": "Target"}
    estate.configure(labels={"use_case": {"annotation_position": 2}, "table_name": table_name})

    assert estate.values("adf_pipeline_runs", "use_case table_name") == [("hr", "staff"), (None, "pay")]


def test_an_attempt_in_both_log_formats_is_one_attempt(estate):
    def attempts(activity_id):
        failed = adf.copy(activity_id, "r1", 40, "Failed", start=1.005, end=2)
        return failed, adf.copy(activity_id, "r1", 100, retry=1, start=3.005, end=4)

    (failed, retried), (lost, second), (first, late) = attempts("a1"), attempts("a2"), attempts("a3")
    estate.add(adf.pipeline("r1"), failed, retried, second, first)
    estate.add(list(map(as_log_analytics, [failed, retried, lost, second, first, late])))

    assert estate.values("adf_pipeline_runs", "rows_copied") == [300]
    assert set(estate.values("adf_activity_runs", "activity_run_id retry_count status")) == {
        ("a1", 0, "Failed"),
        ("a1", 1, "Succeeded"),
        ("a2", None, "Failed"),
        ("a2", 1, "Succeeded"),
        ("a3", 0, "Succeeded"),
    }


def test_a_later_record_that_leaves_a_label_out_does_not_blank_it(estate):
    estate.configure(labels={"table_name": {"parameter": "T", "user_property": "T"}})
    caller = {"Id": "t1", "Name": "hourly", "InvokedByType": "TumblingWindowTrigger", "PipelineRunId": "top"}
    labels = {"Annotations": ["use_case:sales"], "Parameters": {"T": "orders"}, "Predecessors": [caller]}
    estate.add(
        adf.pipeline("r1", "InProgress", group="first", **labels),
        adf.pipeline("r1", Parameters={"T": ""}, Predecessors=[{"Name": ""}]) | {"groupId": ""},
        adf.activity("a1", "r1", "InProgress", UserProperties={"T": "items"}),
        adf.activity("a1", "r1", UserProperties={}),
        adf.trigger("t1", "Running") | {"groupId": "t0"},
        adf.trigger("t1", logged=1) | {"triggerName": ""},
    )

    columns = "status use_case table_name rerun_group_id parent_run_id trigger_name trigger_type trigger_run_id"
    assert estate.values("adf_pipeline_runs", columns) == [
        ("Succeeded", "sales", "orders", "first", "top", "hourly", "TumblingWindowTrigger", "t1")
    ]
    assert estate.values("adf_activity_runs", "status table_name") == [("Succeeded", "items")]
    assert estate.values("adf_trigger_runs", "trigger_name rerun_group_id") == [("nightly", "t0")]

    estate.configure(labels={"table_name": {"parameter": "Other"}})
    assert estate.values("adf_pipeline_runs", "table_name") == [None]


def test_what_a_rerun_only_replays_moved_no_rows_and_started_no_run(estate):
    output = {"rowsCopied": 9, "rowsSkipped": 1}
    replayed = [adf.activity("a1", "r2", output=output), adf.notebook("a2", "r2", "7")]
    estate.add(adf.pipeline("r2", group="r1"), [record | {"recoveryStatus": "Skip"} for record in replayed])
    estate.add([as_log_analytics(record) | {"TimeGenerated": stamp(7)} for record in replayed])
    estate.add(adf.copy("a3", "r2", 5) | {"recoveryStatus": "Run"})

    assert estate.values("adf_pipeline_runs", "rows_copied") == [5]
    assert estate.values("adf_activity_runs", "rows_skipped child_run_id", "is_replayed") == [(None, None)] * 2
