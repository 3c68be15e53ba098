"""Incidents in Dagster: the step that follows them, and jobs whose Launchpad is a form for acting on one."""

from collections.abc import Callable
from datetime import UTC, datetime
from typing import TYPE_CHECKING, Any

import dagster as dg
from pydantic import Field

from dq_platform.alerts.incidents.actions import Action, Fix
from dq_platform.alerts.incidents.incident import Incident
from dq_platform.defs.agenda import LEDGER, agenda_metadata
from dq_platform.defs.resources import Lake
from dq_platform.formats.rendering import printable

if TYPE_CHECKING:
    from dq_platform.engines.warehouse import Warehouse

MOST_LOGGED = 50


def follow_incidents(warehouse: "Warehouse", log: dg.DagsterLogManager) -> dict[str, Any]:
    from dq_platform.alerts.delivery.composing import headline
    from dq_platform.alerts.incidents.tracking import open_count, track_incidents

    changes = track_incidents(warehouse, datetime.now(UTC))
    opened = [i for i in changes if i.event in ("opened", "reopened") and i.is_open and not i.is_noise]
    if opened:
        lines = (
            f"{i.incident_id} {i.severity}: {headline(i, warehouse.catalog)}. {i.evidence}"
            for i in opened[:MOST_LOGGED]
        )
        log.warning("\n".join([f"New incidents: {len(opened)}.", *map(printable, lines)]))
    recovered = sum(incident.event == "recovered" and not incident.is_noise for incident in changes)
    return {"incidents_open": open_count(warehouse), "incidents_opened": len(opened), "incidents_recovered": recovered}


class Acknowledgement(dg.Config):
    incident_id: str = Field(description="From the message, or from dq_incidents.")
    your_name: str = Field(description="Goes into the incident's trail.")
    note: str | None = None


class Assignment(Acknowledgement):
    assignee: str = Field(description="The new owner. Routes that match this owner are told.")


class Snooze(Acknowledgement):
    duration: str = Field(description="Such as 30m, 4h or 2d.")


class Resolution(Acknowledgement):
    fix: Fix = Field(description="`source` if it was fixed in the source system; otherwise what was done downstream.")
    reason: str
    fields: list[str] = Field(default=[], description="The fields that a downstream fix touched.")
    permitted_use: str | None = Field(default=None, description="What the patched values may be used for.")
    rule_version: int | None = Field(default=None, description="Default: the version of the latest finding.")


def _job(
    name: str, description: str, form: type[Acknowledgement], act: Callable[[Action, Any], Incident]
) -> dg.JobDefinition:
    @dg.op(name=name)
    def step(context: dg.OpExecutionContext, config: form, dq_lake: Lake) -> None:  # type: ignore[valid-type]
        given: Acknowledgement = config
        with dq_lake.writing(context.log) as (warehouse, _):
            incident = act(Action(warehouse, given.incident_id, given.your_name, given.note), given)
            context.log.info(f"{incident.incident_id} was {incident.event}.")
            context.log_event(dg.AssetMaterialization(dq_lake.key(LEDGER), metadata=agenda_metadata(warehouse)))

    @dg.job(name=f"{name}_incident", description=description, executor_def=dg.in_process_executor)
    def job() -> None:
        step()

    return job


INCIDENT_JOBS = [
    _job(
        "acknowledge",
        "Says that someone is on it, which stops the SLA.",
        Acknowledgement,
        lambda to, _: to.acknowledge(),
    ),
    _job("assign", "Gives an incident another owner.", Assignment, lambda to, form: to.assign(form.assignee)),
    _job("snooze", "Silences an incident for a while.", Snooze, lambda to, form: to.snooze(form.duration)),
    _job(
        "resolve",
        "Closes an incident, and records where and how it was fixed.",
        Resolution,
        lambda to, form: to.resolve(form.fix, form.reason, form.fields, form.permitted_use, form.rule_version),
    ),
]
