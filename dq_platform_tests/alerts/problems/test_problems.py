import json

import pytest

from dq_platform.alerts.channels import pagerduty
from dq_platform.alerts.incidents.actions import Action
from dq_platform.errors import UserError
from dq_platform_tests.support import adf
from dq_platform_tests.support.clock import DAY, HOUR, moment
from dq_platform_tests.support.lakeflow import Update, rule, violation

BRONZE, SILVER, OTHER, REPORT = "main.sales.bronze", "main.sales.silver", "main.sales.other", "main.finance.report"
DOWN, DENIED = "The server cannot be reached", "Permission was denied"
NOON = DAY / 2


def night(day, **errors):
    """Copies the tables that are named. Those with an error fail."""
    run, start = f"r{day}", day * DAY
    copies = [
        adf.copy(
            run + table,
            run,
            9,
            "Failed" if error else "Succeeded",
            error=error,
            start=start + 1,
            UserProperties={"table": table},
        )
        for table, error in errors.items()
    ]
    return [adf.pipeline(run, "Failed" if any(errors.values()) else "Succeeded", start=start), copies]


def filled(day, dataset, rows, *, at=0, inputs=()):
    """An update of the dataset's own pipeline."""
    update = Update(f"{dataset}{day}-{at}", at=day * DAY + at, pipeline=dataset).define(
        {"positive": "ALLOW"}, dataset, inputs=inputs
    )
    return update.batch({"positive": (rows, 0)}, dataset, output=rows).complete(dataset)


def sales(day, rows=900, at=0):
    return filled(day, BRONZE, rows, at=at)


def finance(day, rows=900):
    return filled(day, REPORT, rows, at=HOUR, inputs=[BRONZE])


def problems(estate):
    """The tables of the open incidents: each leader's, with those of its consequences."""
    rows = estate.rows("dq_incidents")
    tables = {row["incident_id"]: row["table_name"] for row in rows}
    found = {}
    for row in (row for row in rows if row["status"] in ("Open", "Acknowledged")):
        consequences = found.setdefault(tables[row["caused_by"] or row["incident_id"]], set())
        consequences.update([row["table_name"]] if row["caused_by"] else [])
    return found


def act(estate, table, verb, *arguments, kind="%"):
    [incident_id] = estate.values("dq_incidents", "incident_id", f"table_name = '{table}' AND kind LIKE '{kind}'")
    with estate.handling() as warehouse:
        return getattr(Action(warehouse, incident_id, "steward", now=estate.now), verb)(*arguments)


def events(hook):
    return [message["event"] for message in hook.messages if message["event"] != "digest"]


@pytest.fixture
def teams(team, estate):
    """Finance's report reads Sales' bronze. Both have loaded well for six days."""
    estate.register(
        rule("S1", dataset=BRONZE, owner="Sales", data_product="Sales", severity="Low"),
        rule("F1", dataset=REPORT, owner="Finance", data_product="Finance", severity="High"),
    )
    estate.add([[sales(day), finance(day)] for day in range(6)])
    return team.route("sales", match={"owner": "Sales"}), team.route("finance", match={"owner": "Finance"})


def test_a_stopped_flow_is_one_problem_that_names_only_what_did_not_load(team, estate):
    hook = team.route()
    estate.register(rule(dataset=BRONZE, data_product="Sales"), rule("F1", dataset=REPORT, data_product="Finance"))
    update = (
        Update()
        .define({"positive": "FAIL"}, BRONZE)
        .define({}, SILVER, inputs=[BRONZE])
        .define({}, OTHER, inputs=[BRONZE])
    )
    update.batch({}, OTHER).status("COMPLETED", OTHER).status("FAILED", BRONZE, error=violation("positive", BRONZE))
    estate.add(update.status("SKIPPED", SILVER).end("FAILED"), finance(-1))

    team.deliver()
    act(estate, BRONZE, "snooze", "1h", kind="failed_early")
    team.deliver(NOON + DAY)

    [item] = hook.messages[0]["items"]
    assert (item["kind"], len(item["consequences"])) == ("failed_early", 1)
    assert (item["facts"]["Affected datasets"], item["facts"]["Affected data products"]) == (SILVER, "Finance")
    assert sorted(events(hook)) == ["escalated", "opened", "reminder"]
    assert all(len(message["items"]) == 1 for message in hook.messages)
    assert estate.values("dq_incidents", "sla_due_at sla_breached_at", "caused_by IS NOT NULL") == [(None, None)]
    assert estate.values("dq_incidents", "affected_datasets affected_data_products", "caused_by IS NULL") == [
        (SILVER, "Finance")
    ]

    act(estate, BRONZE, "resolve", "excluded", "Left out", [], "Counts", kind="failed_early")
    assert estate.values("dq_incidents", "closed_as") == ["Fixed", "Fixed"]
    assert estate.values("dq_patched_datasets", "dataset_name") == [BRONZE]


