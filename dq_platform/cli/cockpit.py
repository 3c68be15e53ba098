"""`dq-platform cockpit`."""

from datetime import UTC, datetime
from pathlib import Path

import click

from dq_platform.cli.options import config_option, open_warehouse


@click.command()
@config_option
@click.option(
    "--out",
    type=click.Path(dir_okay=False, path_type=Path),
    help="The file to write. Default: cockpit.path in settings.",
)
def cockpit(config: Path | None, out: Path | None) -> None:
    """Write one HTML file that shows problems, tables, freshness, trends, rules and runs. It works offline."""
    from dq_platform.publish.cockpit.publishing import write_cockpit

    with open_warehouse(config) as warehouse:
        path = out or warehouse.settings.cockpit.path
        write_cockpit(warehouse, path, datetime.now(UTC))
    click.echo(f"Wrote {path} ({path.stat().st_size / 1e6:.1f} MB).")
