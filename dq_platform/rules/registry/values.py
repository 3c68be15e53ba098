"""The text of one cell -> the value of one field."""

import re
from datetime import datetime
from decimal import Decimal
from unicodedata import normalize
from zoneinfo import ZoneInfo

from dq_platform.rules.registry import limits
from dq_platform.rules.registry.columns import REQUIRED, squash
from dq_platform.rules.registry.dates import parse_moment
from dq_platform.rules.registry.grid import Cell, Fault, Unreadable, trim
from dq_platform.rules.registry.rule import DATABRICKS

_PLACEHOLDERS = {"-", "\N{EN DASH}", "n/a", "null"}
_EXCEL_ERROR = re.compile(r"#(N/A|NV|NAME\?|(REF|BEZUG|VALUE|WERT|NUM|ZAHL|NULL|DIV/0|SPILL|ÜBERLAUF)!)")
# The apostrophe that keeps a spreadsheet from running a name as a formula.
_FORMULA_GUARD = re.compile(r"^'(?=[=+@-])")
_RATE = re.compile(r"(?P<number>([0-9]+([.,][0-9]*)?|[.,][0-9]+)([eE][-+]?[0-9]{1,2})?)\s*(?P<percent>%)?")
_VERSION = re.compile(r"[vV]?(?P<number>[0-9]{1,9})([.,]0{1,2})?")

_DATABRICKS_NAMES = {"databricks", "azuredatabricks", "lakeflow", "dlt", "deltalivetables"}
_ACTIONS = {
    "Warn": {"warn", "warning", "allow", "expect", "expectall"},
    "Drop": {"drop", "droprow", "onviolationdroprow", "expectordrop", "expectallordrop"},
    "Fail": {"fail", "failupdate", "onviolationfailupdate", "expectorfail", "expectallorfail"},
}
_SEVERITIES = {
    "Low": {"low", "niedrig"},
    "Medium": {"medium", "mittel"},
    "High": {"high", "hoch"},
    "Critical": {"critical", "kritisch"},
}


def parse_cell(column: str, cell: Cell, zone: ZoneInfo) -> str | int | Decimal | datetime | None:
    """The cell's value, or None if it is blank. A fault's message continues the column's name."""
    text = _text(cell) if column == "predicate" else _FORMULA_GUARD.sub("", _text(cell))
    if column in REQUIRED:
        name = _dataset(text) if column == "dataset" and text else _plain(text)
        if not name:
            raise Fault("is blank")
        return name
    if not text or text.lower() in _PLACEHOLDERS:
        return None
    match column:
        case "platform":
            return DATABRICKS if squash(text) in _DATABRICKS_NAMES else _plain(text)
        case "pipeline_id":
            return text.lower()
        case "action":
            return _one_of(_ACTIONS, text)
        case "severity":
            return _one_of(_SEVERITIES, text)
        case "threshold":
            return _rate(text)
        case "rule_version":
            return _version(text)
        case "valid_from":
            return parse_moment(_plain(text), zone)
        case "predicate":
            return text
        case _:
            return _plain(text)


def _text(cell: Cell) -> str:
    if isinstance(cell, Unreadable):
        raise Fault(cell.cause)
    if len(cell) > limits.MAX_CELL_CHARACTERS:
        raise Fault(f"is longer than {limits.MAX_CELL_CHARACTERS:,} characters")
    text = trim(cell)
    if _EXCEL_ERROR.fullmatch(text):
        raise Fault(f"holds the Excel error {text}")
    return text


def _plain(text: str) -> str:
    """Names that look the same must match the same logs."""
    return normalize("NFC", text).replace("\N{NO-BREAK SPACE}", " ")


def _dataset(text: str) -> str:
    parts = [part.strip() for part in _plain(text).replace("`", "").split(".")]
    if not all(parts):
        raise Fault(f"{text!r} has an empty name part")
    return ".".join(parts)


def _one_of(choices: dict[str, set[str]], text: str) -> str:
    spelling = squash(text)
    for choice, spellings in choices.items():
        if spelling in spellings:
            return choice
    raise Fault(f"{text!r} is not one of {', '.join(choices)}")


def _rate(text: str) -> Decimal:
    match = _RATE.fullmatch(text)
    if not match:
        raise Fault(f"{text!r} is not a failure rate such as 0.01 or 1%")
    number = Decimal(match["number"].replace(",", "."))
    rate = number / 100 if match["percent"] else number
    if rate > 1:
        fix = "" if number > 100 else f": write {text}% if that is meant"
        raise Fault(f"{text!r} is above 100%{fix}")
    return rate


def _version(text: str) -> int:
    match = _VERSION.fullmatch(text)
    if not match:
        raise Fault(f"{text!r} is not a whole number")
    return int(match["number"])
