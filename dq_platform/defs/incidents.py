"""Jobs whose Launchpad is a form for acting on an incident."""

from collections.abc import Callable
from typing import Any

import dagster as dg
from pydantic import Field

from dq_platform.alerts.incidents.actions import Action, Fix, outcome
from dq_platform.alerts.incidents.incident import Incident
from dq_platform.defs.agenda import ledger_report
from dq_platform.defs.resources import Lake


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
    name: str, description: str, form: type[Acknowledgement], act: Callable[[Action, Any], list[Incident]]
) -> dg.JobDefinition:
    # Two ops of one name cannot share a code location, and a project may well have its own `resolve`.
    @dg.op(name=f"dq_{name}")
    def step(context: dg.OpExecutionContext, config: form, dq_lake: Lake) -> None:  # type: ignore[valid-type]
        given: Acknowledgement = config
        with dq_lake.handling(context.log) as builder:
            changed = act(Action(builder.warehouse, given.incident_id, given.your_name, given.note), given)
            context.log.info(outcome(changed))
            context.log_event(ledger_report(builder, dq_lake))

    @dg.job(name=f"{name}_incident", description=description, executor_def=dg.in_process_executor)
    def job() -> None:
        step.alias(name)()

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
    _job("split", "Makes a consequence a problem of its own.", Acknowledgement, lambda to, _: to.split()),
    _job(
        "resolve",
        "Closes an incident, and records where and how it was fixed.",
        Resolution,
        lambda to, form: to.resolve(form.fix, form.reason, form.fields, form.permitted_use, form.rule_version),
    ),
]
