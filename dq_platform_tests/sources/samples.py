"""Records, and ways to write and read them, for the tests of file ingestion."""

import json

from dq_platform.sources.files.log_file import LogFile, Position, read_new
from dq_platform_tests.support import adf, lakeflow, system

SECRET = "Zq7PLANTED"
# Brackets in text, a list of objects, a number and a wide character: all that could mislead a cut.
RECORDS = [
    {"category": "PipelineRuns", "n": n, "size": -1.5e30, "text": 'ü𝄞 "}]{"', "list": [{"a": []}, {"b": None}]}
    for n in range(4)
]


def compact(value):
    return json.dumps(value, ensure_ascii=False, separators=(",", ":"))


def lines(records, end="\n"):
    return "".join(compact(record) + end for record in records)


def runs(*run_ids):
    return [adf.pipeline(run_id) for run_id in run_ids]


class Reader:
    """Follows one file as it changes, with no lake."""

    def __init__(self, name="log.json"):
        self.name, self.position, self.texts, self.refused = name, Position(), {}, {}

    def see(self, content):
        file = LogFile(self.name, len(content), str(hash(content)), lambda start, size: content[start : start + size])
        for piece in read_new(file, self.position, lambda: ["category", "n"]):
            found = dict(zip(piece.records.positions.tolist(), piece.records.texts.to_pylist(), strict=True))
            assert piece.is_reread or found.keys().isdisjoint(self.texts), "a record was handed over twice"
            self.texts |= found
            self.refused |= dict(piece.records.refused)
            self.position = piece.position or self.position
        return self

    @property
    def records(self):
        return [json.loads(text) for text in self.texts.values()]


def load(estate, table="raw_adf_events"):
    [reading] = estate.refresh(table)[table]
    return reading


def stored(estate, columns="run_id", table="raw_adf_events"):
    """What is in the table, without loading again."""
    with estate.warehouse() as warehouse:
        rows = warehouse.rows(f"SELECT {columns} FROM {table} ORDER BY ALL")
    return [tuple(row.values()) if "," in columns else row[columns] for row in rows]


def rejections(estate):
    return stored(estate, "file, position, reason", "raw_rejected_records")


def absurd_records(at=0):
    """For each raw table that has limits, records that break one each."""

    def data_flow(*sinks):
        metrics = {f"sink{index}": sink for index, sink in enumerate(sinks)}
        return adf.activity("a", "x", kind="ExecuteDataFlow", output={"runStatus": {"metrics": metrics}})

    never, huge = "9999-12-31T23:59:59Z", 2**63 - 1
    copied = ["rowsRead", "rowsCopied", "rowsSkipped", "dataRead", "dataWritten", "filesWritten", "filesSkipped"]
    events = lakeflow.Update("x", at=at).batch({"a": (1, 1), "b": (huge, 1)}).batch({"a": (1, -1)})
    events.batch({"a": (10**30, 1)}).batch(output=huge).batch(dropped=-1)
    events.batch(num_upserted_rows=2**64).batch(num_deleted_rows=-huge)
    return {
        "raw_adf_events": [
            *(adf.pipeline("x") | {field: never} for field in ("time", "start", "end")),
            adf.pipeline("x", SystemParameters={"ExecutionStart": never}),
            *(adf.activity("a", "x", output={key: count}) for key in copied for count in (-1, huge, 10**30)),
            adf.activity("a", "x", retry=-1),
            data_flow({"rowsWritten": huge}, {"rowsWritten": 1}),
            data_flow({"rowsWritten": 5}, {"rowsWritten": -1}),
            data_flow({"sources": {"a": {"rowsRead": huge}}}),
        ],
        "raw_pipeline_events": [events[0] | {"timestamp": never}, *events[1:]],
        "raw_jobs": [system.job("x") | {field: never} for field in ("change_time", "delete_time")],
        "raw_pipelines": [system.pipeline("x") | {field: never} for field in ("change_time", "delete_time")],
        "raw_job_run_timeline": [system.job_run("1") | {"period_end_time": never}],
        "raw_job_task_run_timeline": [system.task_run("2", "1") | {"period_start_time": never}],
        "raw_pipeline_update_timeline": [system.update("x") | {"period_end_time": never}],
        "raw_usage": [system.usage("x", 1, job_run_id="1") | {"usage_start_time": never}],
    }
