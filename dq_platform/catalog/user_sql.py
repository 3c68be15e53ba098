"""Users' own SQL files. A broken one fails its own asset, and never keeps the rest from loading or alerting."""

import re
from collections.abc import Callable, Collection, Iterable, Mapping
from functools import partial
from graphlib import CycleError, TopologicalSorter
from pathlib import Path

import duckdb
from sqlglot import exp

from dq_platform.catalog.catalog import Catalog
from dq_platform.catalog.dialect import duckdb_casts, to_databricks, to_duckdb
from dq_platform.catalog.functions import inline_functions
from dq_platform.catalog.header import Column, read_columns
from dq_platform.catalog.names import LONGEST_NAME, Names
from dq_platform.catalog.parsing import parse_query, tables_in
from dq_platform.catalog.scopes import days_back, references
from dq_platform.catalog.table import CUSTOM, Table
from dq_platform.errors import SettingsError, WarehouseError
from dq_platform.formats import duck
from dq_platform.formats.decoding import decoded
from dq_platform.settings.parameters import Parameters

REQUIRED = ("subject", "detected_at", "evidence")
# Any other column of a user's kind is ignored, even if a built-in kind has one of its name.
OPTIONAL = (
    *("recovered_at", "recovery", "is_noise", "waits_for", "run_id", "workspace_id", "asset_id", "dataset_name"),
    *("severity", "owner_name", "data_product", "environment", "rule_id", "rule_version", "dropping_rule_id"),
)
_STORABLE = re.compile(r"(STRING|BINARY|BOOLEAN|INT|BIGINT|FLOAT|DOUBLE|DECIMAL|DATE|TIMESTAMP|ARRAY|STRUCT)([(<]|$)")
_WIDER = {"HUGEINT": "BIGINT", "UBIGINT": "BIGINT", "SMALLINT": "INT", "TINYINT": "INT", "FLOAT": "DOUBLE"}


class UserTable(Table):
    """Its types are inferred. A kind of finding always has the same columns, so its rows outlive a broken edit."""

    def __init__(self, name: str, text: str, finding_columns: Iterable[Column]) -> None:
        super().__init__(name, CUSTOM, text)
        self.is_state, self.is_derived = False, not self.checked_table
        self.description = self.description or self.finding or f"From {name}.sql."
        self.grain = self.grain or "as its query gives it"
        self.inputs, self.columns = (), ()
        if self.finding:
            self.columns = tuple(c for c in finding_columns if c.name in (*REQUIRED, "subject_id", *OPTIONAL))

    def read_inputs(self) -> None:
        self._own_query = parse_query(self.text, "it")
        # Without its comments and its last semicolon, so that it can stand inside another query.
        self.statement = to_databricks(self._own_query)
        names = {".".join(part.name for part in table.parts).lower() for table in tables_in(self._own_query)}
        self.inputs = tuple(sorted(names))

    def _as_findings(self, given: Collection[str]) -> str:
        values = {column.name: column.name if column.name in given else "NULL" for column in self.columns}
        values |= {name: f"coalesce(CAST({name} AS STRING), '')" for name in ("subject", "evidence")}
        place = ", ".join(f"CAST({values[name]} AS STRING)" for name in ("environment", "workspace_id"))
        values["subject_id"] = f"concat_ws('|', {place}, {values['subject']})"
        known = " ".join(f"WHEN '{word.lower()}' THEN '{word}'" for word in ("Low", "Medium", "High", "Critical"))
        values["severity"] = f"CASE lower(CAST({values['severity']} AS STRING)) {known} END"
        columns = ", ".join(f"{value} AS {name}" for name, value in values.items())
        return f"SELECT {columns} FROM (\n{self.statement}\n) AS own WHERE detected_at IS NOT NULL"

    def infer_columns(self, tables: Mapping[str, Table], parameters: Parameters) -> None:
        with duck.scratch() as connection:
            for name in self.inputs:
                if name not in tables or tables[name].problem or tables[name].checked_table:
                    raise WarehouseError(f"it reads {name}, which is no table of dq_platform, or is broken.")
                connection.execute(
                    f'CREATE TEMPORARY TABLE "{name}" AS SELECT {duckdb_casts(tables[name].columns, "NULL")} LIMIT 0'
                )
            try:
                described = connection.execute(
                    f"DESCRIBE {to_duckdb(inline_functions(self._own_query), parameters)}"
                ).fetchall()
            except duckdb.Error as error:
                raise WarehouseError(str(error).partition("\n\nLINE")[0]) from None
        given = [name.lower() for name, *_ in described]
        if odd := [name for name in given if not re.fullmatch(r"[a-z]\w*", name) or given.count(name) > 1]:
            raise WarehouseError(f"give the column {odd[0]} a plain name of its own, with AS.")
        wanted = [*(REQUIRED if self.finding else ()), *self.key, self.scope]
        if missing := [name for name in wanted if name and name not in given]:
            raise WarehouseError(f"it must give the column {missing[0]}.")
        if self.finding:
            self.statement = self._as_findings(given)
        else:
            declared = read_columns(self.header.get("columns", ""))
            self.columns = tuple(_column(name.lower(), type_, declared) for name, type_, *_ in described)
        if self.checked_table and self.header.get("severity", "error").strip().lower() not in ("warn", "error"):
            raise WarehouseError("its severity must be warn or error.")
        if self.checked_table and self.runs not in ("cycle", "daily"):
            raise WarehouseError("`runs` must be cycle or daily.")
        # These raise if the header does not fit the query.
        references(self)
        days_back(self)


