"""Tells what a run found new, and what is wrong."""

from typing import Any

import click
import dagster as dg

from dq_platform.cycle.results import SOURCE_CHECK
from dq_platform.defs.upkeep import DONE
from dq_platform.formats.rendering import printable
from dq_platform.settings import Settings

SOURCE_IS_DOWN = 3
_NEWS = {
    "adf_pipeline_runs": "ADF pipeline run",
    "databricks_job_runs": "job run",
    "databricks_pipeline_updates": "pipeline update",
    "dq_expectation_result": "expectation result",
    "dq_rule_versions": "rule version",
}


def print_summary(result: dg.ExecuteInProcessResult, settings: Settings, seconds: float) -> int:
    """Returns the command's exit code."""
    reported: dict[str, dict[str, Any]] = {
        event.asset_key.path[-1]: {name: entry.value for name, entry in event.materialization.metadata.items()}
        for event in result.get_asset_materialization_events()
        if event.asset_key
    }
    records = sum(metadata.get("records_read", 0) for metadata in reported.values())
    noun = "simulated records" if settings.simulated else "records"
    click.echo(f"Read {records:,} {noun} in {seconds:.1f} s.{_news(reported)}")

    incidents = reported.get("dq_incident_events", {})
    if incidents.get("incidents_open") or incidents.get("incidents_recovered"):
        counts = (incidents[f"incidents_{state}"] for state in ("open", "opened", "recovered"))
        click.echo("Problems: {:,} open ({:,} new), {:,} recovered. See `dq-platform incidents list`.".format(*counts))

    failed = [check for check in result.get_asset_check_evaluations() if not check.passed]
    for message in dict.fromkeys(" ".join(_messages(check)) for check in failed if check.check_name == SOURCE_CHECK):
        _problem("Source", message)
    for check in (check for check in failed if check.check_name != SOURCE_CHECK):
        _print_failed_check(check)
    passed = (
        check for check in result.get_asset_check_evaluations() if check.passed and check.metadata.get("has_note")
    )
    for note in dict.fromkeys(" ".join(_messages(check)) for check in passed):
        click.echo(f"Note: {printable(note)}", err=True)
    _print_errors(result)

    if not result.success:
        return 1
    return SOURCE_IS_DOWN if any(check.check_name == SOURCE_CHECK for check in failed) else 0


def _news(reported: dict[str, dict[str, Any]]) -> str:
    added: dict[str, Any] = {noun: reported[name].get("rows_added") for name, noun in _NEWS.items() if name in reported}
    # Counting rows would cost a statement on Databricks.
    if None in added.values():
        return ""
    news = [f"{count:,} {noun}" if count == 1 else f"{count:,} {noun}s" for noun, count in added.items() if count > 0]
    return f" New: {', '.join(news) or 'no runs'}."


def _messages(check: dg.AssetCheckEvaluation) -> list[str]:
    entry = check.metadata.get("messages")
    return entry.value if entry and isinstance(entry.value, list) else []


def print_upkeep(result: dg.ExecuteInProcessResult) -> int:
    """Returns the command's exit code."""
    for event in result.all_events:
        if event.is_successful_output:
            click.echo(event.step_output_data.metadata[DONE].value)
    _print_errors(result)
    return 0 if result.success else 1


def _print_errors(result: dg.ExecuteInProcessResult) -> None:
    failures = [event.step_failure_data for event in result.all_events if event.is_step_failure]
    for message in dict.fromkeys(map(_cause, failures)):
        _problem("Error", message)


def _print_failed_check(check: dg.AssetCheckEvaluation) -> None:
    table, count = check.asset_key.path[-1], check.metadata["count"].value
    messages = _messages(check)
    if check.check_name == "no_record_was_rejected":
        click.secho(f"Records that could not be read: {count:,}. See the table rejected_records.", fg="yellow")
    elif check.severity == dg.AssetCheckSeverity.WARN:
        for message in messages or [f"{check.check_name} warns of {count:,} rows in {table}."]:
            click.secho(printable(message), fg="yellow")
    else:
        for message in messages or [f"{check.check_name} fails on {table}, for {count:,} rows."]:
            _problem("Check", message)


def _problem(kind: str, message: str) -> None:
    click.echo(click.style(f"{kind}: ", fg="red", bold=True) + printable(message), err=True)


def _cause(failure: Any) -> str:
    if failure.user_failure_data:
        return str(failure.user_failure_data.description)
    return str((failure.error.cause or failure.error).message).strip()
