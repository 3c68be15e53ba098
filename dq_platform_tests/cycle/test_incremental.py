"""However records arrive, the tables come out the same."""

import itertools
import os

import pytest
from hypothesis import HealthCheck, Phase, given, settings
from hypothesis import strategies as st

from dq_platform.engines.embedded import engine as embedded
from dq_platform.engines.embedded import scans
from dq_platform_tests.sql.records import as_log_analytics, pipeline_settings, web_call
from dq_platform_tests.support import adf, system
from dq_platform_tests.support.clock import HOUR
from dq_platform_tests.support.estate import Estate, flattened
from dq_platform_tests.support.lakeflow import Update, rule, violation

GUID = "0a1b2c3d-0000-4000-8000-000000000001"
RULES = {"positive": "ALLOW", "has_id": "FAIL"}
# Each record changes what others mean: it ends a run, links two, renames a job, prices usage or blames a rule.
RECORDS = list(
    flattened(
        [
            [adf.pipeline("top", status, Annotations=["use_case:sales"]) for status in ("InProgress", "Failed")],
            [adf.pipeline("child", status, parent="top") for status in ("Queued", "Succeeded")],
            [adf.copy("a1", "child", 5, "Failed"), adf.copy("a1", "child", 9, retry=1), adf.trigger("t1")],
            [adf.notebook("a2", "child", "70"), adf.activity(GUID, "top", kind="DatabricksNotebook")],
            [system.job_run("7", "FAILED"), system.job_run("7", None, start=9), system.job_run("7", start=12)],
            [system.task_run("70", "7"), system.job_run("8", source_task_run_id="70"), system.task_run("80", "8")],
            [system.job_run("6", job_id="1", run_name=f"ADF_x_{GUID}"), system.job_run("7", workspace="2")],
            [system.job("old"), system.job("new", changed=1, use_case="hr"), system.pipeline("sales")],
            [system.update("u1", "FAILED", task="80"), system.update("u2", request="u1")],
            [system.price(1), system.price(1, end=60), system.price(2, start=60)],
            [system.usage("x", 2, job_run_id="7"), system.usage("y", 3, start=90, dlt_update_id="u2")],
            Update("u1").define(RULES).batch({"positive": (9, 1)}).fail(violation()),
            Update("u2", at=5).define(RULES).batch({"positive": (8, 2), "has_id": (10, 0)}, dropped=1).complete(),
            Update("u3", validate_only=True).define(RULES).end(),
            Update("u4", config={"continuous": True}).batch({"positive": (1, 1)}).batch(at=HOUR),
            Update("u5", pipeline="p2").batch({"positive": (1, 1)}).batch(at=HOUR),
            Update("u6").batch().batch(at=7 * HOUR).complete(),
            Update("u7").status("QUEUED").status("FAILED", error=violation("has_id")).status("STOPPED"),
            [pipeline_settings("p2", continuous=True), system.update("u7", request="u8")],
            [
                system.job_run("5", trigger_type="CONTINUOUS"),
                system.task_run("50", "5"),
                system.update("u8", task="50"),
            ],
            [web_call("a3", "top", {"update_id": "u6"}), web_call("a4", "top", {"run_id": 5}, host="example.net")],
            [system.update("u6", request="r"), system.update("u9", request="r"), system.job_run("5", workspace="2")],
            [adf.pipeline(one, parent=other) for one, other in ("xy", "yz", "zx", "tz")],
            [adf.pipeline("top", factory="south"), as_log_analytics(adf.copy("a1", "child", 9))],
            [adf.pipeline("again", group="top"), adf.notebook("a5", "again", "70") | {"recoveryStatus": "Skip"}],
            system.usage("z", 1, sku="UNPRICED", job_run_id="8"),
        ]
    )
)
numbers = itertools.count()


@pytest.fixture(scope="module")
def at_once(tmp_path_factory):
    estate = Estate(tmp_path_factory.mktemp("at_once"))
    estate.register(rule(threshold="5%"))
    estate.add(RECORDS)
    estate.refresh()
    return estate.snapshot()


@pytest.fixture(params=["small files", "large files"])
def file_sizes(request, monkeypatch):
    if request.param == "large files":
        monkeypatch.setattr(scans, "READ_WHOLE_ROWS", 0)
        monkeypatch.setattr(embedded, "SMALL_FILE_ROWS", 0)


@pytest.mark.usefixtures("file_sizes")
@settings(
    max_examples=20 if "SOAK_KILLS" in os.environ else 1,
    deadline=None,
    phases=[Phase.generate],
    suppress_health_check=[HealthCheck.function_scoped_fixture],
)
@given(st.randoms(use_true_random=True))
def test_order_batching_and_repeats_change_nothing_and_incremental_equals_rebuild(tmp_path, at_once, random):
    piecemeal = Estate(tmp_path / str(next(numbers)))
    piecemeal.register(rule(threshold="5%"))

    arrivals = RECORDS + random.choices(RECORDS, k=10)
    random.shuffle(arrivals)
    cuts = sorted(random.sample(range(len(arrivals)), 3))
    for start, end in zip([0, *cuts], [*cuts, None], strict=True):
        piecemeal.add(arrivals[start:end])
        piecemeal.refresh()

    assert piecemeal.snapshot() == at_once
    piecemeal.refresh(rebuild=True)
    assert piecemeal.snapshot() == at_once
