"""One of each place that a model can read, and the project that is generated for it."""

import re
from pathlib import Path
from textwrap import dedent

from dq_platform.catalog import load_catalog
from dq_platform.publish.bi.origin import DataFiles, SqlWarehouse
from dq_platform.publish.bi.project import project_files
from dq_platform.publish.bi.star import Star
from dq_platform.settings.bi import AzureFolder
from dq_platform.settings.places import Folder

STAR = Star(load_catalog())
EXPORTED = [table.name for table in STAR.exported]
FOLDER = Folder(path=Path('/data/"odd" #(name)'))
ACCOUNT = AzureFolder(account_url="https://lake.blob.core.example", container="reports", key_env="TEST_KEY")
ORIGINS = {
    "parquet": DataFiles(FOLDER, "parquet"),
    "csv": DataFiles(FOLDER, "csv"),
    "adls": DataFiles(ACCOUNT, "parquet"),
    "databricks": SqlWarehouse("adb.example", "/sql/1.0/warehouses/w1", "main", "quality"),
}
PROJECTS = {name: project_files(STAR, origin) for name, origin in ORIGINS.items()}


def power_queries(files):
    """The M of each parameter and partition, by its name."""
    tmdl = "".join(text for name, text in files.items() if name.endswith(".tmdl"))
    partitions = re.findall(r"^\tpartition (\w+) = m\n\t\tmode: import\n\t\tsource =\n((?:\t{3}.*\n)+)", tmdl, re.M)
    return dict(re.findall(r"^expression (\w+) = (.*)", tmdl, re.M)) | {name: dedent(m) for name, m in partitions}
