"""The first task of a Databricks job. It fails unless each named table is Good or Warning now.

Parameters: the path of table_status.json.gz, then the tables' names. It needs no library and no SQL warehouse.
"""

import argparse
import gzip
import json
from datetime import datetime, timezone

parser = argparse.ArgumentParser()
parser.add_argument("path")
parser.add_argument("tables", nargs="+")
parser.add_argument("--environment")
parser.add_argument("--strict", action="store_true")
asked = parser.parse_args()

with gzip.open(asked.path) as file:
    status = json.load(file)

until = status["valid_until"]
if not until or datetime.now(timezone.utc) > datetime.strptime(until, "%Y-%m-%dT%H:%M:%S%z"):  # noqa: UP017
    raise RuntimeError(f"dq_platform is overdue, so every table is Unknown. Last full cycle: {status['checked_at']}.")

rows = status["tables"]
if asked.environment is not None:
    rows = [row for row in rows if (row["environment"] or "").lower() == asked.environment.lower()]
trusted, objections = ["Good"] if asked.strict else ["Good", "Warning"], []
for name in asked.tables:
    matches = [row for row in rows if f".{row['table_name']}".lower().endswith(f".{name}".lower())]
    if not matches:
        objections.append(f"{name} is Unknown: dq_platform knows no table of this name.")
    objections += [
        f"{r['table_name']} is {r['verdict']}: {r['reason']}" for r in matches if r["verdict"] not in trusted
    ]
if objections:
    raise RuntimeError("\n".join(objections))
