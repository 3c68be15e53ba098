"""Reads a CSV export as JSON records, so that one parser serves every format."""

import csv
import io
import re
from collections.abc import Callable, Collection, Iterator
from functools import partial
from itertools import islice

import msgspec

from dq_platform.errors import SourceError
from dq_platform.formats.records import BATCH_ROWS, MAX_RECORD_BYTES, TOO_LARGE, Records
from dq_platform.rules.registry.formats.text import decode
from dq_platform.rules.registry.grid import Fault
from dq_platform.sources.files.columns import columns_of, plain_name, zone_of
from dq_platform.sources.files.portal_times import is_day_first, iso_time, require_offsets

MOST_TITLE_LINES = 20
_NULLS = frozenset({"", "null", "NULL"})
_SPARK_CELL = re.compile(r'"((?:[^"\\]++|\\.)*+)"', re.DOTALL)
_RAGGED = "its cells do not match the header's columns"


def csv_records(content: bytes, fields: Collection[str]) -> Iterator[tuple[Records, int, bool]]:
    """Records, the number of rows read so far, and whether half a row follows. A row's number is a spreadsheet's."""
    try:
        text = decode(content)
    except Fault:
        raise SourceError("is not text in UTF-8, UTF-16 or Windows-1252") from None
    passed, delimiter, names = _header(text, fields)
    columns = columns_of(names, fields)
    text, header_row = _with_doubled_quotes(text, delimiter), passed

    def all_rows() -> Iterator[list[str] | str | None]:
        lines = islice(io.StringIO(text, newline=""), header_row, None)
        return _rows(lines, delimiter, len(names), has_last_line_end=text.endswith(("\n", "\r")))

    def cells(indexes: Collection[int]) -> Iterator[tuple[int, str]]:
        for position, row in enumerate(all_rows(), header_row + 1):
            if row and isinstance(row, list):
                yield from ((position, cell) for index in indexes if (cell := row[index].strip()) not in _NULLS)

    repairs = {field: repair for field in columns if (repair := _repair(field, delimiter))}
    if times := {field: index for field, index in columns.items() if zone_of(names[index])}:
        for index in times.values():
            if zone_of(names[index]) != "UTC":
                require_offsets(names[index], (cell for _, cell in cells([index])))
        repairs |= dict.fromkeys(times, partial(iso_time, day_first=is_day_first(cells(times.values()))))
    rows = all_rows()
    while batch := list(islice(rows, BATCH_ROWS)):
        is_unfinished = batch[-1] is None
        texts, refused = [], []
        for position, row in enumerate(batch[: len(batch) - is_unfinished], passed + 1):
            if isinstance(row, str):
                refused.append((position, row))
            if not row or isinstance(row, str):
                texts.append(b"")
                continue
            record = {field: cell for field, index in columns.items() if (cell := row[index].strip()) not in _NULLS}
            record |= {field: repair(record[field]) for field, repair in repairs.items() if field in record}
            texts.append(msgspec.json.encode(record))
        yield Records.of(texts, passed + 1, refused), (passed := passed + len(texts)), is_unfinished


def _rows(
    lines: Iterator[str], delimiter: str, width: int, *, has_last_line_end: bool
) -> Iterator[list[str] | str | None]:
    """Each row's cells (none for an empty row) or its fault. None, at the end, stands for half a row."""
    csv.field_size_limit(max(csv.field_size_limit(), MAX_RECORD_BYTES))
    reader = csv.reader(lines, delimiter=delimiter, strict=True, skipinitialspace=True)
    short = None
    while True:
        try:
            row: list[str] | str | None = next(reader)
        except StopIteration:
            break
        except csv.Error as error:
            row = (
                None
                if "end of data" in str(error)
                else TOO_LARGE
                if "limit" in str(error)
                else "its quotes do not pair"
            )
        if short:
            yield _RAGGED
        # A short row is a fault, unless it is the last and still being written.
        if short := isinstance(row, list) and len(row) < width and any(map(str.strip, row)):
            continue
        if isinstance(row, list):
            row = _RAGGED if any(map(str.strip, row[width:])) else row if any(map(str.strip, row)) else []
        yield row
    if short:
        yield _RAGGED if has_last_line_end else None


def _header(text: str, fields: Collection[str]) -> tuple[int, str, list[str]]:
    """The header's line, below any title or Excel's `sep=;`; its delimiter; and its names."""
    for number, line in enumerate(islice(io.StringIO(text[:65536], newline=""), MOST_TITLE_LINES + 1), 1):
        delimiter = max(",;\t|", key=line.count)
        names = [name.strip() for name in next(csv.reader([line], delimiter=delimiter, skipinitialspace=True), [])]
        if len({plain_name(name) for name in names} & set(map(plain_name, fields))) >= 2:
            return number, delimiter, names
    raise SourceError("has no header row with the table's columns")


def _with_doubled_quotes(text: str, delimiter: str) -> str:
    """Spark escapes a quote with a backslash. Other tools double it, and so never write `\\"` before a letter."""
    if not re.search(rf'\\"[^"\r\n{delimiter}]', text):
        return text
    return _SPARK_CELL.sub(lambda cell: "\\".join(part.replace('\\"', '""') for part in cell[0].split("\\\\")), text)


def _repair(field: str, delimiter: str) -> Callable[[str], str] | None:
    """Undoes a tool's own spelling of a column's values, where it has only one meaning."""
    if field.endswith("_id"):
        return _whole_id
    if field.endswith("_quantity") and delimiter == ";":
        return lambda cell: cell.replace(",", ".")
    return None


def _whole_id(cell: str) -> str:
    """pandas writes a column of numbers that has gaps as floats, which are exact below 2**53."""
    return cell[:-2] if re.fullmatch(r"[0-9]{1,16}\.0", cell) and int(cell[:-2]) < 2**53 else cell
