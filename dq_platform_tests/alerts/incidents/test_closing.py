"""Why an incident closes, what its last message says, and that it keeps its id while late data reshapes it."""

from dq_platform_tests.support import adf, system
from dq_platform_tests.support.clock import DAY, HOUR
from dq_platform_tests.support.lakeflow import Update, measured, rule

NOON = DAY / 2


def told(webhook):
    return [(message["event"], [item["closed_as"] for item in message["items"]]) for message in webhook.messages]


def test_each_way_of_closing_is_named_in_the_table_and_the_message(team, estate):
    hook = team.route()
    estate.register(rule("R1", threshold="5%"), rule("R2", dataset="gone", threshold="5%"))
    estate.add(
        measured(1, 90), measured(2, 90, dataset="main.x.gone"), measured(3, 9, action="DROP", dataset="main.x.y")
    )
    estate.add(system.job_run("7", "FAILED"))
    estate.configure(sources=estate.settings["sources"] | {"adf_logs": {"path": "nowhere"}})
    team.deliver()

    estate.register(rule("R1", threshold="5%"))
    team.configure(limits={"drop_rate": "2%"})
    estate.configure(sources=estate.settings["sources"] | {"adf_logs": {"path": "adf"}})
    estate.add(measured(4, 12), system.job_run("7", start=HOUR))
    team.deliver()

    assert sorted(estate.values("dq_incidents", "kind closed_as")) == [
        ("drop_rate_exceeded", "Rule changed"),
        ("run_failed", "Recovered"),
        ("source_down", "Retired"),
        ("threshold_exceeded", "Recovered"),
        ("threshold_exceeded", "Rule changed"),
    ]
    closed = {message["title"]: message["items"][0]["detail"] for message in hook.messages[1:]}
    assert "1.2 % of rows failed" in closed["Recovered: Failure rate is above its threshold: R1 on main.sales.orders"]
    assert "no longer gives" in closed["Rule changed: Failure rate is above its threshold: R2 on main.x.gone"]


def test_a_run_that_passes_only_under_a_looser_limit_or_with_fewer_rules_has_not_recovered(team, estate):
    estate.add(
        measured(1, 300, action="DROP", dataset="main.x.y"), Update("a").define({"other": "ALLOW"}).batch().complete()
    )
    estate.refresh("dq_incidents")
    team.configure(limits={"drop_rate": "20%"})
    assert estate.values("dq_incidents", "status") == ["Open", "Open"]

    estate.add(measured(2, 150, action="DROP", dataset="main.x.y"), Update("b", at=HOUR).define().batch().complete())

    assert estate.values("dq_incidents", "closed_as") == ["Rule changed", "Rule changed"]


def test_a_failure_that_a_later_run_recovered_is_told_but_not_after_its_own_rerun_or_as_history(team, estate):
    hook = team.route()
    estate.now = estate.now.replace(day=20)
    estate.add(adf.pipeline("old", "Failed"), adf.pipeline("fine", start=HOUR))
    team.deliver()
    estate.add(adf.pipeline("r1", "Failed", start=18 * DAY), adf.pipeline("r2", start=18 * DAY + HOUR, group="r1"))
    estate.add(
        adf.pipeline("s1", "Failed", name="b", start=18 * DAY), adf.pipeline("s2", name="b", start=18 * DAY + HOUR)
    )
    team.deliver()
    assert told(hook) == [("passed", ["Recovered"])]

    # As after days of downtime.
    estate.add([adf.pipeline(f"d{n}", "Succeeded" if n % 2 else "Failed", name="c", start=n * DAY) for n in range(5)])
    team.deliver()
    team.deliver()
    assert told(hook)[1:] == [("summary", [None, "Recovered", "Recovered"])]
    assert hook.messages[1]["title"] == "Summary: 1 incident open, and 2 incidents that a later run has ended"


def test_a_failure_whose_cause_arrives_later_is_one_incident_night_after_night(team, estate):
    hook = team.route()
    for night in (0, 1):
        at = night * DAY
        estate.add(
            adf.pipeline(f"r{night}", "Failed", start=at),
            adf.notebook(f"a{night}", f"r{night}", f"{night}", "Failed", start=at),
        )
        team.deliver(at + 20)
        estate.add(system.job("etl"), system.job_run(f"{night}", "FAILED", start=at + 2))
        team.deliver(at + 70)

    assert estate.values("dq_incidents", "subject status finding_count") == [("etl, under load in north", "Open", 2)]
    assert [message["event"] for message in hook.messages] == ["opened", "escalated"]

    # This time no cause follows.
    estate.add(adf.pipeline("r2", "Failed", start=2 * DAY), adf.notebook("a2", "r2", "2", "Failed", start=2 * DAY))
    assert team.deliver(2 * DAY + 20) == []
    assert [message.event for message in team.deliver(2 * DAY + 3 * HOUR)] == ["opened"]


def test_two_incidents_that_a_late_link_joins_are_merged_and_a_new_environment_opens_none(team, estate):
    hook = team.route()
    estate.add(adf.pipeline("r", "Failed"), adf.notebook("a", "r", "7", "Failed"), Update(at=3).define().fail())
    estate.add(adf.pipeline("x1", "Failed", name="x"), adf.pipeline("x2", name="x", start=HOUR))
    team.deliver()
    before = set(estate.values("dq_incidents", "incident_id"))

    estate.add(
        system.job_run("7", "FAILED"), system.task_run("70", "7", "FAILED"), system.update("u1", "FAILED", task="70")
    )
    estate.configure(estate=[{"match": {"factory": "north"}, "environment": "prod"}])
    team.deliver()

    assert set(estate.values("dq_incidents", "incident_id")) == before
    [standing] = estate.values("dq_incidents", "incident_id", "status = 'Open'")
    [_, merged] = hook.messages
    assert merged["title"].startswith("Merged: ")
    assert f"the same failure as {standing}, which is still open" in merged["items"][0]["detail"]


def test_a_slice_that_a_person_resolved_does_not_hold_its_incident_open_for_ever(team, estate):
    hook = team.route()
    estate.configure(estate=[{"match": {"name": "load"}, "use_case": "sales"}])
    estate.add(adf.window("w1", "Failed"), adf.window("next", start=HOUR))
    team.deliver()
    team.act("resolve", "source", "That hour is not needed.")
    team.deliver()
    assert estate.values("use_case_freshness", "last_status") == ["Succeeded"]

    # It failed before the resolution, but no one had seen it.
    estate.add(adf.window("w2", "Failed", start=2 * HOUR))
    team.deliver(NOON + 2 * HOUR)
    estate.add(adf.pipeline("w3", start=NOON + 3 * HOUR, group="w2"))
    team.deliver(NOON + 4 * HOUR)

    assert told(hook) == [("opened", [None]), ("closed", ["Fixed"]), ("opened", [None]), ("closed", ["Recovered"])]
