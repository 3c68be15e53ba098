from random import Random

from dq_platform.cycle.checks import judge
from dq_platform.doctor.examination import examine
from dq_platform.settings import load_settings
from dq_platform_tests.support import adf, system
from dq_platform_tests.support.clock import DAY, HOUR, moment
from dq_platform_tests.support.lakeflow import ORDERS, Update

REVENUE = "main.sales.revenue"


def night(day, rows_by_table, status="Succeeded", *, name="load", **more):
    """A run whose ForEach copies each table. A table whose rows are None is left out."""
    run_id, start = f"{name}-{day}", day * DAY
    copies = [
        adf.copy(f"{run_id}-{table}", run_id, rows, start=start + 1, UserProperties={"table": table})
        for table, rows in rows_by_table.items()
        if rows is not None
    ]
    return [adf.pipeline(run_id, status, name=name, start=start, **more), copies]


def verdict_of(estate, check_name):
    with estate.building() as builder:
        [check] = [check for check in builder.warehouse.catalog.checks if check.name == check_name]
        return judge(builder, check)


def test_a_table_that_stays_away_is_late_unless_it_often_does(estate):
    chance = Random(3)
    for day in range(40):
        tables = {
            "fine": 9,
            "vanished": 9 if day < 37 else None,
            "back": None if day == 30 else 9,
            "conditional": 9 if day < 38 and (day < 2 or chance.random() < 0.8) else None,
            "once": 9 if day == 3 else None,
            "weekdays": 9 if day % 7 < 5 else None,
        }
        estate.add(night(day, tables))
        # A rerun that is the first to get to the table keeps its rhythm.
        estate.add(night(day, {"rerun": 9}, name="b") if day < 39 else night(day, {}, "Failed", name="b"))
        estate.add(
            adf.pipeline(f"own{day}", name="own", start=day * DAY, Parameters={"table": "own"}) if day < 39 else []
        )
        update = Update(f"u{day}", at=day * DAY).define().define({}, REVENUE).batch().status("COMPLETED")
        estate.add(update.status("COMPLETED" if day < 39 else "EXCLUDED", REVENUE).end())
    estate.add(night(39.05, {"rerun": 9}, name="b", group="b-39"))
    estate.now = moment(39 * DAY + 12 * HOUR)

    late = estate.values("dq_findings", "table_name dataset_name recovered_at", "kind = 'data_late'")

    assert sorted(late) == [
        ("back", None, moment(31 * DAY + 6)),
        (REVENUE, REVENUE, None),
        ("own", None, None),
        ("vanished", None, None),
    ]
    columns = "asset_id symptom failed_at usual_gap_seconds"
    assert estate.values(
        "kind_findings", columns, "table_name = 'vanished' AND detected_at < TIMESTAMP '2026-12-11'"
    ) == [("adf/north/load", "late", moment(37 * DAY + 1), 86400)]
    status = {row["table_name"]: row for row in estate.rows("table_status")}
    assert {name for name, row in status.items() if row["verdict"] != "Good"} == {"vanished", "own", REVENUE}
    assert status["vanished"]["reason"].startswith("Late. No load has started since 2026-12-08 00:01 UTC")
    assert status["fine"]["next_expected_at"] == moment(40 * DAY + 1)
    assert status["own"]["next_expected_at"] == moment(39 * DAY)


