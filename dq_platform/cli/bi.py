"""`dq-platform bi`."""

from pathlib import Path
from typing import TYPE_CHECKING

import click

from dq_platform.cli.options import config_option, open_warehouse, say_waiting

if TYPE_CHECKING:
    from dq_platform.settings.bi import DataFormat

_OUTCOMES = {
    "written": "written.",
    "unchanged": "up to date.",
    "kept": "kept, since it has been edited. For a fresh one, delete it or export to another folder.",
}


@click.group()
def bi() -> None:
    """Models for Power BI and Qlik."""


@bi.command()
@config_option
@click.option("--out", type=click.Path(file_okay=False, path_type=Path), required=True, help="The folder to write to.")
@click.option(
    "--format",
    "data_format",
    type=click.Choice(["parquet", "csv"]),
    help="Export the data so. Default: bi.format; with the databricks engine, the models read the warehouse.",
)
def export(config: Path | None, out: Path, data_format: DataFormat | None) -> None:
    """Write a Power BI project, a Qlik load script and their data. What you have edited is kept."""
    from dq_platform.cycle.locks import writing
    from dq_platform.cycle.outputs import export_data
    from dq_platform.publish.bi.origin import DataFiles, origin_for
    from dq_platform.publish.bi.project import project_files, write_project
    from dq_platform.publish.bi.star import Star

    with open_warehouse(config) as warehouse:
        star, origin = Star(warehouse.catalog), origin_for(warehouse.settings, out, data_format)
        if isinstance(origin, DataFiles):
            warehouse.require_tables()
            with writing(warehouse, say_waiting, "a BI export") as builder:
                # After an upgrade or a change of settings, the star is stale.
                builder.build_all(warehouse.catalog.needed_for((t.name for t in star.exported), through_state=False))
                written = export_data(builder, origin)
            click.echo(f"{origin.address}: {len(written)} of {len(star.exported)} tables written as {origin.format}.")
    for part, outcome in write_project(out, project_files(star, origin)).items():
        click.echo(f"{out / part}: {_OUTCOMES[outcome]}")
