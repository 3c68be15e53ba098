"""`dq-platform rules`."""

from dataclasses import asdict, astuple
from datetime import UTC, datetime
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from dq_platform.cli.options import config_option
from dq_platform.cli.output import print_json, print_table
from dq_platform.errors import UserError
from dq_platform.formats.files import write_atomically
from dq_platform.formats.rendering import printable

if TYPE_CHECKING:
    from dq_platform.rules.dry_run.running import DryRun
    from dq_platform.rules.observed import Observed
    from dq_platform.rules.registry import Rule
    from dq_platform.settings import Settings

RULES_ARE_BROKEN = 5

_format_option = click.option(
    "--format", "style", type=click.Choice(["table", "json"]), default="table", show_default=True
)
_pipeline_option = click.option(
    "--pipeline", multiple=True, help="Leave out other pipelines' rules. Give its id, its name, or both."
)


@click.group()
def rules() -> None:
    """Discover, check, try and export the registry's rules."""


@rules.command()
@config_option
@click.option("--dry-run", is_flag=True, help="Print the new rows, and leave the file as it is.")
def discover(config: Path | None, dry_run: bool) -> None:
    """Add the expectations that the logs show to the registry, for a steward to complete."""
    from dq_platform.rules import discovery
    from dq_platform.rules.registry.appending import append_rules
    from dq_platform.rules.selection import registry_path

    settings = _settings(config)
    path = registry_path(settings)
    if (observed := _observed(settings)) is None:
        raise UserError("The lake holds no tables yet. Load it with `dq-platform run`.")
    found = discovery.discover(_registry(settings) if path.exists() else [], observed)
    for seen, reason in found.left_out.items():
        _note(f"{seen.expectation_name} on {seen.dataset_name} is left out: {reason}.")
    if not found.new_rules:
        click.echo(f"Nothing to add to {path.name}.")
        return
    if not dry_run:
        append_rules(path, found.new_rules, settings.zone)
    columns = ("rule_id", "dataset", "expectation_name", "action")
    print_table(columns, ([getattr(rule, column) for column in columns] for rule in found.new_rules))
    verb = "to add" if dry_run else "added"
    click.echo(f"Rows {verb} to {path.name}: {len(found.new_rules):,}. Each needs an owner and a predicate.")


@rules.command()
@config_option
@_format_option
@click.option("--file-only", is_flag=True, help="Do not compare with the logs, even if there is a lake.")
@click.option("--strict", is_flag=True, help="Fail on warnings too.")
def check(config: Path | None, style: str, file_only: bool, strict: bool) -> None:
    """Report what is wrong in the registry, and where it differs from the logs. Exits with 5 on an error."""
    from dq_platform.rules.checking import check_rules

    settings = _settings(config)
    declared = _registry(settings)
    observed = None if file_only else _observed(settings)
    problems = check_rules(declared, observed or None, datetime.now(UTC))
    errors = sum(problem.level == "error" for problem in problems)
    if style == "json":
        print_json({"problems": problems, "errors": errors, "compared_with_logs": bool(observed)})
    else:
        if problems:
            print_table(list(asdict(problems[0])), map(astuple, problems))
        click.echo(f"Rows: {len(declared):,}. Errors: {errors:,}. Warnings: {len(problems) - errors:,}.")
    if not observed:
        _note("The file was checked alone" + ("." if file_only else ": there is no lake with expectations to compare."))
    raise SystemExit(RULES_ARE_BROKEN if errors or (strict and problems) else 0)


@rules.command("test")
@config_option
@_format_option
@_pipeline_option
@click.option("--strict", is_flag=True, help="Exit with 5 if a Fail rule fails, or another is over its threshold.")
@click.option("--type", "types", multiple=True, metavar="COLUMN=TYPE", help="A CSV column's type. Repeatable.")
@click.option(
    "--null", "nulls", multiple=True, default=("null", "NULL"), show_default=True, help="A CSV's word for NULL."
)
@click.option("--decimal", type=click.Choice([".", ","]), help="A CSV's decimal mark, where it is in doubt.")
@click.option("--date-order", type=click.Choice(["dmy", "mdy"]), help="A CSV's date order, where it is in doubt.")
@click.argument("dataset")
@click.argument("source")
def dry_run_rules(
    config: Path | None,
    style: str,
    pipeline: tuple[str, ...],
    strict: bool,
    types: tuple[str, ...],
    dataset: str,
    source: str,
    **csv_options: Any,
) -> None:
    """Try DATASET's predicates on SOURCE: CSV, Parquet, Delta, or a table such as main.bronze.orders.

    Exits with 0 if every predicate ran, whatever it found, and with 1 if one could not.
    """
    from dq_platform.rules.dry_run.running import dry_run
    from dq_platform.rules.dry_run.samples.csv_types import CsvOptions
    from dq_platform.rules.dry_run.samples.opening import open_sample
    from dq_platform.rules.selection import in_force, of_dataset

    settings = _settings(config)
    options = CsvOptions({name: type_ for name, _, type_ in (each.partition("=") for each in types)}, **csv_options)
    chosen = of_dataset(in_force(_registry(settings), datetime.now(UTC)), dataset, pipeline)
    result = dry_run(chosen, lambda wanted: open_sample(source, wanted, settings, options))
    if style == "json":
        print_json(result)
    else:
        _print_dry_run(result)
    for rule in (rule for rule in result.rules if rule.error):
        _note(f"{rule.rule_id} did not run. {rule.error}", "Error")
    statuses = {rule.status for rule in result.rules}
    if "Error" in statuses:
        raise SystemExit(1)
    raise SystemExit(RULES_ARE_BROKEN if strict and "Breached" in statuses else 0)


