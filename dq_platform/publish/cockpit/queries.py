"""The files in cockpit/sql/, and the tables that they read."""

from functools import cache
from pathlib import Path

from dq_platform.catalog.parsing import outline

_FOLDER = Path(__file__).with_name("sql")


@cache
def query_texts() -> dict[str, str]:
    return {path.stem: path.read_text("utf-8") for path in sorted(_FOLDER.glob("*.sql"))}


@cache
def input_tables() -> tuple[str, ...]:
    return tuple(sorted({name for text in query_texts().values() for name, _ in outline(text).references}))
