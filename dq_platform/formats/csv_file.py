"""The one CSV reader. It takes files as people save them: with titles above the header, and any usual separator."""

import csv
import io
import re
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import islice
from typing import TYPE_CHECKING, Self

if TYPE_CHECKING:
    from _csv import Reader

    import pyarrow as pa

SEPARATORS = ",;\t|"
MAX_CELL_CHARACTERS = 16 * 2**20
# The header is looked for in this much of the text.
_TOP_CHARACTERS = 130_000
_EXCEL_HINT = re.compile(r'"?sep=([^\w"\r\n])"?[,;\t ]*[\r\n]', re.IGNORECASE)


@dataclass(frozen=True)
class CsvFile:
    separator: str
    names: list[str]
    # The text above the header, the header itself, and the text below it.
    titles: str
    header: str
    body: str

    @property
    def header_line(self) -> int:
        return len(list(_lines(self.titles))) + 1

    @property
    def header_row(self) -> int:
        """As Excel numbers it: it hides a `sep=` line, and a line break inside a cell starts no row."""
        hidden = 1 if _EXCEL_HINT.match(self.titles) else 0
        return len(list(_reader(islice(_lines(self.titles), hidden, None), self.separator))) + 1

    @property
    def is_padded(self) -> bool:
        """Whether the writer puts spaces around its separators, as in `id, amount`."""
        _, *others = next(csv.reader(_lines(self.header), delimiter=self.separator))
        return bool(others) and all(name != name.strip() for name in others)

    def without_padding_around_quotes(self) -> Self:
        padded_cell = rf'(?:^|(?<=[{re.escape(self.separator)}\r\n])) *+("(?:[^"]++|"")*+") *+'
        return replace(self, body=re.sub(padded_cell, r"\1", self.body))

    def without_spark_escapes(self) -> Self:
        """Spark escapes a quote with a backslash. Other tools double it, and so never write `\\"` before a letter."""
        if not re.search(rf'\\"[^"\r\n{re.escape(self.separator)}]', self.body):
            return self

        def unescaped(cell: re.Match[str]) -> str:
            return "\\".join(part.replace('\\"', '""') for part in cell[0].split("\\\\"))

        return replace(self, body=re.sub(r'(?s)"(?:[^"\\]++|\\.)*+"', unescaped, self.body))

    def rows(self) -> Iterator[list[str] | csv.Error]:
        """The cells of each row below the header. A broken row gives its error, and the reading goes on."""
        csv.field_size_limit(max(csv.field_size_limit(), MAX_CELL_CHARACTERS))
        reader = _reader(_lines(self.body), self.separator, strict=True)
        while True:
            try:
                yield from reader
                return
            except csv.Error as error:
                yield error

    def row_texts(self) -> Iterator[tuple[str, int]]:
        """Each row as it is written, with its number of cells."""
        lines, start = list(_lines(self.body)), 0
        reader = _reader(lines, self.separator)
        for cells in reader:
            yield "".join(lines[start : reader.line_num]), len(cells)
            start = reader.line_num

    def columns(self) -> pa.Table:
        """All rows at once, which is several times faster. The columns are c0, c1 and so on, since names may repeat."""
        import pyarrow as pa
        import pyarrow.csv

        if not self.separator.isascii():
            raise csv.Error("its separator is not an ASCII character")
        names = [f"c{index}" for index in range(len(self.names))]
        cause = "a quote is not closed"

        def on_wrong_width(row: pyarrow.csv.InvalidRow) -> str:
            nonlocal cause
            if not row.text.strip(f" \t{self.separator}"):
                return "skip"
            cause = f"row {row.number} below the header has {row.actual_columns} cells, not {len(names)}"
            return "error"

        try:
            return pyarrow.csv.read_csv(
                pa.BufferReader(f"{self.body}\n".encode()),
                pyarrow.csv.ReadOptions(column_names=names, use_threads=False, block_size=MAX_CELL_CHARACTERS),
                pyarrow.csv.ParseOptions(
                    delimiter=self.separator, newlines_in_values=True, invalid_row_handler=on_wrong_width
                ),
                pyarrow.csv.ConvertOptions(column_types=dict.fromkeys(names, pa.string())),
            )
        except pa.ArrowInvalid:
            # Arrow's own message quotes the row.
            raise csv.Error(cause) from None


def read_csv(text: str, count_known: Callable[[list[str]], int], *, most_title_lines: int) -> CsvFile | None:
    """The header is the first row with the most names that the caller knows. None if the text is empty."""
    text = text.rstrip("\x1a")  # The end-of-file mark of DOS.
    lines = list(_lines(text[:_TOP_CHARACTERS]))
    hint = _EXCEL_HINT.match(text)
    candidates = []
    for index in range(min(len(lines), most_title_lines + 1)):
        titles = "".join(lines[:index])
        sniffed = _sniff(text[len(titles) : len(titles) + 4096])
        for separator in [hint[1], *sniffed] if hint else sniffed:
            reader = _reader(lines[index:], separator)
            names = next(reader)
            candidates.append(CsvFile(separator, names, titles, "".join(lines[index : index + reader.line_num]), ""))
    if not candidates:
        return None
    best = max(candidates, key=lambda file: (count_known(file.names), -len(file.titles), len(file.names)))
    return replace(best, body=text[len(best.titles) + len(best.header) :])


def _sniff(text: str) -> list[str]:
    """The separator of the first row. A name may hold another, as in `id;amount, net`, so there can be several."""
    # Quoted cells are left out, since the sniffer would take a separator from inside them.
    row = next(_lines(re.sub(r"\"[^\"]*\"|[\"']", "", text)), "")
    found, others = [], SEPARATORS
    with suppress(csv.Error):
        while others:
            found.append(csv.Sniffer().sniff(row, others).delimiter)
            others = others.replace(found[-1], "")
    return found or [","]


def _lines(text: str) -> Iterator[str]:
    return io.StringIO(text, newline="")


def _reader(lines: Iterable[str], separator: str, *, strict: bool = False) -> Reader:
    return csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=strict)