@rules.command()
@config_option
@_pipeline_option
@click.option(
    "--format", "language", type=click.Choice(["python", "sql"]), help="Default: sql if --out ends so, else python."
)
@click.option("--out", type=click.Path(dir_okay=False, path_type=Path), help="Default: standard output.")
@click.option("--quarantine", "source", metavar="SOURCE", help="Write a pipeline that splits this table's rows.")
@click.option("--key", multiple=True, help="A column of the quarantined row's business key. Repeatable.")
@click.option("--keep", multiple=True, help="Another column that stays unmasked. Repeatable.")
@click.option("--cap", type=click.IntRange(min=1), default=100_000, show_default=True, help="Quarantined rows to keep.")
@click.option("--retention-days", type=click.IntRange(1, 36_500), default=30, show_default=True)
@click.option("--upkeep-out", type=click.Path(dir_okay=False, path_type=Path), help="For the SQL that enforces both.")
@click.argument("datasets", nargs=-1)
def export(
    config: Path | None,
    pipeline: tuple[str, ...],
    language: str | None,
    out: Path | None,
    source: str | None,
    upkeep_out: Path | None,
    datasets: tuple[str, ...],
    **limits: Any,
) -> None:
    """Write the rules in force as Python dictionaries or SQL constraints, for DATASETS or else for all."""
    from dq_platform.rules.expectations import deployable
    from dq_platform.rules.export import lakeflow as writers
    from dq_platform.rules.export.quarantine import Quarantine
    from dq_platform.rules.selection import in_force

    if source and not (len(datasets) == 1 and limits["key"] and upkeep_out):
        raise click.UsageError("--quarantine needs one dataset, --key and --upkeep-out.")
    if not source and (limits["key"] or limits["keep"] or upkeep_out):
        raise click.UsageError("--key, --keep and --upkeep-out need --quarantine.")
    is_sql = language == "sql" if language else bool(out and out.suffix.lower() == ".sql")
    exported, notes = deployable(in_force(_registry(_settings(config)), datetime.now(UTC)), datasets, pipeline)
    for note in notes:
        _note(note)
    if source:
        quarantine = Quarantine(datasets[0], source, exported[datasets[0]], **limits)
        _write(upkeep_out, writers.upkeep_as_sql(quarantine))
        _write(out, writers.quarantine_as_sql(quarantine) if is_sql else writers.quarantine_as_python(quarantine))
    else:
        _write(out, writers.as_sql(exported) if is_sql else writers.as_python(exported))


def _settings(config: Path | None) -> Settings:
    from dq_platform.settings import load_settings

    return load_settings(config)


def _registry(settings: Settings) -> list[Rule]:
    from dq_platform.rules.registry import read_registry
    from dq_platform.rules.selection import registry_path

    return read_registry(registry_path(settings), settings.zone)


def _observed(settings: Settings) -> list[Observed] | None:
    """None if there is no lake."""
    from dq_platform.engines.warehouse import Warehouse
    from dq_platform.rules.observed import observed_expectations

    with Warehouse(settings) as warehouse:
        return observed_expectations(warehouse) if warehouse.stored_format() else None


def _print_dry_run(result: DryRun) -> None:
    columns = ("rule_id", "expectation_name", "action", "rows_failed", "failure_rate", "threshold", "status")
    print_table(columns, ([getattr(rule, column) for column in columns] for rule in result.rules))
    dropped = "unknown" if result.rows_dropped is None else f"{result.rows_dropped:,}"
    stops = {True: "yes", False: "no", None: "unknown"}[result.would_stop_flow]
    click.echo(f"Rows tested: {result.rows_tested:,}. Would be dropped: {dropped}.")
    click.echo(f"A Fail rule would stop the flow: {stops}.")
    for note in result.notes:
        _note(note)


def _note(message: str, label: str = "Note") -> None:
    click.echo(f"{label}: {printable(message)}", err=True)


def _write(path: Path | None, text: str) -> None:
    if path is None or str(path) == "-":
        click.echo(text.encode(), nl=False)
        return
    try:
        write_atomically(path.resolve(), text.encode())
    except OSError as error:
        raise UserError(f"{path} cannot be written: {error.strerror}.") from None
