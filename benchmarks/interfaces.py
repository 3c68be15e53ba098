"""The other ways in: the command's start, definitions, sensors, the UI, the daemon and a storage account."""

import os
import sys
import time
from collections.abc import Callable, Iterator

import dagster as dg
from dagster_graphql import DagsterGraphQLClient

from benchmarks.bench import DQ_PLATFORM, Bench, command
from benchmarks.inputs import RECORDS_PER_DAY, Estate
from benchmarks.process import Measurement, measure, median_of
from benchmarks.report import Row
from dq_platform.defs import build_definitions
from dq_platform.publish.lineage import model
from dq_platform.publish.lineage.graph import build_graph
from dq_platform.publish.lineage.shape import build_shape
from dq_platform.settings import load_settings
from dq_platform_tests.support import azurite, lakeflow
from dq_platform_tests.support.dagster_ui import dagster_ui, wait_until
from dq_platform_tests.support.estate import Estate as SmallEstate
from dq_platform_tests.support.receivers import Webhook

DATASETS = 5_000
_LOAD_ESTATE = "from dq_platform.estate_definitions import defs; defs().get_repository_def().load_all_definitions()"


def start_up(bench: Bench) -> Iterator[Row]:
    yield Row("`--help`", median_of(bench.repeat, lambda: measure(DQ_PLATFORM, "--help")))

    small = SmallEstate(bench.folder)
    ids = [f"dataset/main.schema_{number // 50}.table_{number}" for number in range(DATASETS)]
    same = {"owner_name": "team", "pipeline_asset_id": None}
    found = [{"asset_id": id_, "name": id_[8:], "group_name": id_.split(".")[1], **same} for id_ in ids]
    edges = [{"upstream_id": ids[number - 1], "asset_id": id_} for number, id_ in enumerate(ids) if number % 50]
    checks = [{"asset_id": id_, "expectation_name": name} for id_ in ids for name in ("has_id", "is_valid")]
    shape = build_shape(build_graph(found, edges, []), checks, (), model.Shape())
    model.save(load_settings(small.config).lineage.path, shape)
    load = ("env", f"DQ_PLATFORM_CONFIG={small.config}", sys.executable, "-c", _LOAD_ESTATE)
    yield Row(
        f"Loading {DATASETS:,} datasets' definitions",
        median_of(bench.repeat, lambda: measure(*load)),
        f"with {len(checks):,} checks",
    )

    measure(DQ_PLATFORM, "run", "--config", small.config)
    sensor = build_definitions(small.config).resolve_sensor_def("zero_rows_sensor")
    with dg.DagsterInstance.from_config(str(bench.folder / ".dagster")) as instance:
        tick = median_of(bench.repeat, lambda: _timed(lambda: sensor.evaluate_tick(dg.build_sensor_context(instance))))
    yield Row("An idle sensor tick", tick, "inside the code server")


def with_the_daemon(bench: Bench) -> Iterator[Row]:
    estate = SmallEstate(bench.folder)
    estate.register(lakeflow.rule(threshold="1%"))
    estate.configure(alerts={"routes": {"name": "all", "channel": "webhook", "secret_env": "HOOK"}})
    measure(DQ_PLATFORM, "run", "--config", estate.config)
    with Webhook() as hook, dagster_ui(estate.config, HOOK=hook.url) as address:
        client = DagsterGraphQLClient(address.removeprefix("http://"))

        def cycle() -> None:
            run_id = client.submit_job_execution(
                "cycle", repository_location_name="dq_platform", repository_name="__repository__"
            )
            wait_until(lambda: client.get_run_status(run_id) == dg.DagsterRunStatus.SUCCESS)

        yield Row(
            "An idle cycle launched from the UI",
            median_of(bench.repeat, lambda: _timed(cycle)),
            "queue and start of its process included",
        )

        def alert() -> None:
            estate.add(lakeflow.measured(1, 90))
            cycle()
            wait_until(lambda: hook.messages)

        yield Row(
            "From a log line to its webhook",
            _timed(alert),
            "one run, with the cycle launched at once; sensors tick every 30 s",
        )


def from_azurite(bench: Bench) -> Iterator[Row]:
    days = max(2, bench.records // 10 // RECORDS_PER_DAY["adf_logs"] // 5)
    estate = Estate.create(bench.folder / "estate", ("adf_logs",), seed=bench.seed, size=5, days=days)
    os.environ[azurite.KEY_ENV] = azurite.KEY
    with azurite.running_azurite() as account:
        account.upload_tree(estate.source_folder("adf_logs"))
        estate.settings.write_text(f"sources: {{adf_logs: {account.place}}}")
        yield Row("First load from Azurite", command(estate, "run"), f"{estate.describe()}; one run, on the same cores")


def _timed(work: Callable[[], object]) -> Measurement:
    started = time.perf_counter()
    work()
    return Measurement(time.perf_counter() - started, 0, "")
