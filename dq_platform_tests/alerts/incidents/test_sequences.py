"""Orders of events in which a message could be lost, or leave a route with the wrong last word."""

import pytest

from dq_platform.alerts.delivery import ledger
from dq_platform.alerts.delivery.outbox import agenda
from dq_platform_tests.support.clock import DAY, HOUR
from dq_platform_tests.support.lakeflow import measured

NOON = DAY / 2


def events(webhook):
    return [message["event"] for message in webhook.messages]


def test_an_incident_that_reopens_and_recovers_between_two_deliveries_says_that_it_recovered(team, estate):
    hook = team.route()
    estate.add(measured(1, 90))
    team.deliver()
    team.act("resolve", "source", "Mended.")
    estate.add(measured(2, 90, at=NOON + 1))
    estate.refresh("dq_incidents")

    estate.add(measured(3, 0, at=NOON + 2))
    team.deliver(NOON + 3)
    team.deliver(3 * DAY)

    assert events(hook) == ["opened", "closed"]


def test_a_closing_that_is_retried_does_not_overtake_the_reopening(team, estate):
    hook = team.route()
    estate.add(measured(1, 90))
    team.deliver()
    team.act("resolve", "source", "Mended.")
    hook.answers = [(429, {"Retry-After": "600"})]
    team.deliver()

    estate.add(measured(2, 90, at=NOON + 1))
    team.deliver(NOON + 2)
    team.deliver(NOON + 11)

    assert events(hook) == ["opened", "closed", "opened"]


def test_a_recovery_waits_behind_a_retried_escalation_and_is_not_due_meanwhile(team, estate):
    hook = team.route()
    estate.add(measured(1, 90))
    team.deliver()
    hook.answers = [(429, {"Retry-After": "600"})]
    team.deliver(NOON + 2 * HOUR)

    estate.add(measured(2, 0))
    team.deliver(NOON + 2 * HOUR + 1)
    with estate.writing() as warehouse:
        assert min(agenda(warehouse).values()) > estate.now.timestamp()
    team.deliver(NOON + 3 * HOUR)

    assert events(hook) == ["opened", "escalated", "closed"]


def test_an_escalation_that_never_went_through_goes_to_the_route_that_replaces_the_broken_one(team, estate):
    team.route("owners")
    team.route("broken", escalation=True).answers = [404]
    estate.add(measured(1, 90))
    team.deliver()
    team.deliver(NOON + 2 * HOUR)

    team.configure(routes=team.alerts["routes"][:1])
    mended = team.route("mended", escalation=True)
    team.deliver(NOON + 3 * HOUR)

    assert events(mended) == ["escalated"]


def test_a_message_that_always_breaks_its_receiver_does_not_hold_back_the_routes_others(team, estate):
    hook = team.route()
    estate.add(measured(1, 90))
    team.deliver()
    estate.add(measured(2, 90, dataset="main.hr.orders"), measured(3, 90, dataset="main.it.orders"))
    hook.answers = [500] * 3

    for minutes in (1, 2, 3):
        team.deliver(NOON + minutes)

    assert len({request.body for request in hook.requests[-3:]}) == 2


def test_a_failed_message_of_a_kind_that_was_since_removed_is_retried_by_the_sla_sensor(team, estate):
    hook = team.route()
    estate.append(
        "mine/odd.sql", "-- finding: Odd\nSELECT 'x' AS subject, TIMESTAMP '2026-11-02' AS detected_at, 'y' AS evidence"
    )
    estate.configure(custom_sql="mine")
    hook.answers = [500]
    team.deliver()

    (estate.folder / "mine/odd.sql").unlink()
    team.deliver(NOON + 1, kinds={"sla_breached"})

    assert events(hook) == ["opened", "closed"]


def test_what_recovered_while_its_message_lay_unsent_after_a_crash_is_closed_in_the_same_delivery(
    team, estate, monkeypatch
):
    hook, store = team.route(), ledger.store
    estate.add(measured(1, 90))

    def crash(*arguments):
        store(*arguments)
        raise SystemExit

    with monkeypatch.context() as patch, pytest.raises(SystemExit):
        patch.setattr(ledger, "store", crash)
        team.deliver()
    estate.add(measured(2, 0))
    team.deliver()

    assert events(hook) == ["opened", "closed"]
