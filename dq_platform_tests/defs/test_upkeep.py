import shutil
from datetime import UTC, datetime

import dagster as dg
from click.testing import CliRunner

from dq_platform.cli import main
from dq_platform.cycle.retention import remove_runs_before
from dq_platform.defs import build_definitions
from dq_platform.defs.home import open_instance
from dq_platform.settings import load_settings
from dq_platform_tests.support import adf, system
from dq_platform_tests.support.clock import DAY, MONDAY, moment, stamp
from dq_platform_tests.support.estate import Estate
from dq_platform_tests.support.lakeflow import measured, rule

NOW = (datetime.now(UTC) - MONDAY).total_seconds() // 60


def tree(number, start, child_start):
    return [
        [adf.pipeline(f"r{number}", start=start), adf.notebook(f"a{number}", f"r{number}", f"{number}", start=start)],
        [system.job_run(f"{number}", start=child_start), system.task_run(f"t{number}", f"{number}", start=child_start)],
        [system.update(f"u{number}", task=f"t{number}", start=child_start), measured(number, 0, at=child_start)],
        system.usage(f"x{number}", 1, job_run_id=f"{number}", start=child_start),
    ]


def test_retention_leaves_what_a_lake_without_the_old_runs_would_hold(estate, tmp_path_factory):
    kept = [system.job("nightly"), system.price(1), tree(2, DAY - 5, DAY + 5), tree(3, 2 * DAY, 2 * DAY)]
    estate.add(kept, tree(1, 0, 5), adf.trigger("t1"), adf.copy("orphan", "lost", 1))
    estate.refresh()
    younger = Estate(tmp_path_factory.mktemp("younger"))
    younger.add(kept)
    younger.refresh()

    with estate.building() as builder:
        remove_runs_before(builder, moment(DAY))
        assert builder.warehouse.rows("SELECT count(DISTINCT run_id) AS runs FROM raw_adf_events") == [{"runs": 2}]
    estate.refresh()

    assert estate.snapshot() == younger.snapshot()


def test_upkeep_keeps_all_history_by_default_and_prunes_only_this_projects_runs(estate):
    estate.add(adf.pipeline("ancient", start=-3000 * DAY))
    estate.configure(schedule={"keep_runs_days": 1e-9})
    definitions = build_definitions(estate.config)

    @dg.job
    def cycle():
        """Another project's job of the same name."""

    with open_instance(load_settings(estate.config)) as instance:
        own = definitions.resolve_job_def("cycle").execute_in_process(instance=instance).run_id
        other = cycle.execute_in_process(instance=instance).run_id
        assert definitions.resolve_job_def("upkeep").execute_in_process(instance=instance).success

        assert (instance.get_run_by_id(own), bool(instance.get_run_by_id(other))) == (None, True)
    assert not list(estate.folder.rglob(f"{own}.db*"))
    assert estate.values("etl_audit", "run_id") == ["ancient"]


def ago(days):
    return NOW - days * DAY


def standing(estate):
    return estate.values("dq_alerts", "kind subject detected_at evidence is_muted", "recovered_at IS NULL")


def test_retention_changes_no_finding_that_stands_and_reopens_none(estate):
    estate.register(rule(owner="sales"))
    estate.configure(retention_days=35, alerts={"mute": [{"dataset": "*muted*"}]})
    estate.add(
        [adf.pipeline(f"late{day}", name="late", start=ago(day)) for day in range(60, 90)],
        adf.pipeline("muted", "Failed", name="muted", start=ago(50)),
        # A quarterly flow whose rate rises, and which then writes nothing.
        [measured(number, 20 * number, at=ago(800 - 91 * number)) for number in range(1, 7)],
        measured(7, 0, tested=0, at=ago(100)),
        adf.trigger("firing", "Failed", logged=ago(70)) | {"start": stamp(ago(70)), "end": stamp(ago(70))},
        adf.copy("orphan", "lost", 1, "Failed", start=ago(80)),
        # The first stays for its child. Its own failure must then keep the run that made it good.
        adf.pipeline("caller", "Failed", name="caller", start=ago(59)),
        adf.pipeline("child", name="late", parent="caller", start=ago(59)),
        adf.pipeline("proof", name="caller", start=ago(45)),
        [
            adf.pipeline("gone1", "Failed", name="gone", start=ago(70)),
            adf.pipeline("gone2", name="gone", start=ago(69)),
        ],
    )
    before = standing(estate)
    assert {"data_late", "run_failed", "warning_rate_rising", "zero_rows"} <= {kind for kind, *_ in before}

    done = CliRunner().invoke(main, ["upkeep", "--config", str(estate.config)])

    assert standing(estate) == before
    removed = estate.values("removed_runs", "run_id")
    assert {"gone1", "gone2"} <= set(removed)
    assert (done.exit_code, f"were removed: {len(removed)}." in done.stdout) == (0, True)
    assert not estate.rows("dq_incidents", "status = 'Withdrawn'")


def test_a_removed_run_stays_out_unless_it_goes_on_or_the_retention_grows(estate):
    def read_again():
        shutil.rmtree(estate.folder / "lake/_dq_platform")
        return estate.values("adf_pipeline_runs", "run_id rows_copied")

    estate.configure(retention_days=35)
    estate.add(adf.pipeline("old", start=ago(90)), adf.pipeline("kept", start=ago(40), end=ago(30)))
    estate.add(system.job_run("7", start=ago(50)))
    estate.refresh("etl_audit")
    with estate.building() as builder:
        assert remove_runs_before(builder, moment(ago(35))).runs == 2
    estate.add(adf.copy("late", "kept", 5, start=ago(40)), system.job_run("7", start=ago(1)))

    assert read_again() == [("kept", 5)]
    assert estate.values("databricks_job_runs", "started_at") == [moment(ago(1))]
    estate.configure(retention_days=100)
    assert read_again() == [("kept", 5), ("old", None)]
