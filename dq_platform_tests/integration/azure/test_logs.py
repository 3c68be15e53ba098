import json
from datetime import UTC, datetime, timedelta

import pytest
from azure.core.exceptions import ResourceExistsError
from azure.storage.blob import ContainerClient

from dq_platform.demo import create_demo
from dq_platform.settings.places import LogAccount
from dq_platform.sources.azure import blobs
from dq_platform.sources.azure.blobs import from_account
from dq_platform.sources.files import log_file as files
from dq_platform.sources.intake import Intake, Reread
from dq_platform_tests.support.adf import RESOURCE, pipeline
from dq_platform_tests.support.estate import Estate


def path(hours_ago=0, factory="NORTH", container="insights-logs-pipelineruns"):
    hour = datetime.now(UTC) - timedelta(hours=hours_ago)
    return f"{container}/resourceId={RESOURCE}{factory}/{hour:y=%Y/m=%m/d=%d/h=%H}/m=00/PT1H.json"


def lines(*run_ids):
    return b"".join(json.dumps(pipeline(run_id)).encode() + b"\n" for run_id in run_ids)


@pytest.fixture
def load(estate, azurite):
    def load(place=azurite.place, sweep=False, reread=None):
        with estate.writing() as warehouse:
            return from_account(warehouse, "raw_adf_events", LogAccount(**place), Intake(sweep=sweep, reread=reread))

    return load


@pytest.fixture
def stored(estate):
    """The raw rows' runs, with any repeats."""

    def stored():
        with estate.warehouse() as warehouse:
            assert not warehouse.rows("SELECT * FROM raw_rejected_records")
            return sorted(row["run_id"] for row in warehouse.rows("SELECT run_id FROM raw_adf_events"))

    return stored


@pytest.fixture
def downloads(monkeypatch):
    """Records each range that is asked for. `before[n]` runs just before the nth request."""

    class Downloads(list):
        def __init__(self):
            self.before = {}

    asked, download = Downloads(), ContainerClient.download_blob

    def recorded(self, name, start, length):
        asked.append((start, length))
        asked.before.pop(len(asked), lambda: None)()
        return download(self, name, start, length)

    monkeypatch.setattr(ContainerClient, "download_blob", recorded)
    return asked


def test_the_demo_gives_the_same_tables_from_blobs_as_from_files(azurite, tmp_path):
    create_demo(tmp_path / "demo", days=3)
    azurite.upload_tree(tmp_path / "demo/adf")
    snapshots = []
    for name, place in {"files": {"path": str(tmp_path / "demo/adf")}, "blobs": azurite.place}.items():
        estate = Estate(tmp_path / name)
        estate.configure(sources={"adf_logs": place})
        estate.refresh()
        snapshots.append(estate.snapshot())
    assert len(snapshots[0]["adf_activity_runs"]) > 100
    assert snapshots[0] == snapshots[1]


def test_a_grown_blob_is_read_from_its_offset_and_an_unchanged_one_not_at_all(azurite, load, stored, downloads):
    blob, first = path(), lines(*"abcdef")
    azurite.create(blob, first + lines("g")[:50])
    assert "is unfinished" in load().message
    azurite.append(blob, lines("g")[50:])
    assert load().records == 1
    assert load().records == 0
    assert downloads[1:] == [(len(first) - files.SEAM_BYTES, files.SEAM_BYTES + len(lines("g")))]
    assert stored() == [*"abcdefg"]


def test_a_reread_takes_the_blobs_of_hours_since_then_and_repeats_no_row(azurite, load, stored, downloads):
    for hours, run_id in {0: "new", 48: "old", 96: "older"}.items():
        azurite.create(path(hours), lines(run_id))
    load()
    azurite.create(path(49), lines("late"))
    since = datetime.now(UTC) - timedelta(hours=48)

    assert load().records == 0
    assert load(reread=Reread(since)).records == 3
    assert load(reread=Reread()).records == 4
    downloads.clear()
    assert (load(sweep=True).records, downloads) == (0, [])
    assert stored() == ["late", "new", "old", "older"]


def test_a_blob_that_grows_between_two_ranges_loses_and_repeats_nothing(azurite, load, stored, downloads, monkeypatch):
    monkeypatch.setattr(files, "CHUNK_BYTES", 500)
    azurite.create(blob := path(), lines(*"abcdef"))
    downloads.before = {1: lambda: azurite.append(blob, lines("g")), 2: lambda: azurite.append(blob, lines("h"))}
    assert [load().records, load().records] == [6, 2]
    assert stored() == [*"abcdefgh"]


def test_a_read_that_collides_with_an_append_is_tried_again(azurite, load, downloads):
    def collide():
        error = ResourceExistsError()
        error.status_code, error.error_code = 409, "BlobModifiedWhileReading"
        raise error

    azurite.create(path(), lines("a"))
    downloads.before = {1: collide}
    assert load().records == 1


