"""`dq-platform query`."""

import re
from pathlib import Path

import pyarrow as pa

from dq_platform.cli.options import open_warehouse
from dq_platform.cli.output import print_result
from dq_platform.engines.warehouse import Warehouse
from dq_platform.errors import UserError


def print_query(config: Path | None, sql: str, style: str) -> None:
    with open_warehouse(config) as warehouse:
        result = _from_catalog(warehouse, sql) or warehouse.query(sql)
    try:
        print_result(result, style)
    except OverflowError:
        raise UserError("The result holds a date outside the years 1 to 9999; cast it to STRING.") from None


def _from_catalog(warehouse: Warehouse, sql: str) -> pa.Table | None:
    if re.fullmatch(r"\s*show\s+tables\s*;?\s*", sql, re.IGNORECASE):
        shown = (table for table in warehouse.catalog.values() if table.is_public or table.finding)
        return pa.Table.from_pylist([{"table": table.name, "grain": table.grain} for table in shown])
    if named := re.fullmatch(r"\s*desc(?:ribe)?\s+(?:table\s+)?(\w+)\s*;?\s*", sql, re.IGNORECASE):
        columns = warehouse.table(named[1]).columns
        return pa.Table.from_pylist([{"column": c.name, "type": c.type, "meaning": c.description} for c in columns])
    return None
