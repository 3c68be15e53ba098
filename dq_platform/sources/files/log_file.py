"""Reads what is new in one log file, whatever its format, and says how far it got."""

import codecs
import gzip
import json
import math
import re
import tempfile
import zlib
from collections.abc import Callable, Collection, Iterator
from dataclasses import dataclass
from pathlib import Path, PurePosixPath
from typing import NamedTuple

from dq_platform.errors import SourceError
from dq_platform.formats.json_documents import Scan
from dq_platform.formats.json_lines import whole_lines
from dq_platform.formats.records import Records
from dq_platform.sources.files.csv_rows import csv_records
from dq_platform.sources.files.parquet_rows import parquet_records

CHUNK_BYTES = 8 * 2**20
# For the formats that are held in memory: CSV, gzip and UTF-16.
MAX_WHOLE_FILE_BYTES = 512 * 2**20
# The bytes before the read position that must be unchanged for a file to count as grown, not replaced.
SEAM_BYTES = 1024
_JSON_SUFFIXES = {".json", ".jsonl", ".ndjson"}
_CSV_SUFFIXES = {".csv", ".tsv"}
_GZIP, _PARQUET, _ZIP = b"\x1f\x8b", b"PAR1", b"PK\x03\x04"
_LINE_END = re.compile(rb"[ \t\r]*\n")


@dataclass(frozen=True)
class LogFile:
    name: str
    size: int
    # Changes when the file does.
    stamp: str
    read: Callable[[int, int], bytes]
    # In epoch seconds. Where it is not known, every reread takes the file.
    modified_at: float = math.inf


class Position(NamedTuple):
    stamp: str = ""
    offset: int = 0
    # The lines, or the records of documents, before the offset.
    passed: int = 0
    seam: int = 0
    # Where the offset lies in a JSON document: see Scan.
    inside: str = ""
    is_lost: bool = False
    # Whether the file ends in the middle of the record after those passed, and since when, in epoch seconds.
    is_unfinished: bool = False
    waiting_since: float = 0


class Piece(NamedTuple):
    records: Records
    # Where to go on once these records are stored; None inside a file that can only be read whole.
    position: Position | None
    is_reread: bool
    # Whether an earlier load read the start of the file.
    is_continued: bool = False


def first_range(file: LogFile, known: Position) -> tuple[int, int]:
    """The start and length of what `read_new` asks for first: the seam, and a chunk after it."""
    start = max(0, known.offset - SEAM_BYTES)
    return start, max(0, min(file.size - start, CHUNK_BYTES + SEAM_BYTES))


def read_new(file: LogFile, known: Position, fields: Callable[[], Collection[str]]) -> Iterator[Piece]:
    """Raises SourceError for a file that is no log, and FileNotFoundError for one that has vanished.

    `fields` names the columns to take from CSV and Parquet.
    """
    start, length = first_range(file, known)
    head = file.read(start, length) if length else b""
    seam = head[: known.offset - start]
    if 0 < known.offset < file.size and zlib.crc32(seam) == known.seam:
        for records, position in _json_pieces(file, known, seam, head[len(seam) :]):
            yield Piece(records, position, is_reread=False, is_continued=known.passed > 0)
        return
    if start:
        head = file.read(0, min(file.size, CHUNK_BYTES)) if file.size else b""
    is_reread = known.passed > 0
    if _is_plain_json(file.name, head):
        bom = len(codecs.BOM_UTF8) if head.startswith(codecs.BOM_UTF8) else 0
        for records, position in _json_pieces(file, Position(offset=bom), head[:bom], head[bom:]):
            yield Piece(records, position, is_reread)
        return
    end = Position()
    for records, end in _whole_file(file, head, fields):  # noqa: B007 - the last position is the file's
        yield Piece(records, None, is_reread)
    yield Piece(Records.of([], 1), Position(file.stamp, passed=end.passed, is_unfinished=end.is_unfinished), is_reread)


def _is_plain_json(name: str, head: bytes) -> bool:
    if head.startswith((_GZIP, _PARQUET, _ZIP)) or not json.detect_encoding(head).startswith("utf-8"):
        return False
    opening = head[:4096].removeprefix(codecs.BOM_UTF8).lstrip()[:1]
    return opening in (b"", b"{", b"[") or PurePosixPath(name).suffix.lower() in _JSON_SUFFIXES


