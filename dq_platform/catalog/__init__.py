"""What the files in sql/ say. It knows no table by name."""

from dq_platform.catalog.catalog import Catalog, built_in_catalog
from dq_platform.settings import Settings
from dq_platform.settings.parameters import sql_parameters

__all__ = ["Catalog", "load_catalog"]


def load_catalog(settings: Settings | None = None) -> Catalog:
    """With settings, the user's own files too."""
    if not (settings and settings.custom_sql):
        return built_in_catalog()
    from dq_platform.catalog.user_sql import with_user_sql

    return with_user_sql(built_in_catalog(), settings.custom_sql, sql_parameters(settings))
