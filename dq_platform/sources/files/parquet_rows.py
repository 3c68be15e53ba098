"""Reads a Parquet export as JSON records, so that one parser serves every format."""

from collections.abc import Collection, Iterator
from pathlib import Path

import duckdb

from dq_platform.errors import SourceError
from dq_platform.formats import duck
from dq_platform.formats.records import BATCH_ROWS, Records
from dq_platform.sources.files.columns import columns_of


def parquet_records(path: Path, fields: Collection[str]) -> Iterator[tuple[Records, int]]:
    """Records, and the number of rows read so far."""
    with duck.connect() as connection:
        connection.execute("SET preserve_insertion_order = true")
        try:
            rows, passed = connection.sql(f"FROM {duck.read_parquet([path])}"), 0
            if not (columns := columns_of(rows.columns, fields)):
                raise SourceError("has none of the table's columns")
            # As a JSON number, a decimal would keep only 17 digits.
            as_text = ["::VARCHAR" if type_.id == "decimal" else "" for type_ in rows.types]
            members = ", ".join(f'"{field}" := #{index + 1}{as_text[index]}' for field, index in columns.items())
            for batch in rows.select(f"CAST(to_json(struct_pack({members})) AS VARCHAR)").to_arrow_reader(BATCH_ROWS):
                yield Records.of(batch[0], passed + 1), passed + batch.num_rows
                passed += batch.num_rows
        except duckdb.Error, OSError, UnicodeError:
            # The library's message may quote the file's content.
            raise SourceError("is damaged or not written to its end") from None
