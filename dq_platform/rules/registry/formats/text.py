"""Bytes -> text."""

from dq_platform.formats.decoding import decoded
from dq_platform.rules.registry.grid import Fault


def decode(content: bytes) -> str:
    if (text := decoded(content)) is None:
        raise Fault("it is not text in UTF-8, UTF-16 or Windows-1252; if it is a workbook, name it .xlsx")
    return text
