"""Opens DuckDB the one way that the project uses it: in memory, in UTC, and with no downloads."""

import tempfile
import uuid
from collections.abc import Iterable
from functools import cache
from pathlib import Path

import duckdb

MEMORY_MEGABYTES = 1000


def connect() -> duckdb.DuckDBPyConnection:
    connection = duckdb.connect(
        config={
            "autoinstall_known_extensions": False,
            "autoload_known_extensions": False,
            "python_enable_replacements": False,
            "preserve_insertion_order": False,
            # Larger work spills to disk. DuckDB makes the folder only then, and removes it again.
            "memory_limit": f"{MEMORY_MEGABYTES}MB",
            "temp_directory": str(Path(tempfile.gettempdir(), f"dq_platform-{uuid.uuid4().hex}")),
        }
    )
    connection.execute(
        "SET GLOBAL TimeZone = 'UTC'; SET GLOBAL parquet_metadata_cache = true; SET enable_progress_bar = false"
    )
    return connection


def scratch() -> duckdb.DuckDBPyConnection:
    """For temporary tables alone. Its database is shared, since a new one costs more than most statements."""
    return _shared().cursor().execute("SET enable_progress_bar = false")


@cache
def _shared() -> duckdb.DuckDBPyConnection:
    # A filter that is pushed below the parsing of JSON would parse each record a second time.
    return connect().execute("SET disabled_optimizers = 'filter_pushdown'")


def quoted(text: object) -> str:
    return "'" + str(text).replace("'", "''") + "'"


def read_parquet(paths: Iterable[object], options: str = "") -> str:
    # A folder such as `env=prod` above the lake is not a partition.
    return f"read_parquet([{', '.join(map(quoted, paths))}], hive_partitioning = false{options})"
