"""Which names a user's file can have. It becomes a table in SQL, and an asset, a check or a sensor in Dagster."""

import keyword
import re

from dq_platform.catalog.catalog import Catalog
from dq_platform.catalog.generated import KEY_CHECK, REBUILD_CHECK
from dq_platform.catalog.parsing import parse_query, tables_in
from dq_platform.catalog.scopes import STALE_SCOPES
from dq_platform.catalog.table import Table
from dq_platform.errors import WarehouseError

# Unity Catalog and file systems take 255 characters, and some names get a prefix.
LONGEST_NAME = 200
_ASSETS = {"cockpit", "bi_data", "estate_snapshot", "simulated_estate"}
_SENSORS = {"platform_failure", "estate_reload"}
_CHECKS = {"source_is_readable", "registry_matches_pipelines"}
_REFUSED_BY_DAGSTER = {
    *("context", "conf", "config", "meta", "arg_dict", "input_arg_dict", "output_arg_dict", "input", "output"),
    *("dict", "int", "str", "float", "bool", "type", *keyword.kwlist),
}


class Names:
    def __init__(self, built_in: Catalog) -> None:
        self._taken = {*built_in, *_ASSETS, *_SENSORS, STALE_SCOPES, *map(_output_name, built_in.checks)}
        self._taken |= {f"{table}_{check}" for table in built_in for check in _CHECKS}

    def take(self, file: Table) -> bool:
        """Returns whether the file's name was free."""
        wanted = {file.name, _output_name(file)}
        if not file.checked_table:
            wanted |= {f"{file.name}_{check}" for check in (KEY_CHECK, REBUILD_CHECK)}
        if wanted & self._taken or not self._is_allowed(file):
            return False
        self._taken |= wanted
        return True

    def _is_allowed(self, file: Table) -> bool:
        name = file.name
        if not re.match("[a-z]", name) or len(name) > LONGEST_NAME or name in _REFUSED_BY_DAGSTER:
            return False
        if file.checked_table:
            return True
        try:
            return [table.name for table in tables_in(parse_query(f"SELECT 1 FROM {name}"))] == [name]
        except WarehouseError:
            return False


def _output_name(file: Table) -> str:
    """Tables and checks are the outputs of one step, where a check goes by its table's name and its own."""
    return f"{file.checked_table}_{file.name}" if file.checked_table else file.name