def _column(name: str, duckdb_type: str, declared: Mapping[str, Column]) -> Column:
    inferred = _WIDER.get(duckdb_type) or exp.DataType.build(duckdb_type, dialect="duckdb", udt=True).sql("databricks")
    own = declared.get(name, Column(name, "", ""))
    type_ = own.type or inferred.replace("TIMESTAMP_NTZ", "TIMESTAMP")
    parsed = exp.DataType.build(type_, dialect="databricks", udt=True)
    if not all(_STORABLE.match(part.sql("databricks")) for part in parsed.find_all(exp.DataType)):
        raise WarehouseError(f"its column {name} is of type {type_}, which cannot be stored; cast it to STRING.")
    return Column(name, parsed.sql("databricks"), own.description)


def with_user_sql(built_in: Catalog, folder: Path, parameters: Parameters) -> Catalog:
    if not folder.is_dir():
        raise SettingsError(f"custom_sql names {folder}, which is no folder.")
    own: dict[str, UserTable] = {}
    names = Names(built_in)
    for path in sorted(
        path
        for path in folder.rglob("*")
        if path.suffix.lower() == ".sql" and path.name[0] not in ".~" and path.is_file()
    ):
        name = re.sub(r"[^a-z0-9]+", "_", path.stem.lower()).strip("_")
        text = (decoded(path.read_bytes()) or "").removeprefix("\ufeff").replace("\r\n", "\n")
        table = UserTable(name, text, built_in.gathering.columns)
        if not names.take(table):
            # No file's own name has two underscores in a row.
            table = UserTable(f"custom__{len(own) + 1}_{name[:LONGEST_NAME]}", text, built_in.gathering.columns)
            table.problem = f"{path.name} needs another name: one that is free, is no keyword and starts with a letter."
        own[table.name] = table

    tables: dict[str, Table] = {**built_in, **own}
    for table in own.values():
        _unless_broken(table, table.read_inputs)
    _break_cycles(own, built_in)
    for name in TopologicalSorter({name: table.inputs for name, table in own.items()}).static_order():
        if name in own:
            _unless_broken(own[name], partial(own[name].infer_columns, tables, parameters))
    for table in own.values():
        checked = tables.get(table.checked_table)
        if table.checked_table and (not checked or checked.problem or checked.checked_table):
            table.problem = table.problem or f"{table.name}.sql checks {table.checked_table}, which is no table."
        elif checked and not checked.is_public:
            # A check shows on an asset, and a view or plumbing is none.
            table.checked_table = _first_asset_after(checked, built_in)
        if table.problem:
            table.inputs, table.key, table.scope, table.checked_table, table.is_derived = (), (), "", "", True
    return Catalog([*built_in.files, *own.values()])


def _first_asset_after(table: Table, built_in: Catalog) -> str:
    readers = [reader for reader in built_in.values() if table.name in reader.inputs]
    if not readers:
        return built_in.stored[0].name
    return next((reader.name for reader in readers if reader.is_public), None) or _first_asset_after(
        readers[0], built_in
    )


def _unless_broken(table: UserTable, step: Callable[[], None]) -> None:
    try:
        if not table.problem:
            step()
    except Exception as error:  # The libraries raise all sorts on odd SQL.
        table.problem, table.inputs = f"{table.name}.sql: {error}", ()


def _break_cycles(own: Mapping[str, UserTable], built_in: Catalog) -> None:
    while True:
        graph = {name: table.inputs for name, table in {**built_in, **own}.items()}
        graph[built_in.gathering.name] += tuple(name for name, table in own.items() if table.finding)
        try:
            return TopologicalSorter(graph).prepare()
        except CycleError as error:
            cycle = error.args[1]
            table = max((own[name] for name in cycle if name in own), key=lambda table: bool(table.finding))
            table.problem, table.inputs = f"{table.name}.sql: it depends on itself, through {' -> '.join(cycle)}.", ()
