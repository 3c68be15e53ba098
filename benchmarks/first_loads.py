"""First loads: against Spark, and at ten times the size."""

import json
import shutil
import sys
from collections.abc import Iterator
from pathlib import Path

import click

from benchmarks.bench import Bench, command
from benchmarks.inputs import Estate
from benchmarks.process import Measurement, measure, median_of
from benchmarks.report import Row
from dq_platform.demo.scenario import Source

SPARK_PEER = Path(__file__).with_name("spark_peer.py")
# The table that the peer builds, and its totals, which the peer must arrive at to have done the same work.
RESULTS: dict[Source, tuple[str, str]] = {
    "adf_logs": ("etl_audit", "count(*) AS results, sum(rows_copied) AS total"),
    "event_logs": ("dq_expectation_result", "count(rows_failed) AS results, sum(rows_failed) AS total"),
}


def against_spark(bench: Bench, source: Source, title: str) -> Iterator[Row]:
    estate = Estate.of_one_source(bench.folder / "estate", source, seed=bench.seed, records=bench.records)
    description = estate.describe()
    ours = median_of(bench.repeat, lambda: _run_on_empty_lake(estate))
    yield Row(f"First load of {title}", ours, description)
    table, sums = RESULTS[source]
    yield Row("The same run with nothing new", median_of(bench.repeat, lambda: command(estate, "run")))
    yield from _parts(estate, table)
    if not bench.with_spark:
        return

    peer_command = (sys.executable, SPARK_PEER, source, estate.source_folder(source), bench.folder / "spark")
    peer = median_of(bench.repeat, lambda: measure(*peer_command))
    peer_report = json.loads(peer.output.splitlines()[-1])
    [totals] = json.loads(command(estate, "query", "--format", "json", f"SELECT {sums} FROM {table}").output)
    if totals != peer_report["totals"]:
        raise click.ClickException(f"The results differ: dq-platform has {totals}, and Spark {peer_report['totals']}.")
    work = peer_report["work_seconds"]
    yield Row(
        "The same on Spark",
        peer,
        f"{peer.seconds / ours.seconds:.1f}x the time; {work / ours.seconds:.1f}x without its"
        f" {peer.seconds - work:.1f} s of start-up and shutdown",
    )


def tenfold(bench: Bench) -> Iterator[Row]:
    estate = Estate.of_one_source(bench.folder / "estate", "adf_logs", seed=bench.seed, records=10 * bench.records)
    description = estate.describe()
    yield Row("First load of ten times as many ADF records", command(estate, "run"), f"{description}; one run")


def _parts(estate: Estate, result: str) -> Iterator[Row]:
    shutil.rmtree(estate.folder / "lake")
    timed = json.loads(measure(sys.executable, "-m", "benchmarks.parts", estate.settings, result).output)
    for name, (seconds, processor_seconds) in timed.items():
        yield Row(
            f"Without Dagster: {name}", Measurement(seconds, 0, ""), f"{processor_seconds:.1f} s of processor time"
        )


def _run_on_empty_lake(estate: Estate) -> Measurement:
    shutil.rmtree(estate.folder / "lake", ignore_errors=True)
    return command(estate, "run")
