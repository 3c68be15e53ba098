"""`dq-platform init`."""

from importlib.resources import files
from pathlib import Path

import click

from dq_platform.errors import UserError
from dq_platform.formats.files import write_atomically
from dq_platform.rules.registry import TEMPLATE
from dq_platform.settings import DEFAULT_NAME


def write_templates(folder: Path) -> None:
    templates = {
        DEFAULT_NAME: files("dq_platform.settings").joinpath("template.yaml").read_text("utf-8"),
        "rules.csv": TEMPLATE,
    }
    for name, text in templates.items():
        path = folder / name
        if path.exists():
            click.echo(f"Kept {path}, which exists already.")
            continue
        try:
            write_atomically(path, text.encode())
        except OSError as error:
            raise UserError(f"Cannot write {path}: {error.strerror}.") from None
        click.echo(f"Wrote {path}.")
    click.echo(f"Name your sources in {folder / DEFAULT_NAME}, then run `dq-platform run` in that folder.")
