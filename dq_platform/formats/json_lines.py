"""The fast path: splits JSON lines with no copy, and with no Python work for each record."""

import re

import numpy as np
import pyarrow as pa

_HEAD_BYTES = 20
# How a line of an array, an envelope, a REST page or a pretty-printed object begins, and a record's line does not.
_DOCUMENT_LINE = re.compile(
    rb'\n[ \t]*(?:\{[ \t]*(?:[\r\n}]|"(?:records"|events"|next_page_|prev_page_))|\[\s*[{\]]|\[\r?\n|"|\xef\xbb\xbf)'
)
# Where one record ends and the next begins. It cannot occur inside valid JSON.
_BACK_TO_BACK = re.compile(rb'\}\s*\{\s*"\w')


def whole_lines(data: bytes) -> tuple[pa.Array, int] | None:
    """The lines that have their line end, and the bytes that they take. None unless this is one record a line."""
    breaks = np.flatnonzero(np.frombuffer(data, np.uint8) == ord("\n"))
    if not len(breaks):
        return None
    if _DOCUMENT_LINE.search(_heads(data, breaks)) or _BACK_TO_BACK.search(data, 0, int(breaks[0])):
        return None
    offsets = np.concatenate(([0], breaks + 1)).astype(np.int32)
    lines = pa.Array.from_buffers(pa.binary(), len(breaks), [None, pa.py_buffer(offsets), pa.py_buffer(data)])
    return lines, int(offsets[-1])


def _heads(data: bytes, breaks: np.ndarray) -> bytes:
    """The first bytes of every line, each after a line end: far less to search than the lines themselves."""
    windows = np.ndarray(max(0, len(data) - _HEAD_BYTES), f"V{_HEAD_BYTES}", data, strides=(1,))
    return b"\n" + data[:_HEAD_BYTES] + bytes(windows[breaks[breaks < len(windows)]].tobytes()) + data[-_HEAD_BYTES:]