def _json_pieces(file: LogFile, at: Position, seam: bytes, data: bytes) -> Iterator[tuple[Records, Position]]:
    offset, passed, inside, is_lost = at.offset, at.passed, at.inside, at.is_lost
    while True:
        is_unfinished = False
        if passed and not is_lost and not seam.endswith(b"\n") and (late := _LINE_END.match(data)):
            # The line end of a record that was taken without it starts no new line.
            records, taken, count, needs_more = Records.of([], 1), late.end(), 0, False
        elif not inside and not is_lost and (lines := whole_lines(data)):
            records, taken, count = Records.of(lines[0], passed + 1), lines[1], len(lines[0])
            needs_more = taken == len(data) or offset + len(data) < file.size
        else:
            scan = Scan(data, inside, is_lost).run()
            records = Records.of(scan.texts, passed + 1, [(passed + 1 + index, why) for index, why in scan.refused])
            taken, count, needs_more = scan.taken, len(scan.texts), True
            inside, is_lost, is_unfinished = scan.inside, scan.is_lost, scan.is_unfinished
        is_done = needs_more and offset + len(data) >= file.size
        offset, passed = offset + taken, passed + count
        seam, data = (seam + data[max(0, taken - SEAM_BYTES) : taken])[-SEAM_BYTES:], data[taken:]
        stamp = file.stamp if is_done else ""
        yield records, Position(stamp, offset, passed, zlib.crc32(seam), inside, is_lost, is_done and is_unfinished)
        if is_done:
            return
        if needs_more:
            if not (more := file.read(offset + len(data), min(file.size - offset - len(data), CHUNK_BYTES))):
                return  # It has shrunk since it was listed, and the next load sees that.
            data += more


def _whole_file(
    file: LogFile, head: bytes, fields: Callable[[], Collection[str]]
) -> Iterator[tuple[Records, Position]]:
    suffixes = {suffix.lower() for suffix in PurePosixPath(file.name).suffixes}
    is_text = suffixes & (_CSV_SUFFIXES | _JSON_SUFFIXES) and not head.startswith(_ZIP)
    if not (is_text or head.startswith((_GZIP, _PARQUET))):
        raise SourceError("is not JSON, JSON lines, CSV or Parquet")
    with tempfile.TemporaryDirectory() as scratch:
        copy = Path(scratch, "copy")
        with copy.open("wb") as target:
            for start in range(0, file.size, CHUNK_BYTES):
                target.write(file.read(start, min(CHUNK_BYTES, file.size - start)))
        if head.startswith(_PARQUET):
            yield from ((records, Position(passed=end)) for records, end in parquet_records(copy, fields()))
            return
        content = _unpacked(copy, is_gzip=head.startswith(_GZIP))
    if suffixes & _CSV_SUFFIXES:
        for records, passed, is_unfinished in csv_records(content, fields()):
            yield records, Position(passed=passed, is_unfinished=is_unfinished)
        return
    # Half a character at the end is left out. Bytes that are not UTF-8 stay, for their record alone to be refused.
    decoder = codecs.getincrementaldecoder(json.detect_encoding(content))("surrogateescape")
    try:
        plain = decoder.decode(content).encode("utf-8", "surrogateescape")
    except UnicodeError:
        raise SourceError("is not text in UTF-8 or UTF-16") from None
    in_memory = LogFile(file.name, len(plain), "", lambda start, length: plain[start : start + length])
    yield from _json_pieces(in_memory, Position(), b"", plain[:CHUNK_BYTES])


def _unpacked(path: Path, *, is_gzip: bool) -> bytes:
    try:
        with gzip.open(path) if is_gzip else path.open("rb") as source:
            content = source.read(MAX_WHOLE_FILE_BYTES + 1)
    except OSError, EOFError, zlib.error:
        raise SourceError("is damaged or not written to its end") from None
    if len(content) > MAX_WHOLE_FILE_BYTES:
        raise SourceError(f"is over {MAX_WHOLE_FILE_BYTES // 2**20} MiB; export it as plain JSON lines or Parquet")
    return content
