"""One file of sql/. It is parsed on first use."""

import re
from dataclasses import dataclass
from functools import cache, cached_property
from itertools import dropwhile

from sqlglot import exp

from dq_platform.catalog.functions import SQL_FOLDER, inline_functions
from dq_platform.catalog.header import Column, listed, one_line, read_columns, read_header
from dq_platform.catalog.parsing import outline, parse_query
from dq_platform.errors import WarehouseError

# A raw table's query reads `records`, and gives these columns besides those that are stored.
RECORDS = "records"
REJECTION_COLUMNS = ("file", "position", "problem")
LOAD_ID = "loaded_at"
# The group of users' own files.
CUSTOM = "custom"
# The lake's two locks. The tables of the folder `incidents` have their own, so that a long load holds up no page.
WRITER, INCIDENTS = "writer", "incidents"


@dataclass(frozen=True)
class Follow:
    """A changed row of `source` (a table or its alias) makes stale the rows whose `own_column` equals its `column`."""

    source: str
    column: str
    own_column: str


class Table:
    """It is raw (parsed from records), state (written by Python), a view, a check, or else derived."""

    def __init__(self, name: str, group: str, text: str) -> None:
        self.name, self.group, self.text = name, group, text
        self.header = read_header(text)
        self.description = one_line(self.header.get("description", ""))
        self.grain = one_line(self.header.get("grain", ""))
        self.key = listed(self.header.get("key", ""))
        self.scope = one_line(self.header.get("scope", ""))
        self.checked_table = one_line(self.header.get("checks", ""))
        self.finding = one_line(self.header.get("finding", ""))
        # Why a user's file cannot be run.
        self.problem: str | None = None
        self.is_custom = group == CUSTOM
        self.lock = INCIDENTS if group == INCIDENTS else WRITER
        self.declares_columns = f"\nCREATE TABLE {name} " in text
        self.is_state = self.declares_columns and "gathers" not in self.header
        self.is_raw = group == "sources" and bool(re.search(rf"\bFROM {RECORDS}\b", text))
        # A user's file is always a table that people read.
        storage = "table" if self.is_custom else one_line(self.header.get("storage", "table"))
        self.is_view, self.may_be_view = storage == "view", storage == "table or view"
        self.is_public = storage not in ("view", "plumbing") and not self.checked_table
        self.is_derived = not (self.is_raw or self.is_state or self.is_view or self.checked_table)

    @property
    def id(self) -> str:
        """Checks on different tables may share a name."""
        return f"{self.checked_table}.{self.name}" if self.checked_table else self.name

    @property
    def runs(self) -> str:
        """When a check runs by itself: in each `cycle`, `daily`, or in the `upkeep`."""
        return one_line(self.header.get("runs", "cycle"))

    @property
    def body(self) -> str:
        """The SQL below the header."""
        return "\n".join(dropwhile(lambda line: line.startswith("--"), self.text.strip().splitlines()))

    @cached_property
    def follows(self) -> tuple[Follow, ...]:
        follows = []
        for entry in listed(self.header.get("follows", "")):
            followed, _, own_column = entry.replace(" ", "").partition("=")
            source, _, column = followed.partition(".")
            follows.append(Follow(source.lower(), column, own_column or self.scope))
        return tuple(follows)

    @cached_property
    def statement(self) -> str:
        """The SELECT that gives its rows."""
        return self.text

    @cached_property
    def query(self) -> exp.Query:
        """That SELECT with the shared functions written out, so that no engine needs them installed."""
        return inline_functions(parse_query(self.statement, f"{self.name}.sql"))

    @cached_property
    def inputs(self) -> tuple[str, ...]:
        """The tables and views that it reads, or that Python writes it with."""
        if self.declares_columns:
            return listed(self.header.get("written_with", ""))
        return tuple(sorted({name for name, _ in outline(self.text, self.name).references} - {RECORDS}))

    @cached_property
    def columns(self) -> tuple[Column, ...]:
        given = outline(self.text, self.name).columns
        names = [column.name for column in given]
        if self.is_raw:
            names = [*(name for name in names if name not in REJECTION_COLUMNS), LOAD_ID]
        own = (
            dict(zip(names, given, strict=True))
            if self.declares_columns
            else read_columns(self.header.get("columns", ""))
        )
        return tuple(self._documented(name, own.get(name), shared_columns().get(name)) for name in names)

    def _documented(self, name: str, own: Column | None, shared: Column | None) -> Column:
        candidates = [column for column in (own, shared) if column]
        if not (type_ := next((column.type for column in candidates if column.type), None)):
            raise WarehouseError(f"{self.name}.sql must describe its column {name}, as `--   {name} TYPE: meaning`.")
        return Column(name, type_, next((column.description for column in candidates if column.description), ""))

    @cached_property
    def time_column(self) -> str | None:
        """The first timestamp. Stored rows are ordered by it, so that recent ones share their files."""
        return next((column.name for column in self.columns if column.type == "TIMESTAMP"), None)


def of_lock(name: str, lock: str) -> str:
    """The name of a file or folder of which each lock's holder has its own."""
    return name if lock == WRITER else f"{name}-{lock}"


@cache
def shared_columns() -> dict[str, Column]:
    return read_columns((SQL_FOLDER / "columns.txt").read_text("utf-8"))
