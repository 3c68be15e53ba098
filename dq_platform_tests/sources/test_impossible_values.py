from datetime import UTC, datetime, timedelta

from dq_platform_tests.sources.samples import absurd_records, rejections, stored
from dq_platform_tests.support import adf, system

NEVER = datetime(9999, 12, 31, 23, 59, 59, tzinfo=UTC)


def test_an_impossible_time_or_count_rejects_its_record_alone_in_every_table(estate):
    absurd, soon = absurd_records(), (datetime.now(UTC) + timedelta(days=360)).isoformat()
    estate.add(*absurd.values(), adf.copy("a", "r", 10**15) | {"end": soon})
    estate.add(system.price(1) | {"price_start_time": "2099-01-01", "price_end_time": "9999-12-31"})

    readings = estate.refresh(*absurd, "raw_list_prices")

    assert {table: (r.status, r.rejected) for table, [r] in readings.items()} == {
        table: ("Up", len(records)) for table, records in (absurd | {"raw_list_prices": []}).items()
    }
    assert {reason.partition(",")[0] for _, _, reason in rejections(estate)} == {
        "it has an impossible time",
        "it has an impossible count",
    }
    assert stored(estate, "rows_copied") == [10**15]
    assert stored(estate, "unit_price", "raw_list_prices") == [1]


def test_the_impossible_rows_that_a_lake_holds_are_moved_to_the_rejections_by_any_load(estate):
    now = datetime.now(UTC)
    event = {"event_id": "e", "event_time": now, "sequence_number": -1}
    counts = [{"name": "a", "dataset": "b", "passed_records": 2**63 - 1, "failed_records": 1}]
    held = {
        "raw_adf_events": [{"run_id": "r", "logged_at": now, "ended_at": end} for end in (now, NEVER, NEVER)],
        "raw_pipeline_events": [event | {"update_id": "u"}, event | {"update_id": "v", "expectation_counts": counts}],
        "raw_jobs": [{"job_id": "9", "change_time": now}, {"job_id": "8", "change_time": NEVER}],
        "raw_list_prices": [{"price_start_time": now, "price_end_time": NEVER}],
    }
    with estate.writing() as warehouse:
        for table, rows in held.items():
            warehouse.append(table, [row | {"loaded_at": now} for row in rows])
    for _ in range(2):
        estate.load("dq_rule_versions")

    assert [stored(estate, "count(*) AS n, 1", table) for table in held] == [[(1, 1)]] * len(held)
    assert rejections(estate) == [
        ("raw_adf_events", 1, "it has an impossible time, over a year ahead (run_id r)"),
        ("raw_adf_events", 2, "it has an impossible time, over a year ahead (run_id r)"),
        ("raw_jobs", 1, "it has an impossible time, over a year ahead (job_id 8)"),
        ("raw_pipeline_events", 1, "it has an impossible count, negative or over 10^15 (update_id v)"),
    ]
