from datetime import date

import pytest

from dq_platform.catalog import load_catalog
from dq_platform.publish.bi.star import Star
from dq_platform_tests.support import adf, system
from dq_platform_tests.support.clock import DAY, HOUR
from dq_platform_tests.support.lakeflow import ORDERS, Update, measured, rule, violation

STAR = Star(load_catalog())
TABLES = [table.name for table in STAR.exported]
DEVELOPMENT = {"development": True}
GUID = "0a1b2c3d-0000-4000-8000-00000000000"


def stored(estate, **options):
    estate.refresh(*TABLES, **options)
    with estate.warehouse() as warehouse:
        return {name: sorted(warehouse.rows(f"SELECT * FROM {name}"), key=repr) for name in TABLES}


def assert_is_a_star(tables):
    for dimension in STAR.dimensions:
        [key] = dimension.key
        members = [row[key] for row in tables[dimension.name]]

        assert len({str(member).lower().strip() for member in members}) == len(members), dimension.name
        assert None not in members
        for name, rows in tables.items():
            assert {row[key] for row in rows if key in row} <= set(members), (name, key)


def test_keys_resolve_and_incremental_equals_rebuild_as_labels_modes_and_rules_change(estate):
    estate.configure(bi={"exclude_development": True}, estate={"match": {"use_case": "lab"}, "environment": "Dev"})
    estate.register(rule(threshold="5%", owner="Sales Team", data_product="Sales"))
    late_start, *late = measured(4, 900, pipeline="p2", dataset="main.hr.Staff", config=DEVELOPMENT)
    steps = [
        [measured(1, 100), late, adf.pipeline("r1", Annotations=["use_case:SALES"]), adf.pipeline("r2", name="LOAD")],
        [late_start, Update("u2", at=70).define({"has_id": "FAIL"}).fail(violation("has_id")), system.job_run("7")],
        [system.pipeline("renamed", use_case="lab"), adf.pipeline("r3", start=400 * DAY)],
        [system.pipeline("back", changed=0, use_case="hr"), measured(3, 0)],
    ]
    for records in steps:
        estate.add(records)
        assert_is_a_star(stored(estate))
    estate.register(rule("R2", owner="sales team"))

    incremental = stored(estate)

    assert all(incremental.values())
    assert_is_a_star(incremental)
    assert incremental == stored(estate, rebuild=True)


def test_what_has_no_label_or_run_belongs_to_an_unknown_member_and_its_amounts_stay_null(estate):
    estate.add(adf.pipeline("r1"))
    with estate.writing() as warehouse:
        warehouse.append(
            "dq_incident_events", [{"incident_id": "INC-1", "subject": "load", "revision": 1, "status": "Muted"}]
        )

    tables = stored(estate)

    assert_is_a_star(tables)
    assert tables["bi_dim_owner"] == [{"owner_key": "unknown", "owner_name": "Unknown"}]
    assert {row["pipeline_name"] for row in tables["bi_dim_pipeline"]} == {"load", "Unknown"}
    assert [(row["rows_copied"], row["list_cost"]) for row in tables["bi_fact_run"]] == [(None, None)]


def test_a_row_that_fails_two_drop_rules_is_dropped_once_under_the_more_severe_rule_s_owner(estate):
    estate.register(rule("R1", "a", owner="Low", severity="Low"), rule("R2", "b", owner="High", severity="High"))
    estate.add(Update().define({"a": "DROP", "b": "DROP"}).batch({"a": (9, 1), "b": (9, 1)}, dropped=1).complete())

    assert estate.values("bi_fact_flow", "rows_dropped owner_key") == [(1, "high")]
    assert sorted(estate.values("bi_fact_expectation", "rows_failed owner_key")) == [(1, "high"), (1, "low")]


def test_current_holds_each_flow_s_last_finished_run_without_rules_that_were_taken_out(estate):
    estate.add(Update("u1").define({"old": "ALLOW", "positive": "ALLOW"}).batch({"old": (1, 1)}).complete())
    [history_key] = estate.values("bi_monitoring_history", "rule_run_key", "expectation_name = 'old'")
    assert history_key in estate.values("bi_monitoring_current", "rule_run_key")

    estate.add(measured(2, 5), Update("u3", at=3 * HOUR).define({"positive": "ALLOW"}).status("SKIPPED").end())
    estate.add(Update("u4", at=4 * HOUR).define({"positive": "ALLOW"}).status("RUNNING"))

    assert estate.values("bi_monitoring_current", "run_id expectation_name") == [("u2", "positive")]


