"""Reads the comment that opens each file in sql/, and the lists of columns in it."""

import re
from dataclasses import dataclass
from itertools import takewhile

_FIELD = re.compile(r"-- ?(\w+):(.*)")
_COLUMN = re.compile(r"^ {0,3}(\w+)(?: ([A-Z][^:\n]*))?: (.*(?:\n {4,}.*)*)", re.MULTILINE)


@dataclass(frozen=True)
class Column:
    name: str
    type: str
    description: str


def read_header(text: str) -> dict[str, str]:
    """The `-- name: value` lines at the top of a file. An indented line continues the one before it."""
    fields: dict[str, str] = {}
    name = None
    for line in takewhile(lambda line: line.startswith("--"), text.lstrip().splitlines()):
        if match := _FIELD.fullmatch(line):
            name = match[1].lower()
            fields[name] = match[2]
        elif name and line.startswith("--  "):
            fields[name] += "\n" + line[2:]
    return fields


def read_columns(text: str) -> dict[str, Column]:
    """Lines of `name TYPE: description`. The type is empty where a line leaves it out."""
    return {name: Column(name, type_, one_line(description)) for name, type_, description in _COLUMN.findall(text)}


def one_line(text: str) -> str:
    return " ".join(text.split())


def listed(text: str) -> tuple[str, ...]:
    return tuple(one_line(item) for item in text.split(",") if item.strip())
