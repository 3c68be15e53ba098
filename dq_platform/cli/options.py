"""What several commands share."""

from pathlib import Path
from typing import TYPE_CHECKING

import click

if TYPE_CHECKING:
    from dq_platform.engines.warehouse import Warehouse

config_option = click.option(
    "--config",
    type=click.Path(dir_okay=False, path_type=Path),
    help="The settings file. Default: $DQ_PLATFORM_CONFIG, or dq_platform.yaml in this folder.",
)
format_option = click.option(
    "--format", "style", type=click.Choice(["table", "json", "csv"]), default="table", show_default=True
)


def say_waiting(message: str) -> None:
    click.echo(message, err=True)


def open_warehouse(config: Path | None) -> Warehouse:
    from dq_platform.engines.warehouse import Warehouse
    from dq_platform.settings import load_settings

    return Warehouse(load_settings(config))
