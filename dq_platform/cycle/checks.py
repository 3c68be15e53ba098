"""Runs the checks on the lake's own tables, and shows a table's newest rows."""

from datetime import UTC, datetime

from sqlglot import exp

from dq_platform.catalog.table import WRITER, Table
from dq_platform.cycle.builder import Builder
from dq_platform.cycle.results import REGISTRY_CHECK, REGISTRY_CHECKED_TABLE, Verdict
from dq_platform.engines.warehouse import Warehouse
from dq_platform.errors import UserError
from dq_platform.formats.rendering import as_markdown, escape_markdown
from dq_platform.rules import observed
from dq_platform.rules.checking import check_rules
from dq_platform.rules.registry import read_registry
from dq_platform.rules.selection import is_planned, registry_path

ROWS_SHOWN = 5
RULES_SHOWN = 50


def judge(builder: Builder, check: Table) -> Verdict:
    warehouse, catalog = builder.warehouse, builder.warehouse.catalog

    def first_faults() -> exp.Query:
        query = exp.select("*", "count(*) OVER () AS _faults").from_(catalog.query_of(check).subquery("faults"))
        return query.limit(ROWS_SHOWN, copy=False)

    def run() -> tuple[int, list[str], str]:
        arguments = catalog.arguments(check, warehouse.parameters)
        found = warehouse.engine.query(catalog.lazy(check.id, first_faults), arguments)
        faults = found["_faults"][0].as_py() if found.num_rows else 0
        columns = (found[name] for name in found.column_names if name.lower() == "message")
        messages = sorted({str(value) for column in columns for value in column.to_pylist() if value})
        if messages and faults > ROWS_SHOWN:
            messages.append(f"And {faults - ROWS_SHOWN:,} more.")
        return faults, messages, as_markdown(found.drop_columns("_faults")) if faults else ""

    reads, memory = builder.readable(check.inputs), builder.memories[WRITER]
    last = memory.records.get(check.id)
    faults, messages, sample = memory.unless_unchanged(check.id, run, reads=reads, facts=builder.facts(check))
    severity = check.header.get("severity", "").strip().lower()
    if severity == "note":
        # Advice fails nothing, and is shown again only when it changes.
        is_new = bool(set(messages).difference(last.result[1] if last else ()))
        return Verdict(check.checked_table, check.name, 0, messages, has_note=is_new)
    return Verdict(check.checked_table, check.name, faults, messages, sample, is_warning=severity == "warn")


def judge_registry(builder: Builder) -> Verdict:
    """What `rules check` says."""
    warehouse, now = builder.warehouse, datetime.now(UTC)

    def run() -> tuple[int, str]:
        problems = check_rules(rules, observed.observed_expectations(warehouse) or None, now)
        lines = (f"{p.rule_id} ({p.dataset}, {p.expectation_name}): {p.message}" for p in problems[:RULES_SHOWN])
        return sum(p.level == "error" for p in problems), "\n".join(f"- {escape_markdown(line)}" for line in lines)

    try:
        rules = read_registry(registry_path(warehouse.settings), warehouse.settings.zone)
        reads, facts = builder.readable(observed.INPUTS), [(rule, is_planned(rule, now)) for rule in rules]
        errors, sample = builder.memories[WRITER].unless_unchanged(REGISTRY_CHECK, run, reads=reads, facts=facts)
        message = f"Errors in the rule registry: {errors:,}. See `dq-platform rules check`."
    except UserError as error:
        errors, message, sample = 1, str(error), ""
    return Verdict(REGISTRY_CHECKED_TABLE, REGISTRY_CHECK, errors, [message], sample, is_warning=True)


def preview(warehouse: Warehouse, table: Table) -> tuple[int, str]:
    """The number of its rows, and the newest of them as Markdown."""
    order = f"ORDER BY {table.time_column} DESC" if table.time_column else ""
    newest = f"SELECT * FROM {table.name} {order} LIMIT {ROWS_SHOWN}"
    found = warehouse.query(f"SELECT *, (SELECT count(*) FROM {table.name}) AS _rows FROM ({newest}) {order}")
    return found["_rows"][0].as_py() if found.num_rows else 0, as_markdown(found.drop_columns("_rows"))
