"""Runs the benchmarks, and prints a Markdown table."""

import tempfile
from functools import partial
from pathlib import Path

import click

from benchmarks import cycles, first_loads, interfaces, releases, report
from benchmarks.bench import Bench

CASES = {
    "adf": partial(first_loads.against_spark, source="adf_logs", title="ADF logs"),
    "events": partial(first_loads.against_spark, source="event_logs", title="Lakeflow events"),
    "history": cycles.on_more_history,
    "release": releases.beside_the_release,
    "scopes": cycles.with_and_without_scopes,
    "start-up": interfaces.start_up,
    "daemon": interfaces.with_the_daemon,
    "azurite": interfaces.from_azurite,
    "tenfold": first_loads.tenfold,
    "aging": cycles.after_many_cycles,
}


@click.command()
@click.option("--records", default=1_000_000, show_default=True, type=click.IntRange(1000), help="Records per input.")
@click.option("--cycles", "cycle_count", default=1000, show_default=True, help="Cycles in the case `aging`.")
@click.option("--only", multiple=True, type=click.Choice(list(CASES)), help="Run only this case. Can be repeated.")
@click.option("--repeat", default=3, show_default=True, type=click.IntRange(1), help="Runs per figure.")
@click.option("--seed", default=1, show_default=True, help="Seed of the simulated data.")
@click.option("--spark/--no-spark", default=True, show_default=True, help="Time the Spark peer, which needs Java.")
def main(records: int, cycle_count: int, only: tuple[str, ...], repeat: int, seed: int, spark: bool) -> None:
    """Times dq-platform, and Spark as its peer, on simulated data in a temporary folder."""
    click.echo(report.heading(repeat))
    for name in only or CASES:
        with tempfile.TemporaryDirectory(prefix="dq_platform_bench_") as folder:
            for row in CASES[name](Bench(Path(folder), records, cycle_count, repeat, seed, spark)):
                click.echo(report.line(row))


if __name__ == "__main__":
    main()
