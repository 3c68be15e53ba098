"""Tells what a SOURCE is, and opens it. Only the wanted columns are read where the format allows that."""

import re
from collections.abc import Collection, Iterable, Sequence
from pathlib import Path
from typing import Protocol

import pyarrow as pa

from dq_platform.errors import SourceError, UserError
from dq_platform.rules.dry_run.samples.csv_types import CsvOptions, csv_sample
from dq_platform.rules.dry_run.samples.sample import LocalSample, identifier, locked_connection
from dq_platform.rules.predicate import Predicate
from dq_platform.settings import Settings

_NAME_PART = r"(`[^`]+`|[\w-]+)"
_FILE_SUFFIXES = (".csv", ".tsv", ".txt", ".parquet")


class Sample(Protocol):
    notes: Sequence[str]

    def holds(self, predicate: Predicate) -> str:
        """A condition that is true for the rows that pass, and false for all others."""

    def count(self, conditions: Sequence[str]) -> list[int]:
        """How many rows meet each condition. Like `holds`, it raises `Refused` where it cannot tell."""

    def close(self) -> None: ...


def open_sample(source: str, wanted: Collection[str], settings: Settings, options: CsvOptions) -> Sample:
    path = Path(source)
    try:
        if path.is_file() and not _is_parquet(path):
            return csv_sample(path, wanted, options)
        if options != CsvOptions() and path.exists():
            raise UserError(f"{source} has types of its own: --type, --null, --decimal and --date-order are for CSV.")
        if path.exists():
            return LocalSample(locked_connection(_stored_rows(path, wanted)))
    except OSError as error:
        raise SourceError(f"{source} cannot be read: {error.strerror or 'it is damaged'}.") from None
    if path.suffix.lower() in _FILE_SUFFIXES or not re.fullmatch(rf"{_NAME_PART}(\.{_NAME_PART}){{0,2}}", source):
        raise SourceError(f"{source} does not exist.")
    if "." in source:
        from dq_platform.rules.dry_run.samples.warehouse_table import WarehouseSample

        return WarehouseSample(settings, source)
    return LocalSample(locked_connection(_lake_rows(source, wanted, settings)))


def _is_parquet(path: Path) -> bool:
    with path.open("rb") as file:
        return path.suffix.lower() == ".parquet" or file.read(4) == b"PAR1"


def _stored_rows(path: Path, wanted: Collection[str]) -> pa.Table:
    import pyarrow.dataset
    from deltalake import DeltaTable, QueryBuilder
    from deltalake.exceptions import DeltaError

    try:
        if (path / "_delta_log").is_dir():
            table = DeltaTable(path)
            columns = ", ".join(map(identifier, _needed((field.name for field in table.schema().fields), wanted)))
            # Unlike the Arrow dataset, this reader honours deletion vectors.
            rows = QueryBuilder().register("sample", table).execute(f"SELECT {columns} FROM sample")
            return pa.table(rows.read_all())
        files = pyarrow.dataset.dataset(path, format="parquet", partitioning="hive")
        if not files.files:
            raise SourceError(f"{path} holds no Parquet files.")
        return files.to_table(_needed(files.schema.names, wanted))
    except pa.ArrowException, DeltaError:
        # The libraries' messages may quote the content.
        raise SourceError(f"{path} is not Parquet or Delta, is damaged, or needs a newer reader.") from None


def _lake_rows(name: str, wanted: Collection[str], settings: Settings) -> pa.Table:
    from dq_platform.engines.warehouse import Warehouse

    with Warehouse(settings) as warehouse:
        table = warehouse.table(name)
        columns = _needed((column.name for column in table.columns), wanted)
        return warehouse.query(f"SELECT {', '.join(columns)} FROM {table.name}")


def _needed(names: Iterable[str], wanted: Collection[str]) -> list[str]:
    """With the first column, so that there are rows to count."""
    return [name for index, name in enumerate(names) if index == 0 or name.lower() in wanted]
