"""The files in cockpit/sql/, and the tables that they read."""

from functools import cache
from pathlib import Path

from dq_platform.catalog.parsing import outline
from dq_platform.publish.status import document

_FOLDER = Path(__file__).with_name("sql")


@cache
def query_texts() -> dict[str, str]:
    return {path.stem: path.read_text("utf-8") for path in sorted(_FOLDER.glob("*.sql"))}


@cache
def input_tables() -> tuple[str, ...]:
    """No query reads table_status: the page takes its rows from the copy that `dq-platform status` reads."""
    queried = {name for text in query_texts().values() for name, _ in outline(text).references}
    return tuple(sorted({*queried, document.TABLE}))