def test_another_team_is_told_once_and_what_outlasts_the_cause_becomes_its_own_page(team, estate, teams):
    sales_hook, finance_hook = teams
    estate.add(sales(6, 0))
    team.deliver(6 * DAY + 30)
    act(estate, BRONZE, "acknowledge")
    act(estate, BRONZE, "assign", "Sam")
    estate.add(finance(6, 0))
    team.deliver(6 * DAY + NOON)

    assert problems(estate) == {BRONZE: {REPORT}}
    assert set(estate.values("dq_incidents", "status severity")) == {("Acknowledged", "High")}
    assert (events(sales_hook), events(finance_hook)) == (["opened"], ["affected"])
    assert "a problem of Sam" in finance_hook.messages[0]["title"]

    estate.add(sales(7))
    team.deliver(7 * DAY + 30)
    assert problems(estate) == {BRONZE: {REPORT}}
    assert sales_hook.messages[-1]["title"].startswith("Recovered (consequences are still open)")

    estate.add(finance(7, 0))
    team.deliver(7 * DAY + 2 * HOUR)
    assert problems(estate) == {REPORT: set()}
    assert estate.values("dq_incidents", "status", f"table_name = '{REPORT}'") == ["Open"]
    assert events(finance_hook) == ["affected", "opened"]


def test_a_table_that_stays_empty_after_its_cause_was_resolved_becomes_its_own_page(team, estate, teams):
    estate.add(sales(6, 0), finance(6, 0))
    team.deliver(6 * DAY + NOON)
    act(estate, BRONZE, "resolve", "source", "The export was repeated")
    estate.add(sales(7))
    team.deliver(7 * DAY + 30)
    assert problems(estate) == {}

    estate.add(finance(7, 0))
    team.deliver(7 * DAY + NOON)
    assert problems(estate) == {REPORT: set()}
    assert events(teams[1]) == ["affected", "opened"]


def test_a_cause_that_arrives_late_takes_the_lead_without_a_second_page_or_an_early_all_clear(team, estate):
    hook = team.route()
    estate.register(rule("S1", dataset=BRONZE, owner="Sales"), rule("S2", dataset=REPORT, owner="Sales"))
    estate.add([[sales(day), finance(day)] for day in range(6)], finance(6, 0))
    team.deliver(6 * DAY + HOUR + 5)
    act(estate, REPORT, "acknowledge")
    act(estate, REPORT, "assign", "Sam")
    estate.add(sales(6, 0))
    team.deliver(6 * DAY + NOON)

    assert problems(estate) == {BRONZE: {REPORT}}
    assert set(estate.values("dq_incidents", "status")) == {"Acknowledged"}

    estate.add(sales(7, 0), finance(7))
    team.deliver(7 * DAY + NOON)
    assert events(hook) == ["opened"]

    estate.add(sales(7, at=NOON))
    team.deliver(7 * DAY + NOON + 30)
    assert events(hook) == ["opened", "closed"]
    assert hook.messages[-1]["ends"] == [hook.messages[0]["items"][0]["incident_id"]]


@pytest.mark.parametrize(
    "records",
    [
        pytest.param([sales(6, 0), finance(6), sales(7, 0), finance(7, 0)], id="it loaded well after the cause began"),
        pytest.param([sales(6), finance(6, 0), sales(7, 0), finance(7, 0)], id="it began before the cause"),
        pytest.param(
            [
                sales(6, 0),
                Update("f", at=6 * DAY + HOUR, pipeline=REPORT).define({}, REPORT, inputs=[BRONZE]).fail(flow=REPORT),
            ],
            id="it failed",
        ),
    ],
)
def test_what_upstream_does_not_explain_pages_by_itself(team, estate, teams, records):
    estate.add(records)
    team.deliver(6 * DAY + NOON)

    assert problems(estate) == {BRONZE: set(), REPORT: set()}


