import pytest

from dq_platform.errors import UserError
from dq_platform_tests.support.clock import DAY, HOUR, moment
from dq_platform_tests.support.lakeflow import Update, measured, series, violation


def test_consecutive_findings_are_one_incident_that_a_clean_run_resolves(team, estate):
    estate.add(series(90, 80))
    assert estate.values("dq_incidents", "status finding_count owner_name severity") == [
        ("Open", 2, "Sales team", "High")
    ]

    estate.add(series(0, 70, first=3))
    first, second = sorted(estate.rows("dq_incidents"), key=lambda row: row["first_detected_at"])
    assert (first["status"], first["minutes_to_resolve"], second["status"]) == ("Resolved", 120, "Open")
    assert sorted(estate.values("dq_alerts", "run_id incident_id")) == [
        ("u1", first["incident_id"]),
        ("u2", first["incident_id"]),
        ("u4", second["incident_id"]),
    ]


def test_the_retries_of_a_failed_update_are_one_incident(team, estate):
    estate.add([Update(f"try{n}", at=n).define({"positive": "FAIL"}).fail(violation("positive")) for n in range(6)])

    assert sorted(estate.values("dq_incidents", "kind finding_count")) == [("failed_early", 6), ("run_failed", 6)]


def test_an_id_survives_an_earlier_finding_a_late_clean_run_and_a_rebuild(team, estate):
    estate.add(measured(3, 90))
    [incident_id] = estate.values("dq_incidents", "incident_id")

    estate.add(measured(1, 90))
    assert estate.values("dq_incidents", "incident_id finding_count") == [(incident_id, 2)]

    estate.now = moment(DAY)
    estate.add(measured(2, 0))
    estate.refresh(rebuild=True)
    assert estate.values("dq_incidents", "incident_id", "status = 'Open'") == [incident_id]
    assert len(estate.rows("dq_incidents")) == 2


def test_a_finding_that_late_data_takes_back_is_withdrawn(team, estate):
    update = Update().define({"positive": "ALLOW"}).batch({"positive": (1, 9)}).batch({"positive": (990, 0)}).complete()
    late = update.pop(4)
    estate.add(update)
    assert estate.values("dq_incidents", "status") == ["Open"]

    estate.add(late)
    assert estate.values("dq_incidents", "status minutes_to_resolve") == [("Withdrawn", None)]


def test_muting_closes_an_open_incident_and_unmuting_reopens_it(team, estate):
    estate.add(measured(1, 90))
    estate.refresh()

    team.configure(mute=[{"dataset": "*.orders"}])
    assert estate.values("dq_incidents", "status") == ["Muted"]
    team.configure(mute=[])
    assert estate.values("dq_incidents", "status") == ["Open"]


def test_each_action_goes_into_the_trail(team, estate):
    estate.add(measured(1, 90))
    estate.refresh()
    estate.now = moment(DAY / 2 + 7)

    team.act("assign", "Platform team")
    team.act("snooze", "2h")
    team.act("acknowledge")

    assert estate.values("dq_incident_events", "event actor") == [
        ("opened", None),
        *((event, "steward") for event in ("assigned", "snoozed", "acknowledged")),
    ]
    assert estate.values("dq_incidents", "status owner_name minutes_to_acknowledge") == [
        ("Acknowledged", "Platform team", 7)
    ]


def test_a_resolution_stands_until_a_run_after_it_fails_again(team, estate):
    estate.add(measured(1, 90))
    team.act("resolve", "source", "The export was mended.")

    estate.add(measured(2, 90))
    assert estate.values("dq_incidents", "status fix_location") == [("Resolved", "Source")]
    estate.add(measured(3, 90, at=DAY / 2 + HOUR))
    assert estate.values("dq_incidents", "status fix_location") == [("Open", None)]


def test_a_downstream_fix_tells_consumers_which_values_are_patched(team, estate):
    estate.add(series(90, 0))

    with pytest.raises(UserError, match="needs the fields"):
        team.act("resolve", "estimated", "The source cannot resend.")
    team.act("resolve", "estimated", "The source cannot resend.", ["amount"], "Trends only")

    assert estate.values("dq_patched_datasets", "dataset_name fix fix_fields permitted_use fix_rule_version") == [
        ("main.sales.orders", "estimated", "amount", "Trends only", 1)
    ]
    with pytest.raises(UserError, match="Resolved already"):
        team.act("acknowledge")