def test_each_table_has_its_own_range_and_an_empty_one_is_found_however_small_young_or_long_empty(estate):
    estate.configure(alerts={"overrides": {"match": {"table": "ledger"}, "trivial_change": "5%"}})
    for day in range(60):
        is_last = day == 59
        tables = {
            "large": 9_000_000 if not is_last else 30_000_000,
            "erp.ledger": 9000 if is_last else 10_000,
            "steady": 9000 if is_last else 10_000,
            "tiny": 0 if is_last else 20,
            "young": None if day < 50 else 0 if is_last else 500,
            "dead": 0 if day >= 40 else 5000,
            "weekdays": 0 if day % 7 > 4 or is_last else 5000,
            "sometimes": 0 if day in (5, 13, 22, 31, 46, 59) else 5000,
        }
        estate.add(night(day, tables), adf.copy(f"plain-{day}", f"load-{day}", 1000, start=day * DAY))
    estate.add(night(59.05, {"steady": 0}))

    found = estate.rows("volume_anomaly")

    assert {row["table_name"]: (row["symptom"], round(row["share_of_usual"], 1)) for row in found} == {
        "large": ("large", 3.3),
        "erp.ledger": ("small", 0.9),
        **dict.fromkeys(("tiny", "young", "dead", "weekdays"), ("small", 0)),
    }
    assert [row["recovered_at"] for row in found if row["table_name"] == "dead"] == [None] * 20
    assert [row["run_id"] for row in found if row["table_name"] == "weekdays"] == ["load-59"]
    assert [row["evidence"] for row in found if row["table_name"] == "young"] == ["0 rows; expected about 500"]
    assert {(row["asset_id"], row["dataset_name"]) for row in found} == {("adf/north/load", None)}


def test_deadlines_owners_and_mutes_can_match_a_table(estate):
    deadlines = [{"table": table, "by": "7:00"} for table in ("orders", "hr.*", "ordres")]
    mutes = [{"table": "hr.temp*"}, {"table": "lo*"}]
    owners = [{"match": {"table": table}, "owner": "Sales", "severity": "High"} for table in ("orders", "stok")]
    estate.configure(alerts={"deadlines": deadlines, "mute": mutes}, estate=owners)
    for day in range(9):
        usual = 5 if day < 8 else None
        tables = {"erp.orders": usual, "erp.preorders": usual, "hr.staff": usual, "hr.temps": usual, "hr.fine": 5}
        estate.add(night(day, tables | {"hr.once": 5 if day == 2 else None}))
    estate.add(Update(at=7 * DAY).define().batch().complete(), adf.pipeline("failed", "Failed", start=-DAY))
    estate.add(system.job("loader"), system.job_run("7", "FAILED"))
    estate.now = moment(8 * DAY + 12 * HOUR)

    found = estate.values("dq_findings", "subject table_name owner_name severity is_muted")

    assert sorted(found) == [
        ("erp.orders, due by 07:00", "erp.orders", "Sales", "High", False),
        ("hr.staff, due by 07:00", "hr.staff", None, "Medium", False),
        ("hr.temps, due by 07:00", "hr.temps", None, "Medium", True),
        ("load in north", None, None, "Medium", False),
        ("loader", None, None, "Medium", False),
        (f"{ORDERS}, due by 07:00", ORDERS, "Sales", "High", False),
    ]
    assert verdict_of(estate, "alert_settings_match_something").messages == [
        "The deadline table ordres, due by 07:00 matches nothing that has run.",
        "The estate entry for the table stok matches nothing that has run.",
        "The mute {table: lo*} matches nothing that has run.",
    ]


def test_a_generic_pipeline_without_labels_is_noted_once_and_by_the_doctor(estate):
    for name in ("generic", "mended", "paged", "master", "few"):
        estate.add(adf.pipeline(name, name=name))
        estate.add([adf.copy(f"{name}{n}", name, 1) for n in range({"few": 4, "master": 0}.get(name, 5))])
    estate.add(adf.activity("loop", "paged", kind="Until"), night(1, {"a": 1}, name="mended"))
    for n in range(5):
        estate.add(adf.pipeline(f"c{n}", name="child", parent="master"), adf.copy(f"c{n}", f"c{n}", 1))
        estate.add(adf.pipeline(f"l{n}", name="logger", parent="master"))
    estate.refresh("table_loads")

    first, second = (verdict_of(estate, "generic_pipelines_name_their_tables") for _ in range(2))

    assert (first.faults, first.has_note, second.has_note) == (0, True, False)
    copy, child = first.messages
    assert " in generic, so " in copy and "user_property" in copy
    assert "(child)" in child and "parameter" in child
    advice = [found.detail for found in examine(load_settings(estate.config)) if found.subject == "labels.table_name"]
    assert sorted(advice) == first.messages
