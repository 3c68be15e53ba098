from random import Random

from dq_platform_tests.support import adf, system
from dq_platform_tests.support.clock import DAY, HOUR
from dq_platform_tests.support.lakeflow import measured

STEADY = [10_000] * 35


def load(name, rows, at, **more):
    run_id = f"{name}-{at / DAY:g}"
    return [adf.pipeline(run_id, name=name, start=at, **more), adf.copy(f"copy-{run_id}", run_id, rows, start=at)]


def daily(name, counts, **more):
    """A day whose count is None has no run."""
    return [load(name, rows, day * DAY, **more) for day, rows in enumerate(counts) if rows is not None]


def found(estate, kind="volume_anomaly"):
    return sorted(estate.values(kind, "run_id"))


def test_a_small_load_is_found_with_its_expected_range_for_as_long_as_it_lasts_and_when_it_repeats(estate):
    estate.add(daily("a", [*STEADY, 3000, 0, 3000, 10_000, 3000], Annotations=["table_name:orders"]))

    findings = sorted(estate.values("volume_anomaly", "run_id recovered_at subject evidence"))

    assert [(run_id, at and at.day) for run_id, at, *_ in findings] == [
        ("a-35", 10),
        ("a-36", 10),
        ("a-37", 10),
        ("a-39", None),
    ]
    assert findings[0][2:] == ("a in north, table orders", "3,000 rows; expected about 10,000 (7,693 to 13,000)")


def test_a_rerun_is_never_too_small_and_recovers_only_the_run_that_it_repeats(estate):
    for name, group in (("own", "own-35"), ("other", "other-3")):
        estate.add(daily(name, [*STEADY, 3000]), load(name, 10_000, 35.5 * DAY, group=group))
    estate.add(daily("rest", STEADY), load("rest", 50, 35 * DAY, group="failed"))

    assert sorted(estate.values("volume_anomaly", "run_id recovery")) == [("other-35", None), ("own-35", "10,000 rows")]


def test_weekdays_and_growth_are_expected_and_a_weekends_rows_on_a_monday_are_not(estate):
    noise = Random(1)
    counts = [round(1e5 * 1.02**day * (0.3 if day % 7 > 4 else 1) * noise.uniform(0.95, 1.05)) for day in range(49)]
    estate.add(daily("a", [*counts, counts[-1]]))

    assert found(estate) == ["a-49"]


def test_each_hour_has_its_own_level_on_the_clock_of_the_reporting_time_zone(estate):
    # Summer time begins on day -218, and the loads move with it.
    estate.configure(time_zone="Europe/Berlin")
    for day in range(-252, -215):
        midnight = day * DAY - (2 if day >= -218 else 1) * HOUR
        busy = 1000 if day == -216 else 9000
        estate.add(load("a", 1000, midnight + 7 * HOUR), load("a", busy, midnight + 8 * HOUR))

    assert found(estate) == ["a--215.75"]


def test_a_lasting_new_level_is_accepted_after_a_week_and_the_incident_recovers(estate):
    estate.add(daily("a", STEADY + [30_000] * 70))

    assert found(estate) == [f"a-{day}" for day in range(35, 43)]
    assert estate.values("dq_episodes", "finding_count", "kind = 'volume_anomaly' AND recovered_at IS NOT NULL") == [8]


def test_trivial_changes_short_histories_unknown_rows_and_failed_runs_are_quiet(estate):
    estate.add(daily("steady", [*STEADY, 8500]), daily("tiny", [20] * 35 + [90]), daily("young", [*STEADY[:27], 1]))
    estate.add(daily("unknown", STEADY), load("unknown", None, 35 * DAY))
    estate.add(daily("failed", STEADY), load("failed", 1, 35 * DAY, status="Failed"))
    assert found(estate) == []

    estate.configure(alerts={"overrides": {"match": {"dataset": "steady*"}, "trivial_change": "10%"}})
    assert found(estate) == ["steady-35"]


def test_a_backlog_and_a_rerun_are_excused_but_too_few_rows_after_a_missed_day_are_not(estate):
    estate.add(daily("backlog", [*STEADY, None, 20_000]), daily("empty", [*STEADY, None, 0]))
    estate.add(daily("rerun", STEADY), load("rerun", 0, 34 * DAY + HOUR))

    assert found(estate) == ["empty-36"]


def test_a_flow_is_judged_apart_from_its_full_refreshes_and_from_what_zero_rows_reports(estate):
    counts = enumerate([*STEADY, 900_000, 0, 0, 10_000, 2000])
    estate.add([measured(day, 0, rows, at=day * DAY, full_refresh=day == 35) for day, rows in counts])

    assert (found(estate, "zero_rows"), found(estate)) == (["u36"], ["u39"])


def test_a_slow_and_costly_tree_is_one_finding_of_each_kind_and_part_of_a_bill_proves_nothing(estate):
    estate.add(system.price(1))
    for day, (minutes, cost) in enumerate([(20, 10)] * 30 + [(70, 35), (2, 1), (20, None)]):
        span = {"start": day * DAY, "end": day * DAY + minutes}
        estate.add(adf.pipeline(f"top-{day}", **span), adf.notebook(f"a{day}", f"top-{day}", f"7{day}", **span))
        estate.add(system.job_run(f"7{day}", **span))
        estate.add([system.usage(f"b{day}", cost, start=day * DAY, job_run_id=f"7{day}")] if cost else [])

    [(run_id, evidence, recovered_at)] = estate.values("duration_anomaly", "run_id evidence recovered_at")
    assert (run_id, evidence, recovered_at.day) == (
        "top-30",
        "Took 70 min; expected about 20 min (15 min to 26 min)",
        3,
    )
    assert estate.values("cost_anomaly", "run_id evidence recovered_at") == [
        ("top-30", "Cost 35.00 USD at list prices; expected about 10.00 (7.69 to 13.01)", None)
    ]
