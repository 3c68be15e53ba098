"""`dq-platform doctor` and `dq-platform sql`."""

import textwrap
from pathlib import Path

import click

from dq_platform.cli.options import config_option, open_warehouse
from dq_platform.formats.rendering import printable

_COLOURS = {"ok": "green", "warning": "yellow", "problem": "red"}


@click.command()
@config_option
def doctor(config: Path | None) -> None:
    """Try each connection and permission, and print what is missing. Exits with 1 if there is a problem."""
    from dq_platform.doctor.examination import examine
    from dq_platform.settings import load_settings

    has_problem = False
    for finding in examine(load_settings(config)):
        status = click.style(f"{finding.status:8}", fg=_COLOURS[finding.status], bold=True)
        click.echo(status + printable(f"{finding.subject}: {finding.detail}"))
        if finding.fix:
            click.echo(textwrap.indent(finding.fix, " " * 10))
        has_problem |= finding.status == "problem"
    raise SystemExit(1 if has_problem else 0)


@click.command()
@config_option
@click.argument("tables", nargs=-1)
def sql(config: Path | None, tables: tuple[str, ...]) -> None:
    """Print the DDL and the statements of the databricks engine, for all tables or these. It connects to nothing."""
    from dq_platform.engines.databricks.script import review_script

    with open_warehouse(config) as warehouse:
        chosen = [warehouse.table(name) for name in tables] or warehouse.catalog.stored
        click.echo(review_script(warehouse, chosen))
