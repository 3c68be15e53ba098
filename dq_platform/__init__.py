"""What ran in Azure Data Factory and Databricks, what it loaded, whether the data was good, and who must act."""

from pathlib import Path
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    import pandas as pd

    from dq_platform.defs import build_definitions, build_estate_definitions, build_table_gate
    from dq_platform.publish.status.answer import Status

__all__ = ["build_definitions", "build_estate_definitions", "build_table_gate", "query", "status"]


def __getattr__(name: str) -> Any:
    """Imports Dagster only for those who use it."""
    if name not in __all__:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    from dq_platform import defs

    return getattr(defs, name)


def query(sql: str, config: str | Path | None = None) -> pd.DataFrame:
    """Runs one SELECT in Databricks SQL on the lake that the settings file names.

    Columns are Arrow-backed, so that an unknown count stays NA and a known one stays a whole number.
    """
    import pandas as pd

    from dq_platform.engines.warehouse import Warehouse
    from dq_platform.settings import load_settings

    with Warehouse(load_settings(Path(config) if config else None)) as warehouse:
        frame: pd.DataFrame = warehouse.query(sql).to_pandas(types_mapper=pd.ArrowDtype)
        return frame


def status(
    *tables: str, environment: str | None = None, strict: bool = False, config: str | Path | None = None
) -> Status:
    """Whether these tables can be trusted now; with no name, those that are not Good. It sends no query.

    The answer is true for Good and, unless `strict`, for Warning. Its `require()` raises for the others.
    """
    from dq_platform.publish.status.answer import ask
    from dq_platform.settings import load_settings

    return ask(load_settings(Path(config) if config else None), tables, environment, strict)
