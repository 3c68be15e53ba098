"""Prints each method's mistakes as a Markdown table."""

from collections.abc import Iterable, Mapping
from dataclasses import astuple, dataclass
from random import Random

import click

from benchmarks.anomalies import elementary, product
from benchmarks.anomalies.series import CALENDAR, ORDINARY, TRAINING_DAYS, Series, Shape, simulate

METHODS = ("dq_platform", "Elementary, default", "Elementary, tuned")


@dataclass(frozen=True)
class Mistakes:
    false_alarms: int
    missed_days: int
    # Those of which no day was found.
    missed_incidents: int


def mistakes(series: Series, found: set[int]) -> Mistakes:
    incidents = [incident for incident in series.incidents if incident.start >= TRAINING_DAYS]
    false_alarms = {day for day in found if day >= TRAINING_DAYS}.difference(*series.incidents)
    return Mistakes(len(false_alarms), len(set().union(*incidents) - found), sum(map(found.isdisjoint, incidents)))


def total(parts: Iterable[Mistakes]) -> Mistakes:
    return Mistakes(*map(sum, zip(*map(astuple, parts), strict=True)))


def compare(shapes: Mapping[str, Shape], seed: int, count: int) -> dict[str, list[Mistakes]]:
    """For each shape, the mistakes of each method."""
    results = {}
    for name, shape in shapes.items():
        random = Random(f"{seed} {name}")
        series = [simulate(shape, random) for _ in range(count)]
        rows = [one.rows for one in series]
        findings = (product.anomalous_days(rows), map(elementary.by_default, rows), map(elementary.tuned, rows))
        results[name] = [total(map(mistakes, series, found, strict=True)) for found in findings]
    return results


def table_row(name: str, pairs: list[tuple[int, int]]) -> str:
    own, *others = map(sum, pairs)
    cells = (f"{false_alarms:,} + {misses:,}" for false_alarms, misses in pairs)
    return f"| {name} | {' | '.join(cells)} | {own / max(min(others), 1):.2f} |"


@click.command()
@click.option("--seed", default=2027, show_default=True, help="The defaults were tuned on seeds 1 to 3.")
@click.option("--count", default=200, type=click.IntRange(1), show_default=True, help="Series of each shape.")
def main(seed: int, count: int) -> None:
    """Each cell is false alarms + missed days. The ratio is to the better form of Elementary's method."""
    ordinary = compare(ORDINARY, seed, count)
    overall = [total(parts) for parts in zip(*ordinary.values(), strict=True)]
    click.echo(f"| Series | {' | '.join(METHODS)} | Ratio |\n|---|--:|--:|--:|--:|")
    for name, results in (ordinary | {"**all four**": overall} | compare(CALENDAR, seed, count)).items():
        click.echo(table_row(name, [(one.false_alarms, one.missed_days) for one in results]))
    by_incident = [(one.false_alarms, one.missed_incidents) for one in overall]
    click.echo(table_row("all four, missing only whole incidents", by_incident))


if __name__ == "__main__":
    main()
