"""Which header means which column."""

import re
from collections.abc import Iterable
from dataclasses import fields
from difflib import get_close_matches
from functools import lru_cache
from unicodedata import normalize

from dq_platform.rules.registry.grid import Cell, Fault, trim
from dq_platform.rules.registry.rule import Rule

COLUMNS = tuple(field.name for field in fields(Rule))
REQUIRED = ("rule_id", "dataset", "expectation_name")
TEMPLATE = ",".join(COLUMNS) + "\n"

HEADER_SEARCH_ROWS = 50
NO_HEADER = f"no header with the columns {', '.join(REQUIRED)} in the first {HEADER_SEARCH_ROWS} rows"

_ALIASES = {
    "rule_id": ["Regel-ID"],
    "platform": ["Plattform"],
    "dataset": ["Dataset Name", "Table", "Table Name", "Tabelle"],
    "expectation_name": ["Expectation"],
    "action": ["Expectation Action", "Aktion"],
    "data_product": ["Datenprodukt"],
    "owner": ["Owner Name", "Rule Owner", "Data Owner", "Verantwortlich", "Verantwortlicher"],
    "severity": ["Schweregrad"],
    "threshold": ["Schwellenwert", "Schwellwert"],
    "rule_version": ["Version"],
    "column_name": ["Column", "Spalte"],
    "valid_from": ["Effective From", "Gültig ab"],
}
# Unlike "action" or "column", these words rarely turn up in the header of an unrelated column.
_TELLING = ("owner", "severity", "threshold", "valid_from")


def squash(text: str) -> str:
    """Only the letters and digits, in lower case and without accents: `Rule-ID` and `rule_id` are the same."""
    return re.sub(r"[\W_]", "", normalize("NFKD", text)).casefold()


_COLUMN_BY_SPELLING = {squash(name): column for column in COLUMNS for name in [column, *_ALIASES.get(column, [])]}


def named_columns(cells: Iterable[Cell]) -> set[str]:
    """The registry's columns that these cells name."""
    spellings = {squash(cell) for cell in cells if isinstance(cell, str)}
    return {_COLUMN_BY_SPELLING[spelling] for spelling in spellings & _COLUMN_BY_SPELLING.keys()}


def header_score(cells: Iterable[Cell]) -> int:
    """The header is the row near the top with the highest score. One name alone may be a title."""
    count = len(named_columns(cells))
    return count if count >= 2 else 0


@lru_cache(maxsize=256)  # In YAML, every rule brings its own header.
def column_positions(header: tuple[Cell, ...]) -> dict[str, int]:
    """The position of each of the registry's columns. Other columns are the steward's own."""
    names = [trim(cell) if isinstance(cell, str) else "" for cell in header]
    spellings = [squash(name) for name in names]
    positions: dict[str, int] = {}
    faults = []
    for column in COLUMNS:
        exact = [at for at, spelling in enumerate(spellings) if spelling == squash(column)]
        found = exact or [at for at, spelling in enumerate(spellings) if _COLUMN_BY_SPELLING.get(spelling) == column]
        if len(found) > 1:
            faults.append(f"{column} is given twice, as {names[found[0]]!r} and {names[found[1]]!r}")
        if found:
            positions[column] = found[0]

    absent = [column for column in COLUMNS if column not in positions]
    for name, spelling in zip(names, spellings, strict=True):
        if spelling not in _COLUMN_BY_SPELLING and (meant := _resembled(spelling, absent)):
            faults.append(f"{name!r} looks like {' or '.join(meant)}: spell it so, or give it a clearly different name")
    faults += [f"{column} is missing" for column in REQUIRED if column in absent]
    if faults:
        raise Fault("; ".join(faults))
    return positions


def _resembled(spelling: str, candidates: list[str]) -> list[str]:
    """The candidates that an unknown header was probably meant to be."""
    closest = {_COLUMN_BY_SPELLING[match] for match in get_close_matches(spelling, _COLUMN_BY_SPELLING, cutoff=0.8)}
    # With "Pipeline ID" in place, "Pipeline URL" is an extra column and not a misspelt pipeline_name.
    if not closest.issubset(candidates):
        return []
    return [column for column in candidates if column in closest or (column in _TELLING and squash(column) in spelling)]
