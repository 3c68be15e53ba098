"""Plants many kinds of problem among healthy simulated loads. PLANTED_SEEDS says how many estates to try."""

import os

import pytest

from dq_platform_tests.support.clock import DAY, HOUR, stamp
from dq_platform_tests.support.estate import flattened
from dq_platform_tests.support.sites import Site

LAST = 46
DOWN, DENIED, MISSING = "The server cannot be reached", "Permission was denied", "A column is missing"
# For each site: its last nights, and the kind and table of each leader. A night of None does not run.
PLANTED = {
    "one_copy": ([{"errors": {"b": MISSING}}], [("run_failed", "b")]),
    "all_copies": ([{"errors": dict.fromkeys("abcd", DOWN)}], [("run_failed", "a")]),
    "two_errors": ([{"errors": {"a": DENIED, "c": MISSING}}], [("run_failed", "a"), ("run_failed", "c")]),
    "failed_and_empty": (
        [{"errors": {"a": DENIED}, "shares": {"d": 0}}],
        [("run_failed", "a"), ("volume_anomaly", "d")],
    ),
    "lookup": ([{"lookup": DENIED}], [("run_failed", None)]),
    "task": ([{"task": True}], [("run_failed", None)]),
    "rule": ([{"stops": True}] * 2, [("failed_early", "silver")]),
    "crash": ([{"crashes": "bronze"}], [("run_failed", "bronze")]),
    "small_copy": ([{"shares": {"c": 0.2, "bronze": 0.3}}], [("volume_anomaly", "c")]),
    "small_then_crash": (
        [{"shares": {"c": 0.2}, "crashes": "bronze"}],
        [("run_failed", "bronze"), ("volume_anomaly", "c")],
    ),
    "all_empty": ([{"shares": dict.fromkeys(["a", "b", "c", "d", "bronze"], 0)}], [("volume_anomaly", "a")]),
    "doubled": ([{"shares": {"silver": 2}}], [("volume_anomaly", "silver")]),
    "vanished": ([{"shares": {"d": None}}] * 3, [("data_late", "d")]),
    "no_run": ([None], [("data_late", None)]),
    "stuck": ([{"hangs": True}], [("run_stuck", None)]),
    "rising": ([{"warned": rate} for rate in (0.008, 0.014, 0.019, 0.03)], [("threshold_exceeded", "silver")]),
    "dropping": ([{"dropped": 0.04}], [("threshold_exceeded", "silver")]),
    "retry": ([{"retried": "ab"}] * 2, []),
    "healthy": ([], []),
    "calm": ([], []),
}


@pytest.mark.parametrize("seed", range(int(os.environ.get("PLANTED_SEEDS", 1))))
def test_each_planted_problem_is_one_leader_with_the_right_cause_and_nothing_else_pages(team, estate, seed):
    hook = team.route()
    team.configure(sla_minutes={"medium": 10**6})
    estate.configure(estate=[{"match": {"factory": name}, "environment": name} for name in ("prod", "dev")])
    sites, twin = [Site(name, seed) for name in PLANTED], Site("calm", seed, "dev")
    estate.register(*(rule for site in sites for rule in site.rules()))
    nights = {site: [{}] * (LAST + 1 - len(PLANTED[site.name][0])) + PLANTED[site.name][0] for site in sites}
    nights[twin] = [{}] * LAST + [{"errors": {"a": DOWN}}]
    waiting = list(
        flattened(
            [
                site.night(day, **plan)
                for site, plans in nights.items()
                for day, plan in enumerate(plans)
                if plan is not None
            ]
        )
    )

    for now in (LAST * DAY, LAST * DAY + 3 * HOUR, LAST * DAY + 5 * HOUR, LAST * DAY + 18 * HOUR):
        estate.add([record for record in waiting if has_arrived(record, now)])
        waiting = [record for record in waiting if not has_arrived(record, now)]
        team.deliver(now)

    incidents = estate.rows("dq_incidents", "status = 'Open' AND NOT is_noise")
    found = {name: [] for name in (*PLANTED, "dev")}
    for leader in (row for row in incidents if not row["caused_by"]):
        table = leader["table_name"] and leader["table_name"].rpartition(".")[2]
        found.setdefault(site_of(leader), []).append((leader["kind"], table))
    expected = {name: leaders for name, (_, leaders) in PLANTED.items()} | {"dev": [("run_failed", "a")]}
    assert {name: sorted(leaders, key=str) for name, leaders in found.items()} == expected

    problem_of = {row["incident_id"]: row["caused_by"] or row["incident_id"] for row in incidents}
    assert all(
        site_of(row) == site_of(leader)
        for row in incidents
        for leader in incidents
        if leader["incident_id"] == row["caused_by"]
    )
    assert not any(row["kind"] == "data_late" for row in incidents if row["caused_by"] in small_leaders(incidents))
    pages = [message for message in hook.messages if message["event"] not in ("digest", "closed")]
    paged = [problem_of.get(item["incident_id"], item) for message in pages for item in message["items"]]
    assert sorted(paged, key=str) == sorted(set(problem_of.values()))


def small_leaders(incidents):
    return [row["incident_id"] for row in incidents if row["kind"] == "volume_anomaly"]


def has_arrived(record, now):
    """Databricks tells of a run an hour after ADF has."""
    if "category" in record:
        return record["time"] <= stamp(now)
    return record.get("timestamp", record.get("period_end_time")) <= stamp(now - HOUR)


def site_of(incident):
    if incident["environment"] == "dev":
        return "dev"
    return max((name for name in PLANTED if name in incident["subject"]), key=len, default=incident["subject"])
