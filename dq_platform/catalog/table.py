"""One file of sql/. It is parsed on first use."""

import hashlib
from dataclasses import dataclass
from functools import cache, cached_property
from itertools import dropwhile

from sqlglot import exp

from dq_platform.catalog.functions import SQL_FOLDER, function_texts, inline_functions
from dq_platform.catalog.header import Column, listed, one_line, read_columns, read_header
from dq_platform.catalog.parsing import parse, tables_in
from dq_platform.errors import WarehouseError
from dq_platform.settings.parameters import Parameters, used_in

# A raw table's query reads `records`, and gives these columns besides those that are stored.
RECORDS = "records"
REJECTION_COLUMNS = ("file", "position", "problem")
LOAD_ID = "loaded_at"
# The group of users' own files.
CUSTOM = "custom"


@dataclass(frozen=True)
class Follow:
    """A changed row of `source` (a table or its alias) makes stale the rows whose `own_column` equals its `column`."""

    source: str
    column: str
    own_column: str


class Table:
    """One file of sql/. It is raw (parsed from records), state (a CREATE TABLE), a check, or else derived."""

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
        self.is_raw = group == "raw"
        self.is_state = f"\nCREATE TABLE {name} " in text
        self.is_derived = not (self.is_raw or self.is_state or self.checked_table)

    @property
    def body(self) -> str:
        """The SQL below the header."""
        return "\n".join(dropwhile(lambda line: line.startswith("--"), self.text.strip().splitlines()))

    @cached_property
    def follows(self) -> tuple[Follow, ...]:
        entries = (entry.replace(" ", "").partition("=") for entry in listed(self.header.get("follows", "")))
        return tuple(Follow(*source.split("."), own or self.scope) for source, _, own in entries)  # type: ignore[call-arg]

    @cached_property
    def _parsed(self) -> exp.Expr:
        return parse(self.text, self.name)

    @cached_property
    def query(self) -> exp.Query:
        """The file's query with the shared functions written out, so that no engine needs them installed."""
        if not isinstance(self._parsed, exp.Query):
            raise WarehouseError(f"{self.name}.sql must hold one SELECT.")
        return inline_functions(self._parsed)

    @cached_property
    def inputs(self) -> tuple[str, ...]:
        if self.is_state:
            return listed(self.header.get("written_with", ""))
        return tuple(sorted({table.name for table in tables_in(self._parsed)} - {RECORDS}))

    @cached_property
    def columns(self) -> tuple[Column, ...]:
        if self.is_state:
            declared = map(_declared_column, self._parsed.this.expressions)
            return tuple(self._documented(own.name, own, shared_columns().get(own.name)) for own in declared)
        names = list(self._parsed.named_selects)  # type: ignore[attr-defined]
        if self.is_raw:
            names = [*(name for name in names if name not in REJECTION_COLUMNS), LOAD_ID]
        own = read_columns(self.header.get("columns", ""))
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

    def arguments(self, parameters: Parameters) -> Parameters:
        """Those of the parameters that this file uses."""
        return used_in(self.text, parameters)

    def fingerprint(self, parameters: Parameters) -> str:
        """Changes with everything but the inputs that could change the result."""
        material = (self.text, _shared_text(), self.arguments(parameters))
        return hashlib.sha256(repr(material).encode()).hexdigest()[:16]


@cache
def shared_columns() -> dict[str, Column]:
    return read_columns((SQL_FOLDER / "columns.txt").read_text("utf-8"))


@cache
def _shared_text() -> str:
    return hashlib.sha256(repr((function_texts(), shared_columns())).encode()).hexdigest()


def _declared_column(definition: exp.ColumnDef) -> Column:
    comment = "".join(constraint.kind.name for constraint in definition.constraints)
    return Column(definition.name, definition.args["kind"].sql("databricks"), comment)
