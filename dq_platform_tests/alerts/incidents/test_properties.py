"""Seeded estates, against what the simulation knows of them. `make soak` tries more seeds."""

import os
from collections import namedtuple
from random import Random

import pytest

from dq_platform_tests.support import adf, system
from dq_platform_tests.support.clock import DAY, HOUR, minutes_from_now
from dq_platform_tests.support.estate import flattened
from dq_platform_tests.support.lakeflow import Update, measured, rule

seeded = pytest.mark.parametrize("seed", range(20 if "SOAK_KILLS" in os.environ else 1))
ENVIRONMENTS = [{"match": {"factory": name}, "environment": name} for name in ("prod", "dev")]
SHAPES = ("run", "window", "activity", "child", "task", "flow")

Load = namedtuple("Load", "shape number table factory")


def records(load, run_id, at, outcome, random):
    """One run of a load, which fails, succeeds, or fails and is retried. The run above it says anything."""
    name, status = f"{load.shape}_{load.number}", "Failed" if outcome == "fails" else "Succeeded"
    where, label = {"start": at, "factory": load.factory}, {"table": load.table}
    above = random.choice(["Succeeded", "Failed", "Cancelled", "InProgress"]) if outcome == "fails" else "Succeeded"
    match load.shape:
        case "run" | "window":
            start = adf.window if load.shape == "window" else adf.pipeline
            return start(run_id, status, name=name, Parameters=label, **where)
        case "child":
            child = adf.pipeline(f"{run_id}c", status, name=name, parent=run_id, Parameters=label, **where)
            return adf.pipeline(run_id, above, name=f"master_{load.number}", **where), child
        case "activity":
            first = [adf.copy(run_id, run_id, 1, "Failed", end=at, UserProperties=label, **where)] * (
                outcome == "retried"
            )
            last = adf.copy(run_id, run_id, 1, status, retry=len(first), UserProperties=label, **where)
            return adf.pipeline(run_id, above, name=name, **where), first, last
        case "task":
            ids = {"job_id": f"{name}{load.table}", "workspace": load.factory}
            first = [system.task_run(f"{run_id}a", run_id, "FAILED", start=at, **ids)] * (outcome == "retried")
            last = system.task_run(f"{run_id}b", run_id, status.upper(), start=at + 3, **ids)
            return (
                system.job_run(run_id, None if above == "InProgress" else above.upper(), start=at, end=at + 9, **ids),
                first,
                last,
            )
    dataset = f"{load.factory}.sales.{load.table}"
    update = Update(run_id, at=at, pipeline=f"{name}{load.factory}").define({}, dataset)
    if outcome == "fails":
        return update.status("FAILED", dataset, error="Gone").end("CANCELED" if above == "Cancelled" else "FAILED")
    return update.batch({}, dataset).complete(dataset)


def loads(tables=("orders", "items"), factories=("prod", "dev")):
    return [
        Load(s, number, table, factory)
        for s in SHAPES
        for number in range(2)
        for table in tables
        for factory in factories
    ]


@seeded
def test_every_failure_that_nothing_made_good_reaches_a_route_and_nothing_else_does(seed, team, estate):
    random, hook = Random(seed), team.route()
    estate.configure(estate=ENVIRONMENTS)
    team.deliver()
    arrivals, failed, unproved = [], set(), set()
    for index, load in enumerate(loads()):
        outcomes = random.choices(["fails", "succeeds", "retried"], k=4)
        for day, outcome in enumerate(outcomes):
            run_id = f"{index}x{day}x"
            arrivals.append((day + random.random(), records(load, run_id, day * DAY + index, outcome, random)))
            if outcome == "fails":
                failed.add(run_id)
                if load.shape == "window" or set(outcomes[day:]) == {"fails"}:
                    unproved.add(run_id)

    for start, end in ((0, cut := random.uniform(1, 3)), (cut, 4)):
        batch = list(flattened(found for at, found in arrivals if start <= at < end))
        estate.add(random.sample(batch, len(batch)))
        team.deliver(end * DAY + HOUR)

    told = {
        item["incident_id"] for message in hook.messages if message["event"] != "digest" for item in message["items"]
    }
    found = estate.values("dq_alerts", "run_id incident_id recovered_at", "kind = 'run_failed'")
    still_open = set(estate.values("dq_incidents", "incident_id", "status = 'Open'"))
    assert {run_id.rstrip("c") for run_id, incident_id, _ in found if incident_id in told} == failed
    assert {run_id.rstrip("c") for run_id, incident_id, at in found if incident_id in still_open and not at} == unproved
    assert len(found) == len(failed)


@seeded
def test_runs_of_other_tables_windows_and_environments_close_nothing(seed, team, estate):
    random = Random(seed)
    estate.configure(estate=ENVIRONMENTS)
    broken = loads(["orders"], ["prod"])
    estate.add([records(load, f"bad{n}", n, "fails", random) for n, load in enumerate(broken)])
    opened = estate.values("dq_incidents", "incident_id status", "kind = 'run_failed'")

    others = [load for load in loads() if load not in broken or load.shape == "window"]
    for n, load in enumerate(others + random.choices(others, k=40)):
        estate.add(
            records(load, f"good{n}", random.randrange(HOUR, 3 * DAY), random.choice(["succeeds", "retried"]), random)
        )

    assert [status for _, status in opened] == ["Open"] * len(broken)
    assert estate.values("dq_incidents", "incident_id status", "kind = 'run_failed'") == opened


@seeded
def test_no_edit_to_the_registry_is_called_a_recovery(seed, team, estate):
    random, hook = Random(seed), team.route()
    edits = [
        {"threshold": "50%"},
        {"threshold": "11%"},
        {"threshold": "1%"},
        {"threshold": ""},
        {"rule_id": "NEW"},
        {"owner": "x"},
        {"threshold": "50%", "valid_from": "2020-01-01"},
        {"dataset": "other"},
        {"expectation_name": "other"},
        {"pipeline_name": "x"},
        {"predicate": "true"},
        {"severity": "Low"},
        {"data_product": "x"},
    ]
    rules = [rule(f"R{n}", dataset=f"t{n}", threshold="5%", predicate="x > 0") for n in range(2 * len(edits))]

    def run_all(at):
        """The data stays as bad as it was, unless a new predicate hides that."""
        failed = [0 if row["predicate"] == "true" else 100 for row in rules]
        estate.add([measured(f"{n}-{at}", count, dataset=f"main.x.t{n}", at=at) for n, count in enumerate(failed)])
        team.deliver()

    estate.register(*rules)
    run_all(0)
    for n, (row, edit) in enumerate(zip(rules, random.sample(edits * 2, len(rules)), strict=True)):
        row |= {name: f"{value}{n}" if name in ("rule_id", "dataset") else value for name, value in edit.items()}
    estate.register(*random.sample(rules, len(rules) - 3))
    if random.random() < 0.5:
        team.deliver()
    for minutes in (3, 4):
        run_all(minutes_from_now(minutes))

    assert set(estate.values("dq_incidents", "closed_as")) == {None, "Rule changed"}
    assert [message["title"] for message in hook.messages if "recovered" in message["title"].lower()] == []
