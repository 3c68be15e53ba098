import pyarrow as pa
import pyarrow.parquet
import pytest

from dq_platform.cycle.outputs import export_data
from dq_platform.errors import UserError
from dq_platform.publish.bi.origin import DataFiles
from dq_platform_tests.publish.bi.origins import EXPORTED
from dq_platform_tests.support import adf
from dq_platform_tests.support.azurite import KEY, KEY_ENV, running_azurite


def test_the_data_is_kept_current_in_a_storage_account(estate, monkeypatch):
    def export(*records):
        estate.add(records)
        estate.refresh(*EXPORTED)
        with estate.building() as builder:
            return export_data(builder, DataFiles(builder.warehouse.settings.bi.data, "parquet"))

    monkeypatch.setenv(KEY_ENV, KEY)
    with running_azurite() as azurite:
        estate.configure(bi={"data": {**azurite.place, "container": "reports", "path": "/dq/"}})
        with pytest.raises(UserError, match="ContainerNotFound"):
            export(adf.pipeline("r1"))
        azurite.container("reports")

        assert len(export()) == len(EXPORTED)
        assert export() == []
        assert export(adf.pipeline("r2")) == ["bi_dim_run.parquet", "bi_fact_run.parquet"]

        content = azurite.blob("reports/dq/bi_fact_run.parquet").download_blob().readall()
        assert sorted(pyarrow.parquet.read_table(pa.BufferReader(content))["run_id"].to_pylist()) == ["r1", "r2"]
