"""`dq-platform status`."""

from pathlib import Path
from typing import TYPE_CHECKING

import click

from dq_platform.cli.options import config_option, format_option
from dq_platform.cli.output import MOST_TABLE_ROWS, print_json, print_result, print_table

if TYPE_CHECKING:
    from dq_platform.publish.status.answer import Status

NOT_TRUSTED = 5


@click.command()
@config_option
@format_option
@click.option("--environment", metavar="NAME", help="Only the tables of this environment. Default: all.")
@click.option("--strict", is_flag=True, help="Exit with 5 for Warning too.")
@click.argument("tables", metavar="[TABLE]...", nargs=-1)
def status(config: Path | None, style: str, environment: str | None, strict: bool, tables: tuple[str, ...]) -> None:
    """Say whether tables can be trusted now. With no name, list those that are not Good.

    TABLE is a name, or its last parts. Exits with 0 for Good and Warning, and with 5 for Bad and Unknown. Of
    several tables, the worst decides.
    """
    from msgspec.structs import asdict

    from dq_platform.publish.status.answer import ask
    from dq_platform.publish.status.document import TableStatus
    from dq_platform.settings import load_settings

    answer = ask(load_settings(config), tables, environment, strict)
    if style == "json":
        print_json(answer.tables)
    elif style == "csv":
        import pyarrow as pa

        rows = list(map(asdict, answer.tables))
        print_result(pa.table({name: [row[name] for row in rows] for name in TableStatus.__struct_fields__}), style)
    else:
        _print_verdicts(answer)
    raise SystemExit(0 if answer.is_trusted else NOT_TRUSTED)


def _print_verdicts(answer: Status) -> None:
    if not (shown := answer.tables[:MOST_TABLE_ROWS]):
        print(answer.reason)
        return
    columns: dict[str, list[str]] = {
        "verdict": [table.verdict for table in shown],
        "table": [table.table_name or "" for table in shown],
        "environment": [table.environment or "" for table in shown],
        "incident": [table.incident_id or "" for table in shown],
        "reason": [table.reason for table in shown],
    }
    filled = {name: values for name, values in columns.items() if any(values)}
    print_table(list(filled), zip(*filled.values(), strict=True))
    if len(answer.tables) > len(shown):
        print(f"The worst {len(shown)} of {len(answer.tables):,} tables. --format csv or json gives all.")
