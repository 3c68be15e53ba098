"""`dq-platform demo`."""

import os
import shlex
import shutil
import sys
from pathlib import Path

import click

from dq_platform.cli.output import print_table
from dq_platform.cli.run import run_main_job
from dq_platform.demo import STORIES, create_demo
from dq_platform.engines.warehouse import Warehouse
from dq_platform.formats.rendering import rows_of
from dq_platform.settings import load_settings


def run_demo(folder: Path, *, seed: int, size: int, days: int) -> int:
    click.echo(f"Simulating an estate in {folder}. None of its data is real.")
    config = create_demo(folder, seed=seed, size=size, days=days)
    if code := run_main_job(config):
        return code
    with Warehouse(load_settings(config)) as warehouse:
        for story in STORIES:
            click.secho(f"\n{story.title}", bold=True)
            click.echo(f"{story.look_for}\n")
            found = warehouse.query(story.query)
            print_table(found.column_names, rows_of(found), indent="  ")
    click.echo(f"\nOpen the cockpit in a browser:\n\n  {warehouse.settings.cockpit.path.as_uri()}")
    program = "dq-platform" if shutil.which("dq-platform") else os.path.relpath(sys.argv[0])
    option = f"--config {shlex.quote(str(config))}"
    click.echo(f"\nAsk which tables cannot be trusted now, and why:\n\n  {program} status {option}")
    click.echo(f"\nOpen Dagster's UI on it, at http://127.0.0.1:3000:\n\n  {program} ui {option}")
    return 0
