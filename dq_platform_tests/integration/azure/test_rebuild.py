import pytest

from dq_platform.errors import WarehouseError
from dq_platform_tests.support import adf

TABLE = "adf_trigger_runs"


@pytest.mark.parametrize("damaged", ["_delta_log/", "part-"])
def test_a_rebuild_replaces_a_damaged_table_in_a_container(azurite, estate, damaged):
    container = azurite.service.get_container_client("lake")
    estate.configure(warehouse=azurite.place | {"container": "lake", "path": "team a"})
    estate.add(adf.trigger("t1"))
    estate.refresh(TABLE)
    for name in list(container.list_blob_names(name_starts_with=f"team a/{TABLE}/{damaged}")):
        container.upload_blob(name, b"{oops", overwrite=True)

    with estate.warehouse() as warehouse, pytest.raises(WarehouseError, match="--rebuild"):
        warehouse.query(f"SELECT trigger_run_id FROM {TABLE}")
    estate.refresh(TABLE, rebuild=True)

    assert estate.values(TABLE, "trigger_run_id") == ["t1"]
