import threading
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime

import pytest
from azure.storage.blob import BlobLeaseClient
from dagster._utils.error import serializable_error_info_from_exc_info

import dq_platform
from dq_platform.connections.azure import upload
from dq_platform.cycle.outputs import refresh_verdicts
from dq_platform.engines import locking
from dq_platform.engines.embedded import azure_files, azure_storage
from dq_platform.engines.embedded.azure_storage import AzureStorage
from dq_platform.errors import WarehouseError
from dq_platform.settings.places import AzureLake, StorageAccount
from dq_platform_tests.support import adf, lakeflow, system
from dq_platform_tests.support.estate import Estate

LOCK = "lake/dq_platform/_dq_platform/writer.lock"


@pytest.fixture
def writer(azurite, monkeypatch):
    monkeypatch.setattr(azure_storage, "WAIT_SECONDS", 0.05)
    return lambda: AzureStorage(AzureLake(**azurite.place, container="lake"))


def test_a_lake_in_a_container_equals_a_local_one_after_two_cycles_and_upkeep(azurite, tmp_path, monkeypatch):
    monkeypatch.setattr(azure_files, "BLOCK_BYTES", 5000)
    local, remote = Estate(tmp_path / "local"), Estate(tmp_path / "remote")
    remote.configure(warehouse=azurite.place | {"container": "lake", "path": "/team a/dq/"})
    for estate in (local, remote):
        estate.add(adf.pipeline("r1", "InProgress"), adf.copy("c", "r1", 5), lakeflow.series(1, 2))
        estate.refresh()
        estate.add(adf.pipeline("r1"), adf.notebook("n", "r1", "7"), system.job_run("7"))
        estate.refresh()
        with estate.writing() as warehouse:
            warehouse.engine.tidy(warehouse.catalog["etl_audit"])
    tables = remote.snapshot()
    assert len(tables["etl_audit"]) >= 2
    assert tables == local.snapshot()
    assert azurite.blob("lake/team a/dq/etl_audit/_delta_log/_last_checkpoint").exists()
    assert not (remote.folder / "lake").exists()
    with remote.building() as builder:
        refresh_verdicts(builder, datetime.now(UTC))
    assert dq_platform.status("orders", config=remote.config).tables[0].last_loaded_at


def test_a_sas_can_write_a_lake_and_a_renewed_one_is_taken_up(azurite, with_sas, estate):
    azurite.container("lake")
    estate.configure(warehouse=with_sas("rcwdl", "co") | {"container": "lake"})
    with estate.writing() as warehouse:
        warehouse.append("raw_rejected_records", [{"file": "a"}])
        with_sas("rcwdl", "co", days=5)
        warehouse.append("raw_rejected_records", [{"file": "b"}])
        assert warehouse.rows("SELECT file FROM raw_rejected_records ORDER BY 1") == [{"file": "a"}, {"file": "b"}]


def test_errors_from_deltalake_hold_no_signature_even_in_dagsters_log(azurite, with_sas, estate):
    azurite.container("lake")
    estate.configure(warehouse=with_sas("rcw") | {"container": "lake"})
    with pytest.raises(WarehouseError, match="403") as raised, estate.writing() as warehouse:
        warehouse.append("raw_rejected_records", [{"file": "a"}])
    assert "sig=" not in serializable_error_info_from_exc_info((raised.type, raised.value, raised.tb)).to_string()


def test_two_writers_take_turns(writer):
    first, second, is_waiting = writer(), writer(), threading.Event()

    def write_second():
        with second.lock("writer", lambda _: is_waiting.set(), "a test"):
            second.write("turns", second.read("turns") + b" second")

    with ThreadPoolExecutor() as pool:
        with first.lock("writer", pytest.fail, "a test"):
            done = pool.submit(write_second)
            assert is_waiting.wait(60)
            first.write("turns", b"first")
        done.result(60)
    assert first.read("turns") == b"first second"


def test_a_wait_for_the_lease_ends_and_names_the_holder(writer, monkeypatch):
    monkeypatch.setattr(locking, "LONGEST_WAIT_SECONDS", 0)
    with (
        writer().lock("writer", pytest.fail, "a long load"),
        pytest.raises(WarehouseError, match=r"held by a long load .* Gave up"),
        writer().lock("writer", lambda _: None, "a test"),
    ):
        pass


def test_a_lease_outlives_its_term_while_it_is_renewed_and_else_expires(azurite, writer, monkeypatch):
    monkeypatch.setattr(azure_storage, "LEASE_SECONDS", 15)
    monkeypatch.setattr(azure_storage, "RENEW_SECONDS", 1)
    alive = AzureStorage(AzureLake(**azurite.place, container="other"))
    stalled, heir = writer(), writer()
    monkeypatch.setattr(stalled, "_keep_lock", lambda _: None)
    with (
        alive.lock("writer", pytest.fail, "a test"),
        stalled.lock("writer", pytest.fail, "a test"),
        heir.lock("writer", lambda _: None, "a test"),
    ):
        assert azurite.blob(LOCK.replace("lake", "other")).get_blob_properties().lease.state == "leased"
        with pytest.raises(WarehouseError, match="lost the lake's lock"):
            stalled.write("late", b"")
    assert not heir.exists("late")


def test_a_writer_whose_lease_was_broken_commits_nothing(azurite, estate):
    estate.configure(warehouse=azurite.place | {"container": "lake"})
    with estate.writing() as warehouse:
        warehouse.append("raw_rejected_records", [{"file": "a"}])
        BlobLeaseClient(azurite.blob(LOCK)).break_lease(0)
        with pytest.raises(WarehouseError, match="lost the lake's lock"):
            warehouse.append("raw_rejected_records", [{"file": "b"}])
    with estate.warehouse() as warehouse:
        assert warehouse.rows("SELECT file FROM raw_rejected_records") == [{"file": "a"}]


def test_an_upload_replaces_the_blob(azurite):
    azurite.container("exports")
    for content in (b"old", b"new"):
        upload(StorageAccount(**azurite.place), "exports", "bi/runs.csv", content)
    assert azurite.blob("exports/bi/runs.csv").download_blob().readall() == b"new"
