"""Loads sql/: all its tables, views and checks, and how they depend on each other."""

from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from functools import cache, cached_property
from graphlib import TopologicalSorter

from sqlglot import exp

from dq_platform.catalog.functions import SQL_FOLDER, function_texts
from dq_platform.catalog.generated import gathered, key_check, part_of, rebuild_check
from dq_platform.catalog.parsing import LazyQuery, parse_query, tables_in
from dq_platform.catalog.table import INCIDENTS, Table, shared_columns
from dq_platform.formats.digests import digest
from dq_platform.settings.parameters import Parameters, used_in


class Catalog(Mapping[str, Table]):
    """The tables and views by name, and the checks on them."""

    def __init__(self, files: list[Table]) -> None:
        self.files = files
        self._tables = {file.name: file for file in files if not file.checked_table}
        self.kinds = [file for file in files if file.finding]
        [declared] = (file for file in files if "gathers" in file.header)
        # A finding about incidents opens none, so it is not gathered.
        self.parts = [part_of(declared, kind) for kind in self.kinds if kind.group != INCIDENTS]
        self.gathering = self._tables[declared.name] = gathered(declared, self.parts)
        derived = [table for table in self._tables.values() if table.is_derived]
        self.checks = [file for file in files if file.checked_table]
        self.checks += [key_check(table) for table in derived if table.key and table.is_public]
        self.checks += [rebuild_check(table) for table in derived if table.scope and table.is_custom]
        self.query_of, self.stored_inputs = cache(self._query_of), cache(self._stored_inputs)

    def __getitem__(self, name: str) -> Table:
        return self._tables[name]

    def __iter__(self) -> Iterator[str]:
        return iter(self._tables)

    def __len__(self) -> int:
        return len(self._tables)

    # By identity, so that what is worked out for a catalog can be cached.
    __eq__, __hash__ = object.__eq__, object.__hash__

    @cached_property
    def stored(self) -> list[Table]:
        """All but the views, each after those that it reads."""
        order = TopologicalSorter({name: table.inputs for name, table in self.items()}).static_order()
        return [self[name] for name in order if not self[name].is_view]

    def behind(self, names: Iterable[str]) -> list[Table]:
        """The stored tables that a query on these tables and views reads."""
        tables = (self[name] for name in sorted(names))
        found = (self.stored_inputs(table) if table.is_view else [table] for table in tables)
        return list(dict.fromkeys(table for stored in found for table in stored))

    def _stored_inputs(self, file: Table) -> list[Table]:
        return self.behind(file.inputs)

    def needed_for(self, names: Iterable[str], *, through_state: bool = True) -> list[Table]:
        """The stored tables behind these names and all that they read; `through_state`, also what Python does."""
        needed = set(self.behind(names))
        for table in reversed(self.stored):
            if table in needed and (through_state or not table.is_state):
                needed.update(self.stored_inputs(table))
        return [table for table in self.stored if table in needed]

    def public_inputs(self, names: Collection[str]) -> list[Table]:
        """The tables that people see behind these names. One that plumbing reads is left out if another implies it."""
        reached = set(self.behind(names))
        for table in reversed(self.stored):
            if table in reached and not table.is_public:
                reached.update(self.stored_inputs(table))
        public = [table for table in self.stored if table in reached and table.is_public]
        implied = set(self.needed_for(name for table in public for name in table.inputs))
        return sorted((t for t in public if t.name in names or t not in implied), key=lambda table: table.name)

    def downstream_of(self, tables: Iterable[Table]) -> list[Table]:
        """The derived tables that a change to these can reach."""
        reached, found = set(tables), []
        for table in self.stored:
            if table.is_derived and reached.intersection(self.stored_inputs(table)):
                reached.add(table)
                found.append(table)
        return found

    def lazy(self, name: object, build: Callable[[], exp.Query]) -> LazyQuery:
        """For a query that this catalog and the name decide."""
        return LazyQuery((self._digest, name), build)

    @cached_property
    def _digest(self) -> str:
        files = [(file.name, file.group, file.text) for file in self.files]
        return digest((files, function_texts(), shared_columns()))

    def _query_of(self, file: Table) -> exp.Query:
        """The file's query as an engine gets it."""
        reads_a_view = any(self[name].is_view for name in file.inputs)
        return self.with_views(file.query.copy()) if reads_a_view else file.query

    def with_views(self, query: exp.Query) -> exp.Query:
        """Writes each view out in the query itself, so that no engine needs to store one."""
        for reference in tables_in(query):
            if (view := self.get(reference.name.lower())) and view.is_view:
                reference.replace(in_place_of(reference, view, self.query_of(view).copy()))
        return query

    def text_of(self, file: Table) -> str:
        """Its text, and that of each view that it reads."""
        views = (self[name] for name in file.inputs if self[name].is_view)
        return "\n".join([file.text, *map(self.text_of, views)])

    def arguments(self, file: Table, parameters: Parameters) -> Parameters:
        """Those of the parameters that the file uses."""
        return used_in(self.text_of(file), parameters)


def in_place_of(reference: exp.Table, view: Table, query: exp.Query) -> exp.Subquery:
    """The view's rows under the reference's name, with the types that a stored table would have."""
    casts = ", ".join(f"CAST(`{column.name}` AS {column.type}) AS `{column.name}`" for column in view.columns)
    typed = parse_query(f"SELECT {casts}")
    typed.set("from_", exp.From(this=query.subquery(view.name, copy=False)))
    subquery = typed.subquery(reference.alias_or_name, copy=False)
    subquery.set("joins", reference.args.get("joins"))
    return subquery


@cache
def built_in_catalog() -> Catalog:
    paths = sorted(path for path in SQL_FOLDER.glob("*/*.sql") if path.parent.name != "functions")
    return Catalog([Table(path.stem, path.parent.name, path.read_text("utf-8")) for path in paths])