def test_a_shared_child_a_later_step_or_a_small_load_hides_no_other_problem(team, estate):
    def run(name, day, *steps, at=0, fails=False, parent=None):
        """Each step is a table with its rows, or else the error of a Script."""
        run_id, start = f"{name}{day}{parent or ''}", day * DAY + at
        status = "Failed" if fails else "Succeeded"
        estate.add(adf.pipeline(run_id, status, name=name, start=start, end=start + 9 * len(steps) + 2, parent=parent))
        for place, step in enumerate(steps):
            ids, when = (f"{run_id}-{place}", run_id), start + 3 + 6 * place
            if isinstance(step, str):
                estate.add(adf.activity(*ids, status, kind="Script", error=step, start=when))
            else:
                estate.add(adf.copy(*ids, step[1], start=when, UserProperties={"table": step[0]}))

    team.configure(deadlines=[{"name": "due", "by": "07:00"}])
    for day in range(9):
        is_last = day == 8
        rows = 0 if is_last else 9000
        run("first", day, DENIED * is_last, fails=is_last)
        run("second", day, "", at=HOUR)
        run("generic", day, ("beside_a_failed_caller", rows), at=HOUR + 1, parent=f"second{day}")
        run("third", day, fails=is_last)
        run("logger", day, *[DOWN] * is_last, fails=is_last, parent=f"third{day}")
        run("fourth", day, ("after_a_shared_child", rows), at=HOUR)
        run("logger", day, at=HOUR, parent=f"fourth{day}")
        run("fifth", day, ("before_a_failure", rows), ("other", 9000), DOWN * (day > 6), fails=day > 6)
        if not is_last:
            run("generic", day, ("mine", 9000), at=1, parent=f"first{day}")
            run("due", day, ("small_yesterday", 0 if day == 7 else 9000))
    run("clock", 8, at=23 * HOUR)
    estate.now = moment(9 * DAY)

    found = estate.values("dq_incidents", "kind caused_by")
    assert sorted(found) == [("data_late", None), *[("run_failed", None)] * 3, *[("volume_anomaly", None)] * 4]


def test_a_failed_run_that_started_behind_time_explains_its_late_tables(estate):
    estate.add([night(day, a="", b="") for day in range(22)], adf.pipeline("x", "Failed", start=22 * DAY + 40))
    estate.add(adf.pipeline("y", name="other", start=22 * DAY + NOON))
    estate.now = moment(23 * DAY)

    assert problems(estate) == {None: {"a", "b"}}


def test_a_leader_that_reopens_under_another_takes_its_closed_consequences_along(team, estate):
    estate.add(night(0, b=DOWN, c=DOWN))
    team.deliver(60)
    act(estate, "b", "resolve", "source", "The server is back")
    estate.add(night(0, a=DOWN)[1], night(1, a=DOWN, b=DOWN))
    team.deliver(DAY + 60)

    [(leader, _), *rest] = sorted(estate.values("dq_incidents", "incident_id caused_by"), key=lambda row: bool(row[1]))
    assert [caused_by for _, caused_by in rest] == [leader, leader]


def test_tables_with_one_error_stay_one_problem_until_the_last_is_loaded_or_fails_otherwise(team, estate):
    hook = team.route()
    estate.add(night(0, a=DOWN, b=DOWN, c=DOWN, d=DOWN, e=DENIED))
    team.deliver(60)
    assert problems(estate) == {"a": {"b", "c", "d"}, "e": set()}
    assert [item["facts"].get("Also (3)") for item in hook.messages[0]["items"]] == ["A load failed: b, c, d", None]

    with pytest.raises(UserError, match="no consequence"):
        act(estate, "a", "split")
    act(estate, "a", "acknowledge")
    act(estate, "d", "split")
    act(estate, "e", "acknowledge")
    estate.add(night(0.05, a=""))
    team.deliver(90)
    assert problems(estate) == {"b": {"c"}, "d": set(), "e": set()}
    assert events(hook) == ["opened", "opened"], "The split one is paged, and nothing is called recovered."

    act(estate, "d", "acknowledge")
    estate.add(night(1, b=DOWN, c="The disk is full", d=DOWN))
    team.deliver(DAY + 60)
    assert problems(estate) == {"b": set(), "c": set(), "d": set(), "e": set()}
    assert "The disk is full" in hook.messages[-1]["items"][0]["detail"]

    estate.add(night(2, b=""))
    team.deliver(DAY + 61)
    assert events(hook) == ["opened", "opened", "opened", "closed"]


def test_an_outage_is_one_short_message_and_one_page_that_ends_with_its_last_recovery(team, estate, monkeypatch):
    def runs(day, numbers, error=""):
        status = "Failed" if error else "Succeeded"
        for number in numbers:
            run, start = f"r{number}-{day}", day * DAY
            estate.add(
                adf.pipeline(run, status, name=f"p{number}", start=start),
                adf.copy(run, run, 9, status, error=error, start=start),
            )

    hook, pager = team.route(), team.route("pager", channel="pagerduty")
    monkeypatch.setenv("PAGER", "key")
    monkeypatch.setitem(pagerduty.ENDPOINTS, "us", pager.url.partition("?")[0])
    runs(0, range(300), DOWN)
    runs(0, [300], DENIED)
    team.deliver(60)

    [message], [page] = hook.messages, pager.messages
    assert message["title"] == f"Summary: 301 incidents open. 300 failed with one error: {DOWN}"
    assert (len(message["items"]), len(message["more"])) == (2, 299)
    assert DENIED in json.dumps(message["items"]) and len(json.dumps(message)) < 50_000

    runs(1, range(300))
    team.deliver(61)
    assert pager.messages == [page]
    runs(1, [300])
    team.deliver(62)
    assert pager.messages[1:] == [{"routing_key": "key", "event_action": "resolve", "dedup_key": page["dedup_key"]}]