def test_each_hour_of_a_continuous_update_is_a_rule_run_and_the_open_one_is_current(estate):
    update = Update(config={"continuous": True}).define({"a": "ALLOW"})
    estate.add(update.batch({"a": (9, 1)}).batch({"a": (8, 2)}, at=HOUR))

    assert len(set(estate.values("bi_monitoring_history", "rule_run_key"))) == 2
    assert estate.values("bi_monitoring_current", "rows_failed") == [2]


def test_a_flow_stays_the_same_when_its_name_becomes_qualified(estate):
    estate.add(measured(1, 0, dataset="orders"), measured(2, 0))

    assert estate.values("bi_dim_flow", "flow_name") == [ORDERS]


@pytest.mark.parametrize(("bi", "modes"), [({}, [False, True]), ({"exclude_development": True}, [False])])
def test_development_runs_are_flagged_and_left_out_only_on_request(estate, bi, modes):
    estate.configure(bi=bi)
    estate.register(rule(threshold="5%"))
    estate.add(measured(1, 0), measured(2, 100, config=DEVELOPMENT))

    tables = stored(estate)

    assert sorted(row["is_development"] for row in tables["bi_dim_pipeline"]) == modes
    assert {len(tables[name]) for name in ("bi_fact_run", "bi_fact_flow", "bi_fact_expectation")} == {len(modes)}
    assert len(tables["bi_fact_incident"]) == sum(modes)


def test_an_incident_belongs_to_its_own_factorys_pipeline_and_says_why_it_closed(estate):
    estate.add(adf.pipeline("r1"), adf.pipeline("r1", factory="south"))
    [url] = estate.values("etl_audit", "run_url", "factory = 'south'")
    incident = {"incident_id": "INC-1", "subject": "load", "revision": 1, "run_id": "r1", "run_url": url}
    with estate.writing() as warehouse:
        warehouse.append("dq_incident_events", [incident | {"status": "Resolved", "closed_as": "Retired"}])

    assert estate.values("bi_fact_incident", "pipeline_key closed_as") == [("adf/south/load", "Retired")]


def test_a_table_and_its_incident_share_a_dataset_and_only_excluded_environments_lose_their_tables(estate):
    estate.configure(bi={"exclude_development": True}, estate={"match": {"factory": "lab"}, "environment": "dev"})
    for factory in ("north", "lab"):
        copy = adf.activity("a1", "r1", "Failed", factory=factory, UserProperties={"Table": "ERP.Orders"})
        estate.add(adf.pipeline("r1", "Failed", factory=factory), copy)

    tables = stored(estate)

    assert_is_a_star(tables)
    [status], [incident] = tables["bi_fact_table_status"], tables["bi_fact_incident"]
    assert (status["verdict"], status["environment"], status["dataset_key"]) == ("Bad", None, "erp.orders")
    assert (incident["dataset_key"], incident["problem_id"]) == ("erp.orders", status["incident_id"])


def test_one_time_runs_of_one_name_are_one_pipeline(estate):
    estate.add([system.job_run(n, job_id=n, run_type="SUBMIT_RUN", run_name=f"ADF_load_{GUID}{n}") for n in "12"])

    assert estate.values("bi_dim_pipeline", "pipeline_name") == ["ADF_load"]


def test_a_day_is_one_of_the_reporting_time_zone_in_a_calendar_without_gaps(estate):
    estate.configure(time_zone="America/New_York")
    estate.add(measured(1, 0))

    assert estate.values("bi_fact_expectation", "date_key") == [date(2026, 11, 1)]
    days = estate.values("bi_dim_date", "calendar_date weekday_name week_start year_quarter")
    assert len(days) == 365
    assert (date(2026, 11, 1), "Sunday", date(2026, 10, 26), "2026-Q4") in days
