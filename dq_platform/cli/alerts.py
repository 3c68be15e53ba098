"""`dq-platform alerts` and `dq-platform incidents`."""

import getpass
from collections.abc import Callable
from datetime import UTC, datetime
from functools import wraps
from pathlib import Path
from typing import Any

import click

from dq_platform.alerts.incidents.actions import FIXES, Action, Fix, find
from dq_platform.alerts.incidents.incident import OPEN, Incident
from dq_platform.cli.options import config_option, format_option, open_warehouse, say_waiting
from dq_platform.cli.output import print_result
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


@click.group()
def incidents() -> None:
    """List incidents, and act on them."""


@incidents.command("list")
@config_option
@format_option
@click.option("--all", "is_all", is_flag=True, help="Closed ones and noise too.")
def list_incidents(config: Path | None, style: str, is_all: bool) -> None:
    """List the open incidents, the most severe first."""
    columns = "incident_id, status, severity, owner_name, first_detected_at, kind, subject, evidence"
    if is_all:
        columns += ", closed_as"
    where = "true" if is_all else f"{OPEN} AND NOT is_noise"
    order = "severity_rank(severity) DESC, first_detected_at DESC"
    with open_warehouse(config) as warehouse:
        print_result(warehouse.query(f"SELECT {columns} FROM dq_incidents WHERE {where} ORDER BY {order}"), style)


@incidents.command()
@config_option
@format_option
@click.argument("incident_id")
def show(config: Path | None, style: str, incident_id: str) -> None:
    """Show an incident's trail."""
    columns = (
        "event_at, event, status, actor, coalesce(assignee, owner_name) AS owner_name, subject, evidence, note, fix"
    )
    with open_warehouse(config) as warehouse:
        trail = f"SELECT {columns} FROM dq_incident_events WHERE incident_id = :wanted ORDER BY revision"
        print_result(warehouse.query(trail, wanted=find(warehouse, incident_id).incident_id), style)


def _action(act: Callable[..., Incident]) -> click.Command:
    """Makes a command of a function that takes an `Action` and its own options."""

    @incidents.command()
    @config_option
    @click.option("--by", default=getpass.getuser, help="Your name for the trail. Default: your login.")
    @click.option("--note", help="Goes into the trail.")
    @click.argument("incident_id")
    @wraps(act)
    def command(config: Path | None, incident_id: str, by: str, note: str | None, **options: Any) -> None:
        from dq_platform.cycle.locks import handling

        with open_warehouse(config) as warehouse, handling(warehouse, say_waiting, f"an action by {by}"):
            incident = act(Action(warehouse, incident_id, by, note), **options)
        click.echo(f"{incident.incident_id} was {incident.event}.")

    return command


@_action
def acknowledge(action: Action) -> Incident:
    """Say that someone is on it. That stops the SLA."""
    return action.acknowledge()


@_action
@click.option("--to", "assignee", required=True, help="The new owner. Routes that match this owner are told.")
def assign(action: Action, assignee: str) -> Incident:
    """Give it another owner."""
    return action.assign(assignee)


@_action
@click.option("--for", "duration", required=True, help="Such as 30m, 4h or 2d.")
def snooze(action: Action, duration: str) -> Incident:
    """Silence it for a while. A reminder follows if it is still open then."""
    return action.snooze(duration)


@_action
@click.option(
    "--fix", type=click.Choice(FIXES), required=True, help="In the source system, or what was done downstream."
)
@click.option("--reason", required=True)
@click.option("--field", "fields", multiple=True, help="A field that a downstream fix touched. Repeatable.")
@click.option("--permitted-use", help="What the patched values may be used for.")
@click.option("--rule-version", type=int, help="Default: the version of the latest finding.")
def resolve(action: Action, fix: Fix, reason: str, fields: tuple[str, ...], **more: Any) -> Incident:
    """Close it, and record where and how it was fixed."""
    return action.resolve(fix, reason, fields, **more)
