"""Cleans the error texts that the lake already holds, as a load would clean them now. It can be repeated."""

import re
from collections.abc import Iterable, Mapping

import msgspec
import pyarrow as pa

from dq_platform.alerts.delivery.ledger import LEDGER
from dq_platform.alerts.incidents.incident import TRAIL
from dq_platform.catalog.dialect import to_duckdb
from dq_platform.catalog.functions import inline_functions
from dq_platform.catalog.parsing import parse_query
from dq_platform.catalog.scopes import STALE_SCOPES, Stale
from dq_platform.catalog.table import Table
from dq_platform.engines.warehouse import Warehouse
from dq_platform.formats import duck

# In place of an error, a finding may give a job's termination code, or words of our own.
_NO_ERROR = re.compile(r"[A-Z]+(_[A-Z]+)+|It stopped, while its stream went on")


def cleaned(texts: Iterable[str | None], only_codes: bool) -> list[str | None]:
    query = inline_functions(parse_query("SELECT clean_error(text, :only_codes) FROM texts"))
    with duck.connect() as connection:
        connection.register("texts", pa.table({"text": pa.array(texts, pa.string())}))
        return [text for (text,) in connection.sql(to_duckdb(query, {"only_codes": only_codes})).fetchall()]


def clean_stored_errors(warehouse: Warehouse, tables: Iterable[Table]) -> None:
    """Takes the tables that exist. Derived ones follow their inputs, as after any other change."""
    only_codes, raw = warehouse.settings.error_texts == "codes", [table for table in tables if table.is_raw]
    for table in raw:
        if any(column.name == "error_message" for column in table.columns):
            _clean_raw(warehouse, table, only_codes)
    if evidence := _cleaned_evidence(warehouse, raw, only_codes):
        # Messages first: only the trail's old texts tell which part of a message is an error.
        _clean_messages(warehouse, evidence)
        trail = warehouse.query(f"SELECT * FROM {TRAIL}")
        texts = pa.array((evidence.get(text, text) for text in trail["evidence"].to_pylist()), pa.string())
        warehouse.engine.overwrite(
            warehouse.catalog[TRAIL], trail.drop_columns("evidence").append_column("evidence", texts)
        )


def _clean_raw(warehouse: Warehouse, table: Table, only_codes: bool) -> None:
    """The table stays the same table, so read positions stay valid."""
    warehouse.ensure(table)
    text = f"clean_error(error_message, {only_codes})"
    values = (f"{text} AS error_message" if c.name == "error_message" else f"`{c.name}`" for c in table.columns)
    runs = f"SELECT DISTINCT {table.scope} AS scope FROM {table.name} WHERE error_message IS DISTINCT FROM {text}"
    rows = f"SELECT {', '.join(values)} FROM {table.name} WHERE {table.scope} IN (SELECT scope FROM {STALE_SCOPES})"
    stale = Stale(inline_functions(parse_query(runs)), {})
    warehouse.engine.replace(table, inline_functions(parse_query(rows)), {}, stale)


def _cleaned_evidence(warehouse: Warehouse, raw: list[Table], only_codes: bool) -> dict[str, str]:
    """Each evidence that changes, and what it becomes. Only that of a failed load holds an error, after its step."""
    found = warehouse.rows(f"SELECT DISTINCT evidence FROM {TRAIL} WHERE kind = 'run_failed' AND evidence LIKE '%: %'")
    if not found:
        return {}
    # A colon in a name does not end the step.
    names = "".join(f"{re.escape(name)}|" for name in sorted(_names_with_colon(warehouse, raw), key=len, reverse=True))
    step = re.compile(rf'(?:{names}"[^"]*"|(?!: ).)*+: ', re.DOTALL)
    parts = [(match[0], text[match.end() :]) for row in found if (match := step.match(text := row["evidence"]))]
    parts = [(start, error) for start, error in parts if not _NO_ERROR.fullmatch(error)]
    errors = cleaned([error for _, error in parts], only_codes)
    return {start + old: start + (new or "") for (start, old), new in zip(parts, errors, strict=True) if new != old}


def _names_with_colon(warehouse: Warehouse, raw: list[Table]) -> list[str]:
    selects = [
        f"SELECT DISTINCT {column.name} AS name FROM {table.name} WHERE {column.name} LIKE '%: %'"
        for table in raw
        for column in table.columns
        if column.name in ("pipeline_name", "job_name", "run_name")
    ]
    return [row["name"] for row in warehouse.rows(" UNION ".join(selects))] if selects else []


def _clean_messages(warehouse: Warehouse, evidence: Mapping[str, str]) -> None:
    """A message quotes the evidence of its incidents whole."""
    replacements: dict[str, list[tuple[str, str]]] = {}
    for row in warehouse.rows(f"SELECT DISTINCT incident_id, evidence FROM {TRAIL}"):
        if (old := row["evidence"]) in evidence:
            replacements.setdefault(row["incident_id"], []).append((_in_json(old), _in_json(evidence[old])))
    changed = []
    for message in warehouse.rows(f"SELECT * FROM {LEDGER}"):
        payload = message["payload"]
        pairs = [pair for notice in message["notices"] for pair in replacements.get(notice.partition("/")[0], [])]
        # The longest first, since one text can be the start of another.
        for old, new in sorted(pairs, key=lambda pair: len(pair[0]), reverse=True):
            payload = payload.replace(old, new)
        if payload != message["payload"]:
            changed.append(message | {"payload": payload})
    warehouse.upsert(LEDGER, changed)


def _in_json(text: str) -> str:
    return msgspec.json.encode(text).decode()[1:-1]
