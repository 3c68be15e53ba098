"""The `dq-platform` command. Each command imports what it needs when it runs, so that `--help` is instant."""

import atexit
import gc
import io
import sys
from datetime import datetime
from pathlib import Path
from typing import Any

import click

from dq_platform.cli.alerts import alerts
from dq_platform.cli.bi import bi
from dq_platform.cli.cockpit import cockpit
from dq_platform.cli.connections import doctor, sql
from dq_platform.cli.incidents import incidents
from dq_platform.cli.options import config_option, format_option
from dq_platform.cli.rules import rules
from dq_platform.cli.status import status
from dq_platform.errors import UserError, full_disk_explained


class _Commands(click.Group):
    def invoke(self, ctx: click.Context) -> Any:
        try:
            with full_disk_explained():
                return super().invoke(ctx)
        except UserError as error:
            raise click.ClickException(str(error)) from None


@click.group(cls=_Commands, context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110})
@click.version_option(package_name="dq_platform")
def main() -> None:
    """What ran in Data Factory and Databricks, what it loaded, whether the data was good, and who must act."""
    # The libraries make millions of objects that never become garbage; the default would scan them over and over.
    gc.set_threshold(200_000)
    atexit.register(gc.freeze)
    # Redirected output would otherwise have the host's code page, which lacks most of what a log may hold.
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8", errors="replace")


for command in (alerts, bi, incidents, cockpit, doctor, rules, sql, status):
    main.add_command(command)


@main.command()
@click.argument("folder", type=click.Path(file_okay=False, path_type=Path), default=".")
def init(folder: Path) -> None:
    """Write commented settings and a registry template."""
    from dq_platform.cli.init import write_templates

    write_templates(folder)


@main.command()
@config_option
@click.option(
    "--rebuild", is_flag=True, help="Recompute the derived tables from all raw rows. It also replaces damaged ones."
)
@click.option("--select", metavar="SELECTION", help="Only these assets, in Dagster's syntax, such as '+etl_audit'.")
@click.option(
    "--reread",
    type=click.Choice(["adf_logs", "system_tables", "event_logs"]),
    multiple=True,
    help="Read this source again, and add the records that the lake lacks.",
)
@click.option("--since", type=click.DateTime(["%Y-%m-%d"]), help="The day on which the reread begins. Default: all.")
def run(
    config: Path | None, rebuild: bool, select: str | None, reread: tuple[str, ...], since: datetime | None
) -> None:
    """Load what is new and update every table.

    Exits with 0 if the tables are up to date, whatever they say about your data; with 3 if a source or the
    registry could not be read, after the rest has run; and with 1 on any other error.
    """
    from dq_platform.cli.run import run_main_job

    day = since.date().isoformat() if since else None
    raise SystemExit(run_main_job(config, rebuild=rebuild, select=select, reread=reread, since=day))


@main.command()
@config_option
def upkeep(config: Path | None) -> None:
    """Apply the retention, tidy the tables, and delete old Dagster runs. Without the daemon, run it daily."""
    from dq_platform.cli.run import run_upkeep

    raise SystemExit(run_upkeep(config))


@main.command()
@config_option
@format_option
@click.argument("sql")
def query(config: Path | None, style: str, sql: str) -> None:
    """Run one SELECT in Databricks SQL. SHOW TABLES and DESCRIBE <table> work too."""
    from dq_platform.cli.query import print_query

    print_query(config, sql, style)


@main.command()
@click.argument("folder", type=click.Path(file_okay=False, path_type=Path), default="demo")
@click.option("--seed", default=1, show_default=True, help="The same seed gives the same estate.")
@click.option("--size", type=click.IntRange(min=1), default=1, show_default=True, help="Multiplies the use cases.")
@click.option("--days", type=click.IntRange(min=1), default=42, show_default=True, help="The length of the history.")
def demo(folder: Path, seed: int, size: int, days: int) -> None:
    """Simulate an estate, load it, and show what was found."""
    from dq_platform.cli.demo import run_demo

    raise SystemExit(run_demo(folder, seed=seed, size=size, days=days))


@main.command()
@config_option
@click.option("--port", type=click.IntRange(1, 65535), default=3000, show_default=True)
def ui(config: Path | None, port: int) -> None:
    """Start Dagster's UI and daemon on localhost. Schedules and sensors run until you stop it."""
    from dq_platform.cli.ui import serve

    raise SystemExit(serve(config, port))
