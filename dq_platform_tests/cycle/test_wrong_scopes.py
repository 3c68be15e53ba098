"""A wrong scope leaves wrong rows without any error. The replay must catch ours, and the upkeep a user's."""

import dagster as dg

from dq_platform.catalog import load_catalog
from dq_platform.catalog.table import Follow
from dq_platform.defs import build_definitions
from dq_platform_tests.support import adf
from dq_platform_tests.support.replay import RecordingEstate, replay

# A run's share depends on the other runs, which this scope does not recompute.
SHARE = """-- scope: run_id
-- follows: adf_trigger_runs.trigger_run_id = run_id
SELECT trigger_run_id AS run_id, 1 / count(*) OVER () AS share FROM adf_trigger_runs"""


def test_the_replay_catches_a_table_that_follows_the_wrong_column(tmp_path, monkeypatch):
    estate, table = RecordingEstate(tmp_path / "recorded"), load_catalog()["adf_trigger_runs"]
    estate.add(adf.trigger("t1"), adf.trigger("t2"))
    assert replay(estate, tmp_path / "sound", [table.name]) == ({table.name}, set())

    monkeypatch.setattr(table, "follows", (Follow("raw_adf_events", "pipeline_name", table.scope),))

    assert replay(estate, tmp_path / "broken", [table.name])[1] == {table.name}


def test_the_upkeep_fails_a_check_on_a_users_wrong_scope_and_rebuilds_the_table(estate):
    estate.append("mine/shares.sql", SHARE)
    estate.configure(custom_sql="mine")
    for name in ("t1", "t2"):
        estate.add(adf.trigger(name))
        estate.refresh("shares")
    assert estate.values("shares", "share") == [1, 1]
    upkeep, verdicts = build_definitions(estate.config).resolve_job_def("upkeep"), []

    with dg.DagsterInstance.ephemeral() as instance:
        for _ in range(2):
            upkeep.execute_in_process(instance=instance)
            check = dg.AssetCheckKey(dg.AssetKey("shares"), "equals_a_rebuild")
            verdicts.append(instance.get_latest_asset_check_evaluation_record(check).evaluation)

    assert [verdict.passed for verdict in verdicts] == [False, True]
    assert "differed from a rebuild where run_id is t1" in verdicts[0].description.replace("\\", "")
    assert estate.values("shares", "share") == [0.5, 0.5]
