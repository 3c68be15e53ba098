"""A new row as text, and where its cells go."""

import codecs
import re
from dataclasses import asdict

from dq_platform.rules.registry.columns import column_positions
from dq_platform.rules.registry.grid import Fault, Row, decode
from dq_platform.rules.registry.rule import DATABRICKS, Rule

Entry = dict[str, str]


def entry_of(rule: Rule) -> Entry:
    cells = asdict(rule) | {"platform": None if rule.platform == DATABRICKS else rule.platform}
    return {column: str(value) for column, value in cells.items() if value is not None}


def layout(header: Row, entries: list[Entry]) -> tuple[dict[str, int], dict[str, int]]:
    """The position of every column, and of those among them that the header lacks so far."""
    present = column_positions(tuple(header.cells))
    missing = dict.fromkeys(column for entry in entries for column in entry if column not in present)
    added = {column: position for position, column in enumerate(missing, len(header.cells))}
    return present | added, added


def encoded_like(original: bytes, text: str) -> bytes:
    marks = {codecs.BOM_UTF8: "utf-8", codecs.BOM_UTF16_LE: "utf-16-le", codecs.BOM_UTF16_BE: "utf-16-be"}
    mark = next((mark for mark in marks if original.startswith(mark)), b"")
    encoding = marks.get(mark) or ("utf-8" if decode(original).encode() == original else "cp1252")
    try:
        return mark + text.encode(encoding)
    except UnicodeEncodeError as error:
        raise Fault(f"its encoding has no {error.object[error.start]!r}; save it as UTF-8") from None


def line_end_of(text: str) -> str:
    first = re.search(r"\r\n|\r|\n", text)
    return first[0] if first else "\n"
