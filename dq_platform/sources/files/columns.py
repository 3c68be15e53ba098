"""Matches the columns of a CSV or Parquet export to the fields that a raw table reads."""

import re
from collections.abc import Collection, Sequence

from dq_platform.errors import SourceError

# The Azure portal marks time columns with their zone: [UTC] or [Local Time].
_ZONE = re.compile(r"(?<=\w)[\s_]*\[([^\]]+)\]$")


def columns_of(names: Sequence[str], fields: Collection[str]) -> dict[str, int]:
    """The column of each field that has one, whatever the letter case and spacing of its name."""
    by_plain_name = {plain_name(field): field for field in reversed(list(fields))}
    columns: dict[str, int] = {}
    for index, name in enumerate(names):
        field = name if name in fields else by_plain_name.get(plain_name(name))
        if field and columns.setdefault(field, index) != index:
            raise SourceError(f"has two columns for {field}")
    return columns


def plain_name(name: str) -> str:
    return re.sub(r"(?<=.)[\W_]", "", _ZONE.sub("", name)).lower()


def zone_of(name: str) -> str | None:
    found = _ZONE.search(name)
    return found[1].upper() if found else None
