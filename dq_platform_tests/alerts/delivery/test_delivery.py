import shutil

import pytest

from dq_platform.alerts.delivery import ledger, outbox
from dq_platform_tests.support.clock import DAY, HOUR, moment
from dq_platform_tests.support.lakeflow import Update, measured, rule, series, violation

NOON = DAY / 2


def events(webhook):
    return [message["event"] for message in webhook.messages]


def test_an_incident_is_told_once_escalates_once_and_says_when_it_recovers(team, estate):
    owners, managers = team.route("owners"), team.route("managers", escalation=True)
    estate.add(measured(1, 90))
    team.deliver()
    estate.add(measured(2, 80))
    team.deliver(NOON + 2 * HOUR - 1)
    assert (events(owners), events(managers)) == (["opened"], [])

    team.deliver(NOON + 2 * HOUR)
    team.deliver(NOON + DAY)
    estate.add(measured(3, 0))
    team.deliver()
    team.deliver()

    assert (events(owners), events(managers)) == (["opened", "closed"], ["escalated", "closed"])
    assert owners.messages[1]["title"] == "Recovered: Failure rate is above its threshold: R1 on main.sales.orders"
    assert estate.values("dq_alerts", "detected_at", "kind = 'sla_breached'") == [moment(NOON + 2 * HOUR)]


def test_a_closed_incident_is_read_only_until_its_closing_is_composed(team, estate):
    def is_read():
        with estate.warehouse() as warehouse:
            return bool(warehouse.rows(outbox._PENDING))

    team.route()
    estate.add(measured(1, 90))
    team.deliver()
    team.act("resolve", "source", "Mended.")
    assert is_read()

    team.deliver()
    assert not is_read()


def test_an_acknowledgement_stops_the_sla_and_a_snooze_moves_it(team, estate):
    hook = team.route()
    estate.add(measured(1, 90))
    team.deliver()
    team.act("snooze", "5h")

    team.deliver(NOON + 4 * HOUR)
    team.deliver(NOON + 6 * HOUR)
    team.act("acknowledge")
    team.deliver(NOON + DAY)

    assert events(hook) == ["opened", "reminder"]


def test_one_update_with_twenty_rules_is_one_message(team, estate):
    hook, names = team.route(), [f"rule {number}" for number in range(20)]
    estate.add(Update().define(dict.fromkeys(names, "FAIL")).fail(violation(", ".join(names))))

    team.deliver()

    [message] = hook.messages
    assert [item["kind"] for item in message["items"]].count("failed_early") == 20


def test_a_first_load_sends_one_summary_of_what_is_still_open(team, estate):
    hook = team.route()
    estate.add(series(90, 0, 90), measured(4, 90, dataset="main.hr.orders"))

    team.deliver(365 * DAY)

    assert [(message["event"], len(message["items"])) for message in hook.messages] == [("summary", 2)]
    assert set(estate.values("dq_incidents", "sla_due_at")) == {None, moment(365 * DAY + 2 * HOUR)}


def test_routes_choose_by_owner_severity_and_kind_and_an_assignee_is_told(team, estate):
    sales = team.route("sales", match={"owner": "sales*", "severity": ["High", "Critical"]})
    platform = team.route("platform", match={"owner": "Platform team"})
    drops = team.route("drops", match={"kind": "drop_rate_exceeded"})
    estate.add(measured(1, 90))
    team.deliver()
    assert [len(hook.messages) for hook in (sales, platform, drops)] == [1, 0, 0]

    team.act("assign", "Platform team")
    team.deliver()
    assert [len(hook.messages) for hook in (sales, platform, drops)] == [1, 1, 0]


def test_without_a_route_it_is_logged_and_no_sla_starts_until_one_is_added(team, estate):
    estate.add(measured(1, 90))
    team.deliver()
    team.deliver(9 * DAY)
    assert len(team.log) == 1
    assert estate.values("dq_incidents", "notified_at sla_breached_at") == [(None, None)]

    hook = team.route()
    team.deliver()
    assert events(hook) == ["opened"]


def test_a_failed_send_is_visible_and_retried_and_holds_up_no_other_route(team, estate):
    flaky, sound = team.route("flaky"), team.route("sound")
    flaky.answers = ["hang", 500, (429, {"Retry-After": "3600"})]
    estate.add(measured(1, 90))

    team.deliver()
    assert (events(flaky), events(sound)) == ([], ["opened"])
    for minutes in (1, 3, 60):
        team.deliver(NOON + minutes)
    [(attempts, error)] = estate.values("dq_notifications", "attempts last_error", "status = 'Failed'")
    assert (attempts, "429" in error) == (3, True)

    estate.add(measured(2, 0))
    team.deliver(NOON + 63)
    assert events(flaky) == events(sound) == ["opened", "closed"]


def test_a_rebuild_and_lost_bookkeeping_send_nothing_twice(team, estate):
    hook = team.route()
    estate.add(measured(1, 90))
    team.deliver()

    for name in ("_dq_platform", "dq_incidents", "dq_findings"):
        shutil.rmtree(estate.folder / "lake" / name)
    estate.refresh(rebuild=True)
    team.deliver()

    assert events(hook) == ["opened"]


def test_a_crash_between_sending_and_recording_repeats_the_message_under_its_id(team, estate, monkeypatch):
    hook, store = team.route(), ledger.store
    estate.add(measured(1, 90))

    def crash(warehouse, notifications):
        if any(notification.status == "Sent" for notification in notifications):
            raise SystemExit
        store(warehouse, notifications)

    with monkeypatch.context() as patch, pytest.raises(SystemExit):
        patch.setattr(ledger, "store", crash)
        team.deliver()
    team.deliver()

    first, second = hook.messages
    assert first == second


def test_noise_and_what_healed_by_itself_wait_for_the_daily_digest(team, estate):
    hook = team.route()
    estate.add(series(10, 11, 12, 13), series(90, 0, first=5, dataset="main.hr.orders"))

    team.deliver(DAY + 8 * HOUR - 1 - DAY / 2)
    assert events(hook) == []
    team.deliver(DAY + 8 * HOUR)
    team.deliver(3 * DAY)
    assert [(message["event"], len(message["items"])) for message in hook.messages] == [("digest", 2)]


def test_noise_that_grows_into_a_real_rise_is_told(team, estate):
    hook = team.route()
    estate.register(rule())
    estate.add(series(10, 11, 12, 13))
    team.deliver()

    estate.add(measured(5, 45))
    team.deliver()

    assert events(hook) == ["opened"]


def test_only_the_problems_with_a_kind_that_is_asked_for_are_sent(team, estate):
    hook = team.route()
    estate.add(measured(1, 90, action="DROP"), measured(2, 90, dataset="main.other.orders", pipeline="p2"))

    team.deliver(kinds={"drop_rate_exceeded"})

    [[item]] = (message["items"] for message in hook.messages)
    assert item["facts"]["Also (1)"] == "Too many rows were dropped: main.sales.orders"
