"""One sensor for each kind of finding, and the one job that delivers."""

import time
from datetime import UTC, datetime, timedelta

import dagster as dg

from dq_platform.catalog.table import Table
from dq_platform.defs.agenda import ledger_report, mark_due, marked_kinds, read_agenda
from dq_platform.defs.resources import OWN_JOB, OWN_RUNS, Lake
from dq_platform.settings import Settings

# Tags of a run that a sensor launched: the due kinds whose sensors are on, and those whose sensors are off.
KINDS, HELD_KINDS = "dq_platform/kinds", "dq_platform/held_kinds"
# The daemon looks for due sensors this often, on top of their own interval.
DAEMON_SLACK_SECONDS = 10
# A delivery that fails outright is launched again after this long; one that hangs is no longer waited for.
PATIENCE = timedelta(minutes=5)


@dg.op
def send_due_messages(context: dg.OpExecutionContext, dq_lake: Lake) -> None:
    from dq_platform.alerts.delivery.sending import deliver

    with dq_lake.handling(context.log) as builder:
        kinds = None
        if KINDS in context.run.tags:
            kinds, held = (set(context.run.tags.get(tag, "").split()) for tag in (KINDS, HELD_KINDS))
            if _due(read_agenda(context.instance, dq_lake) or {}) - kinds - held:
                context.log.info("Another kind has become due since the launch. The next delivery sends them together.")
                return
        outcomes = deliver(builder.warehouse, context.log.warning, kinds=kinds)
        for outcome in outcomes:
            report = context.log.error if outcome.status == "Failed" else context.log.info
            report(f"{outcome.status} on {outcome.route}: {outcome.title}. {outcome.last_error or ''}")
        failed = sum(outcome.status == "Failed" for outcome in outcomes)
        context.log_event(ledger_report(builder, dq_lake, rows_added=len(outcomes), failed_sends=failed))


def _due(agenda: dict[str, float]) -> set[str]:
    return {kind for kind, at in agenda.items() if at <= time.time()}


@dg.job(
    description="Sends all that is due, grouped by run and route. Launched by hand, it sends every kind.", **OWN_JOB
)
def deliver_alerts() -> None:
    send_due_messages()


def kind_sensor(kind: Table, settings: Settings, lake: Lake) -> dg.SensorDefinition:
    @dg.sensor(
        name=f"{kind.name}_sensor",
        description=kind.description,
        job_name=deliver_alerts.name,
        minimum_interval_seconds=settings.alerts.check_seconds,
        default_status=dg.DefaultSensorStatus.RUNNING,
    )
    def sensor(context: dg.SensorEvaluationContext) -> dg.RunRequest | dg.SkipReason:
        # The cursor is when this sensor began to wait for the others, or 0.
        waiting_since = float(context.cursor or 0) or time.time()
        context.update_cursor("0")
        if (agenda := read_agenda(context.instance, lake)) is None:
            return dg.SkipReason("No run has looked for findings yet.")
        if kind.name not in agenda:
            return dg.SkipReason("No message of this kind is owed.")
        if agenda[kind.name] > time.time():
            due_at = datetime.fromtimestamp(agenda[kind.name], settings.zone)
            return dg.SkipReason(f"Nothing is due before {due_at:%Y-%m-%d %H:%M:%S %Z}.")
        # Stored before the others are read, so that of two sensors which tick at once, one sees both marks.
        context.instance.report_runless_asset_event(mark_due(kind.name, lake))
        if reason := _reason_to_wait(context.instance):
            return dg.SkipReason(reason)
        # The last due kind to be marked launches, so that one update makes one message.
        tick_seconds = settings.alerts.check_seconds + DAEMON_SLACK_SECONDS
        marked = marked_kinds(context.instance, lake, 2 * tick_seconds)
        held = " ".join(sorted(_due(agenda) - marked))
        if held and time.time() - waiting_since < tick_seconds:
            context.update_cursor(str(waiting_since))
            return dg.SkipReason(f"Marked as due; the sensors of these kinds have yet to tick: {held}.")
        return dg.RunRequest(tags={KINDS: " ".join(sorted(marked)), HELD_KINDS: held})

    return sensor


def _reason_to_wait(instance: dg.DagsterInstance) -> str | None:
    recent = dg.RunsFilter(job_name=deliver_alerts.name, tags=OWN_RUNS, created_after=datetime.now(UTC) - PATIENCE)
    for record in instance.get_run_records(recent, limit=1):
        if not record.dagster_run.is_finished:
            return "Marked as due; a delivery is under way."
        if not record.dagster_run.is_success:
            return "Marked as due; the last delivery failed, and the next follows within five minutes."
    return None
