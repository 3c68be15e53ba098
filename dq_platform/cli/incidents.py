"""`dq-platform incidents`."""

import getpass
import shutil
from collections.abc import Callable
from datetime import UTC, datetime
from functools import wraps
from pathlib import Path
from typing import Any
from zoneinfo import ZoneInfo

import click

from dq_platform.alerts.incidents.actions import FIXES, Action, Fix, duration_of, find_problem, outcome
from dq_platform.alerts.incidents.incident import Incident
from dq_platform.alerts.problems import listing
from dq_platform.cli.options import config_option, format_option, open_warehouse, say_waiting
from dq_platform.cli.output import print_json, print_result, print_table
from dq_platform.errors import UserError


@click.group()
def incidents() -> None:
    """List incidents, and act on them."""


@incidents.command("list")
@config_option
@format_option
@click.option("--all", "is_all", is_flag=True, help="Closed ones and noise too.")
@click.option("--owner", default="*", help="A name, or a pattern with * and ?.")
@click.option("--environment", default="*", help="A name or a pattern.")
@click.option("--table", default="*", help="Its last name parts, or a pattern.")
@click.option("--since", help="Those that had not ended by then: a date, a time, or an age such as 4h or 2d.")
@click.option("--until", help="Those that had begun before then.")
def list_incidents(config: Path | None, style: str, since: str | None, until: str | None, **filters: Any) -> None:
    """List the open problems, the most severe first. A filter finds a problem by any of its incidents."""
    with open_warehouse(config) as warehouse:
        zone = warehouse.settings.zone
        filters |= {name: _moment(text, zone) for name, text in {"since": since, "until": until}.items() if text}
        found = listing.members(warehouse, **filters)
    if style == "csv":
        print_result(found, style)
    elif style == "json":
        print_json(listing.folded(found.to_pylist()))
    else:
        for line in listing.lines(listing.folded(found.to_pylist()), shutil.get_terminal_size((100, 0)).columns, zone):
            click.echo(line)


def _moment(text: str, zone: ZoneInfo) -> datetime:
    try:
        age = duration_of(text)
        moment = datetime.now(UTC) - age if age else datetime.fromisoformat(text.strip())
    except ValueError, OverflowError:
        raise UserError(f"Give a time as 2026-11-02, 2026-11-02T06:00 or an age such as 4h; not {text}.") from None
    return moment if moment.tzinfo else moment.replace(tzinfo=zone)


@incidents.command()
@config_option
@format_option
@click.argument("incident_id")
def show(config: Path | None, style: str, incident_id: str) -> None:
    """Show an incident's trail, and the other incidents of its problem."""
    columns = (
        "event_at, event, status, actor, coalesce(assignee, owner_name) AS owner_name, subject, evidence, note, fix"
    )
    with open_warehouse(config) as warehouse:
        trail = f"SELECT {columns} FROM dq_incident_events WHERE incident_id = :wanted ORDER BY revision"
        incident, members = find_problem(warehouse, incident_id)
        print_result(warehouse.query(trail, wanted=incident.incident_id), style)
    if style == "table" and members[1:]:
        click.echo("\nIts problem, with the leader first:")
        rows = ((one.incident_id, one.status, one.kind, one.subject) for one in members)
        print_table(["incident_id", "status", "kind", "subject"], rows)


def _action(act: Callable[..., list[Incident]]) -> click.Command:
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
            changed = act(Action(warehouse, incident_id, by, note), **options)
        click.echo(outcome(changed))

    return command


@_action
def acknowledge(action: Action) -> list[Incident]:
    """Say that someone is on it. That stops the SLA."""
    return action.acknowledge()


@_action
@click.option("--to", "assignee", required=True, help="The new owner. Routes that match this owner are told.")
def assign(action: Action, assignee: str) -> list[Incident]:
    """Give it another owner."""
    return action.assign(assignee)


@_action
@click.option("--for", "duration", required=True, help="Such as 30m, 4h or 2d.")
def snooze(action: Action, duration: str) -> list[Incident]:
    """Silence it for a while. A reminder follows if it is still open then."""
    return action.snooze(duration)


@_action
def split(action: Action) -> list[Incident]:
    """Make a consequence a problem of its own. It is then told, and has its own SLA."""
    return action.split()


@_action
@click.option(
    "--fix", type=click.Choice(FIXES), required=True, help="In the source system, or what was done downstream."
)
@click.option("--reason", required=True)
@click.option("--field", "fields", multiple=True, help="A field that a downstream fix touched. Repeatable.")
@click.option("--permitted-use", help="What the patched values may be used for.")
@click.option("--rule-version", type=int, help="Default: the version of the latest finding.")
def resolve(action: Action, fix: Fix, reason: str, fields: tuple[str, ...], **more: Any) -> list[Incident]:
    """Close it, and record where and how it was fixed."""
    return action.resolve(fix, reason, fields, **more)