@pytest.mark.parametrize("again", ["x", "xy", "wxyz"], ids=["shorter", "as long", "longer"])
def test_a_blob_that_was_made_again_is_read_from_its_start(azurite, load, stored, again):
    azurite.create(blob := path(), lines("a", "b"))
    load()
    azurite.create(blob, lines(*again))
    load()
    assert stored() == ["a", "b", *again]


def test_a_blob_that_shrinks_during_a_read_is_not_spliced(azurite, load, stored, downloads, monkeypatch):
    monkeypatch.setattr(files, "CHUNK_BYTES", 500)
    azurite.create(blob := path(), lines(*"abcdefghij"))
    downloads.before = {2: lambda: azurite.create(blob, lines(*(f"new-{n}" for n in range(6))))}
    assert [load().status, load().status] == ["Up", "Up"]
    assert stored() == [*"abc", *(f"new-{n}" for n in range(6))]


def test_a_blob_that_vanishes_is_no_fault_and_keeps_its_rows(azurite, load, stored, downloads):
    azurite.create(path(1), lines("a"))
    load()
    azurite.create(blob := path(), lines("b"))
    downloads.before = {2: azurite.blob(blob).delete_blob}
    assert load().status == "Up"
    azurite.clear()
    load(sweep=True)
    assert stored() == ["a"]


def test_containers_that_do_not_exist_yet_are_awaited(azurite, load):
    assert load().status == "Absent"
    azurite.create(path(100), lines("a"))
    assert (load().status, load(sweep=True).records) == ("Up", 0)


def test_a_cycle_lists_recent_hours_and_a_sweep_all(azurite, load, stored):
    azurite.create(old := path(50), lines("old"))
    load()
    azurite.append(old, lines("late"))
    azurite.create(path(5), lines("recent"))
    load()
    assert stored() == ["old", "recent"]
    load(sweep=True)
    assert stored() == ["late", "old", "recent"]


def test_a_cycle_reaches_back_over_downtime_and_failed_cycles(azurite, load, stored, with_sas, monkeypatch):
    class DaysAgo(datetime):
        @classmethod
        def now(cls, zone):
            return datetime.now(zone) - timedelta(hours=80)

    azurite.create(path(80), lines("before"))
    with monkeypatch.context() as earlier:
        earlier.setattr(blobs, "datetime", DaysAgo)
        load()
    for hours in (84, 79, 50, 20):
        azurite.create(path(hours), lines(f"h{hours}"))
    assert load(with_sas("l")).status == "Down"
    load()
    assert stored() == ["before", "h20", "h50", "h79", "h84"]


def test_a_new_factory_is_listed_whole(azurite, load, stored):
    azurite.create(path(), lines("a"))
    load()
    azurite.create(path(900, "SOUTH"), lines("b"))
    load()
    assert stored() == ["a", "b"]


def test_changed_label_settings_read_everything_again(azurite, load, estate):
    azurite.create(path(900), lines("a"))
    load()
    estate.configure(labels={"use_case": {"parameter": "team"}})
    assert load().records == 1


def test_synapse_and_exports_are_found_and_debug_runs_only_on_request(azurite, load, stored, estate):
    azurite.create(path(container="insights-logs-integrationpipelineruns"), lines("synapse"))
    azurite.create("am-adfpipelinerun/WorkspaceResourceId=/w/y=2026/m=01/d=01/h=00/m=05/PT05M.json", lines("export"))
    azurite.create(path(container="insights-logs-sandboxpipelineruns"), lines("debug"))
    azurite.create(path(container="insights-logs-auditevent"), lines("other"))
    load()
    assert stored() == ["export", "synapse"]
    estate.configure(include_debug_runs=True)
    load()
    assert "debug" in stored()


@pytest.mark.parametrize("resource_types", ["sco", "co"])
def test_read_and_list_suffice_even_without_listing_containers(azurite, load, with_sas, resource_types):
    azurite.create(path(), lines("a"))
    reading = load(with_sas("rl", resource_types))
    assert (reading.status, reading.records) == ("Up", 1)


@pytest.mark.parametrize(("permissions", "days"), [("r", 1), ("l", 1), ("rl", -1)])
def test_a_forbidden_account_is_down_with_a_stable_message(azurite, load, with_sas, permissions, days):
    azurite.create(path(), lines("a"))
    place = with_sas(permissions, days=days)
    first = load(place)
    assert first.status == "Down"
    assert "answered 403" in first.message
    assert "sig=" not in first.message
    assert load(place) == first


def test_an_unset_variable_is_an_outage_of_that_account_alone(azurite, load):
    reading = load(azurite.place | {"key_env": "DQ_TEST_UNSET"})
    assert (reading.status, reading.message) == ("Down", "The environment variable DQ_TEST_UNSET is not set.")
