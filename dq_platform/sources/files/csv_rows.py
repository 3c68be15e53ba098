"""Reads a CSV export as JSON records, so that one parser serves every format."""

import csv
import re
from collections.abc import Callable, Collection, Iterator
from functools import partial
from itertools import chain, islice, pairwise

import msgspec

from dq_platform.errors import SourceError
from dq_platform.formats.csv_file import CsvFile, read_csv
from dq_platform.formats.decoding import decoded
from dq_platform.formats.records import BATCH_ROWS, TOO_LARGE, Records
from dq_platform.sources.files.columns import columns_of, plain_name, zone_of
from dq_platform.sources.files.portal_times import is_day_first, iso_time, require_offsets

MOST_TITLE_LINES = 20
_NULLS = frozenset({"", "null", "NULL"})
_RAGGED = "its cells do not match the header's columns"
_UNFINISHED = "it is still being written"


def csv_records(content: bytes, fields: Collection[str]) -> Iterator[tuple[Records, int, bool]]:
    """Records, the number of rows read so far, and whether half a row follows. A row's number is a spreadsheet's."""
    file = _open(content, fields)
    columns = columns_of([name.strip() for name in file.names], fields)
    repairs = {field: repair for field in columns if (repair := _repair(field, file.separator))}
    repairs |= _portal_time_repairs(file, columns)
    rows, passed = _rows(file), file.header_line
    while batch := list(islice(rows, BATCH_ROWS)):
        is_unfinished = batch[-1] == _UNFINISHED
        texts, refused = [], []
        for position, row in enumerate(batch[:-1] if is_unfinished else batch, passed + 1):
            if isinstance(row, str):
                refused.append((position, row))
            if not row or isinstance(row, str):
                texts.append(b"")
                continue
            record = {field: cell for field, index in columns.items() if (cell := row[index].strip()) not in _NULLS}
            record |= {field: repair(record[field]) for field, repair in repairs.items() if field in record}
            texts.append(msgspec.json.encode(record))
        yield Records.of(texts, passed + 1, refused), passed + len(texts), is_unfinished
        passed += len(texts)


def _open(content: bytes, fields: Collection[str]) -> CsvFile:
    known = set(map(plain_name, fields))

    def count_known(names: list[str]) -> int:
        return len(known & {plain_name(name.strip()) for name in names})

    if (text := decoded(content)) is None:
        raise SourceError("is not text in UTF-8, UTF-16 or Windows-1252")
    file = read_csv(text, count_known, most_title_lines=MOST_TITLE_LINES)
    if not file or count_known(file.names) < 2:
        raise SourceError("has no header row with the table's columns")
    return file.without_spark_escapes()


def _rows(file: CsvFile) -> Iterator[list[str] | str]:
    """Each row's cells, or why it cannot be used. An empty row has no cells."""
    width = len(file.names)
    for row, following in pairwise(chain(file.rows(), [None])):
        if isinstance(row, csv.Error):
            yield _reason_for(row)
        elif not row or not any(map(str.strip, row)):
            yield []
        elif len(row) < width and following is None and not file.body.endswith(("\n", "\r")):
            yield _UNFINISHED
        elif len(row) < width or any(map(str.strip, row[width:])):
            yield _RAGGED
        else:
            yield row


def _reason_for(error: csv.Error) -> str:
    if "end of data" in str(error):
        return _UNFINISHED
    return TOO_LARGE if "limit" in str(error) else "its quotes do not pair"


def _portal_time_repairs(file: CsvFile, columns: dict[str, int]) -> dict[str, Callable[[str], str]]:
    """For the columns that the Azure portal has marked with a zone."""

    def cells(indexes: Collection[int]) -> Iterator[tuple[int, str]]:
        for position, row in enumerate(_rows(file), file.header_line + 1):
            if row and isinstance(row, list):
                yield from ((position, cell) for index in indexes if (cell := row[index].strip()) not in _NULLS)

    names = [name.strip() for name in file.names]
    times = {field: index for field, index in columns.items() if zone_of(names[index])}
    if not times:
        return {}
    for index in times.values():
        if zone_of(names[index]) != "UTC":
            require_offsets(names[index], (cell for _, cell in cells([index])))
    return dict.fromkeys(times, partial(iso_time, day_first=is_day_first(cells(times.values()))))


def _repair(field: str, separator: str) -> Callable[[str], str] | None:
    """Undoes a tool's own spelling of a column's values, where it has only one meaning."""
    if field.endswith("_id"):
        return _whole_id
    if field.endswith("_quantity") and separator == ";":
        return lambda cell: cell.replace(",", ".")
    return None


def _whole_id(cell: str) -> str:
    """pandas writes a column of numbers that has gaps as floats, which are exact below 2**53."""
    return cell[:-2] if re.fullmatch(r"[0-9]{1,16}\.0", cell) and int(cell[:-2]) < 2**53 else cell
