"""Where the generated models read their data."""

from dataclasses import dataclass
from pathlib import Path
from urllib.parse import urlsplit

from dq_platform.errors import UserError
from dq_platform.settings import Settings
from dq_platform.settings.bi import AzureFolder, DataFormat
from dq_platform.settings.places import DatabricksLake, Folder


@dataclass(frozen=True)
class DataFiles:
    place: Folder | AzureFolder
    format: DataFormat

    def name_of(self, table_name: str) -> str:
        return f"{table_name}.{self.format}"

    @property
    def address(self) -> str:
        if isinstance(self.place, Folder):
            return str(self.place.path)
        # Power BI's connector wants an account by its ADLS name.
        account = self.place.account_url.replace(".blob.core.", ".dfs.core.")
        return f"{account}/{self.place.container}/{self.place.name_of('')}".rstrip("/")


@dataclass(frozen=True)
class SqlWarehouse:
    host: str
    http_path: str
    catalog: str
    schema: str


Origin = DataFiles | SqlWarehouse


def origin_for(settings: Settings, out: Path, wanted: DataFormat | None = None) -> Origin:
    """The files that the asset keeps current, else the SQL warehouse, else files beside the models."""
    bi, lake = settings.bi, settings.warehouse
    if bi.data:
        if wanted not in (None, bi.format):
            raise UserError(f"The data in bi.data is kept current as {bi.format}. Set bi.format to change that.")
        return DataFiles(bi.data, bi.format)
    if isinstance(lake, DatabricksLake) and not wanted:
        http_path = f"/sql/1.0/warehouses/{lake.workspace.warehouse_id}"
        return SqlWarehouse(urlsplit(lake.workspace.host).netloc, http_path, lake.catalog, lake.schema_name)
    return DataFiles(Folder(path=out.absolute() / "data"), wanted or bi.format)
