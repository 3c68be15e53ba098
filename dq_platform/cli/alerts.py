"""`dq-platform alerts`."""

from datetime import UTC, datetime
from pathlib import Path

import click

from dq_platform.cli.options import config_option, open_warehouse, say_waiting
from dq_platform.formats.rendering import printable

SEND_FAILED = 4


@click.group()
def alerts() -> None:
    """Deliver messages without the daemon."""


@alerts.command()
@config_option
@click.option("--dry-run", is_flag=True, help="Print what is due. Nothing is sent or recorded.")
def send(config: Path | None, dry_run: bool) -> None:
    """Send what is due since the last `run`. Exits with 4 if a message did not go through; it is tried again."""
    from dq_platform.alerts.delivery.outbox import Outbox
    from dq_platform.alerts.delivery.sending import as_text, deliver
    from dq_platform.cycle.locks import handling

    with open_warehouse(config) as warehouse:
        if dry_run:
            outbox, now = Outbox(warehouse), datetime.now(UTC)
            due = outbox.retries(None, now) + outbox.new_messages(None, now)
            click.echo("\n\n".join(f"To {n.route}:\n{as_text(n)}" for n in due) or "Nothing is due.")
            return
        with handling(warehouse, say_waiting, "`alerts send`"):
            outcomes, unsent = deliver(warehouse, click.echo), Outbox(warehouse).unsent
        for done in (outcome for outcome in outcomes if outcome.status != "Failed"):
            click.echo(printable(f"{done.status} on {done.route}: {done.title}"))
    for failed in unsent:
        again = f"The next try is due at {failed.next_attempt_at:%H:%M:%S %Z}."
        click.echo(printable(f"Not sent on {failed.route}: {failed.title}. {failed.last_error} {again}"), err=True)
    if not (outcomes or unsent):
        click.echo("Nothing is due.")
    raise SystemExit(SEND_FAILED if unsent else 0)
