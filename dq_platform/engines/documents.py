"""Reads one of the lake's documents without opening an engine, whose libraries take seconds to import."""

from dq_platform.errors import WarehouseError
from dq_platform.settings.places import AzureLake, DatabricksLake, LocalLake

# Where the documents are, in an embedded lake and in the Volume of one on Databricks.
BOOKKEEPING, VOLUME_BOOKKEEPING = "_dq_platform", "bookkeeping"


def volume_root(lake: DatabricksLake) -> str:
    return f"/Volumes/{lake.catalog}/{lake.schema_name}/{lake.volume}"


def read_document(lake: LocalLake | AzureLake | DatabricksLake, name: str) -> bytes | None:
    """What `Engine.read_document` gives."""
    if isinstance(lake, DatabricksLake):
        from dq_platform.connections.databricks import download_quickly

        return download_quickly(lake.workspace, f"{volume_root(lake)}/{VOLUME_BOOKKEEPING}/{name}")
    if isinstance(lake, AzureLake):
        from dq_platform.connections import azure

        return azure.download_quickly(lake, lake.container, f"{lake.path.strip('/')}/{BOOKKEEPING}/{name}".lstrip("/"))
    try:
        return (lake.path / BOOKKEEPING / name).read_bytes()
    except FileNotFoundError:
        return None
    except OSError as error:
        raise WarehouseError(f"Cannot read the lake at {lake.path}: {error.strerror}.") from None
