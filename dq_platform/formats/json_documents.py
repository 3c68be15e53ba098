"""Finds the records in arrays, envelopes, REST pages and pretty-printed JSON, wherever the text was cut.

It stops between two records and goes on from there, so a document is never held whole, nor read twice.
"""

import re
from dataclasses import dataclass, field

import msgspec

from dq_platform.formats.records import CUT_OFF, MAX_RECORD_BYTES, NOT_JSON, TOO_DEEP, TOO_LARGE

ARRAY, ENVELOPE = "]", "}"
# Python's recursion limit lets a value be at least this deep.
SAFE_DEPTH = 500
_SEPARATORS = re.compile(rb"(?:[\s,]+|\xef\xbb\xbf)*+")
_ARRAY_START = re.compile(rb"\[(?=\s*[{\]])")
_ENVELOPE_START = re.compile(rb'\{\s*(?:"\w+"\s*:\s*(?:"[^"]*"|[\w.]+)\s*,\s*){0,8}"(?:records|events)"\s*:\s*\[')
# The REST API leaves `events` out of a page that has none.
_EMPTY_PAGE = re.compile(rb'\{(?:[\s,]|"(?:(?:next|prev)_page_token|events)"\s*:\s*(?:"[^"]*"|null))*\}')
_MAYBE_RECORD = re.compile(rb'\{\s*(?:"|\Z)|\n[{\[]')
# After a broken record, one of these keys tells the next record from an object inside the broken one.
_RECORD_KEYS = frozenset(
    {"category", "Category", "event_type", "change_time", "period_start_time", "price_start_time", "usage_start_time"}
)


class _Envelope(msgspec.Struct):
    records: list[msgspec.Raw] | None = None
    events: list[msgspec.Raw] | None = None


_skip = msgspec.json.Decoder(msgspec.Raw).decode
_envelope = msgspec.json.Decoder(_Envelope).decode
_members = msgspec.json.Decoder(dict[str, msgspec.Raw]).decode


def _end_of_value(text: bytes | memoryview) -> int | str:
    """Where the first JSON value and the space after it end; or else CUT_OFF, NOT_JSON or TOO_DEEP."""
    try:
        _skip(text)
    except RecursionError:
        return TOO_DEEP
    except msgspec.DecodeError as error:
        if not (fault := re.search(r"(trailing characters)? \(byte (\d+)\)", str(error))):
            return CUT_OFF
        if fault[1]:
            return int(fault[2]) - 1
        # A number that ends in `-`, `.` or `e` is reported as a fault at the very end.
        return CUT_OFF if int(fault[2]) >= len(text) and text[-1] in b"+-.eE" else NOT_JSON
    return len(text)


@dataclass
class Scan:
    """One pass over `data`. `inside` and `is_lost` carry over to the pass over what follows `taken`."""

    data: bytes
    # The lists that are open, innermost last.
    inside: str = ""
    # Whether a broken record was refused, and the next whole one is still to be found.
    is_lost: bool = False
    taken: int = 0
    # One for each record; blank for one that is refused.
    texts: list[bytes] = field(default_factory=list)
    refused: list[tuple[int, str]] = field(default_factory=list)

    def run(self) -> Scan:
        while self._recover() if self.is_lost else self._step():
            pass
        return self

    @property
    def is_unfinished(self) -> bool:
        return self.taken < len(self.data.rstrip()) or (bool(self.inside) and not self.is_lost)

    def _step(self) -> bool:
        """Takes one value, or one end of a list. False if that needs more bytes."""
        at = self.taken = _SEPARATORS.match(self.data, self.taken).end()  # type: ignore[union-attr]
        if at == len(self.data) or b"\xef\xbb".startswith(self.data[at : at + 3]):
            return False
        if self.inside and self.data[at] == ord("]"):
            return self._close(at)
        if not self.inside and _ARRAY_START.match(self.data, at):
            self.inside, self.taken = ARRAY, at + 1
            return True
        end = self._end(at) if self.data[at] in b"{[" else NOT_JSON
        if start := _ENVELOPE_START.match(self.data, at):
            if self.inside.endswith(ENVELOPE):
                self.inside = self.inside[:-1]
                self._refuse(CUT_OFF)
            if isinstance(end, str):
                self.inside, self.taken = self.inside + ENVELOPE, start.end()
                return True
        if isinstance(end, int):
            self.texts += self._records_in(self.data[at:end])
            self.taken = end
        elif end != CUT_OFF:
            self._refuse(end)
            self.is_lost, self.taken = True, at + 1
        return end != CUT_OFF

    def _end(self, at: int) -> int | str:
        end = _end_of_value(memoryview(self.data)[at:])
        if end == CUT_OFF and len(self.data) - at > MAX_RECORD_BYTES:
            return TOO_LARGE
        return at + end if isinstance(end, int) else end

    def _close(self, at: int) -> bool:
        # What follows an envelope's list, such as page tokens, is read as the end of an object.
        opening = b'{"":[' if self.inside.endswith(ENVELOPE) else b"["
        rest = self.data[at : at + 65536] if self.inside.endswith(ENVELOPE) else b"]"
        end = _end_of_value(opening + rest)
        if end == CUT_OFF and at + len(rest) == len(self.data):
            return False
        self.inside, self.taken = self.inside[:-1], at + (end - len(opening) if isinstance(end, int) else 1)
        return True

    def _recover(self) -> bool:
        """Moves on to the next record, envelope or unindented line."""
        while found := _MAYBE_RECORD.search(self.data, self.taken):
            at = self.taken = found.start()
            is_new_line = found[0].startswith(b"\n")
            if _ENVELOPE_START.match(self.data, at + 1 if is_new_line else at):
                self.inside = self.inside.removesuffix(ENVELOPE)
                break
            if is_new_line:
                # Too little of the line is there to tell whether it opens an envelope.
                if self._end(at) == CUT_OFF:
                    return False
                break
            if (end := self._end(at)) == CUT_OFF:
                return False
            if isinstance(end, int) and _is_record(self.data[at:end]):
                break
            step = self._before_too_deep(at) if end == TOO_DEEP else 1
            self.taken = end if isinstance(end, int) else at + step
        else:
            # A last line end stays, since it may come before a record.
            self.taken = max(self.taken, len(self.data) - 1 if self.data.endswith(b"\n") else len(self.data))
            return False
        self.is_lost = False
        return True

    def _before_too_deep(self, at: int) -> int:
        """How many bytes to pass over. Each try can go as deep as the stack, so small steps would take minutes."""
        length = SAFE_DEPTH
        while at + length < len(self.data) and _end_of_value(self.data[at : at + 2 * length]) != TOO_DEEP:
            length *= 2
        return min(length, len(self.data) - at)

    def _records_in(self, value: bytes) -> list[bytes]:
        try:
            content = _envelope(value)
        except msgspec.DecodeError, RecursionError, UnicodeDecodeError:
            return [value]
        if content != _Envelope():
            return [bytes(record) for record in (content.records or []) + (content.events or [])]
        return [] if not self.inside.endswith(ENVELOPE) and _EMPTY_PAGE.match(value) else [value]

    def _refuse(self, why: str) -> None:
        self.refused.append((len(self.texts), why))
        self.texts.append(b"")


def _is_record(value: bytes) -> bool:
    try:
        return not _RECORD_KEYS.isdisjoint(_members(value))
    except msgspec.DecodeError, RecursionError, UnicodeDecodeError:
        return False
