"""Data that keeps arriving, a webhook that listens, and what must hold after any fault."""

import os
from collections import defaultdict

from dq_platform.alerts.delivery.sending import deliver
from dq_platform_tests.support import adf, system
from dq_platform_tests.support.clock import DAY, moment
from dq_platform_tests.support.estate import Estate
from dq_platform_tests.support.lakeflow import measured, rule

HOOK = "FAULTS_HOOK"


def new_estate(folder):
    estate = Estate(folder)
    estate.now = moment(DAY)
    estate.register(rule(threshold="5%", severity="Low"))
    estate.configure(alerts={"routes": [{"name": "hook", "channel": "webhook", "secret_env": HOOK}]})
    return estate


def arrival(number):
    """One load through all three sources. Its rule and its pipeline fail now and then, and both in 0 and 3."""
    start, failed_rows = 10 * number, 90 if number % 4 in (0, 3) else 0
    status = "Succeeded" if number % 3 else "Failed"
    return [
        adf.pipeline(f"r{number}", status, start=start, end=start + 8),
        adf.copy(f"c{number}", f"r{number}", 100 + number, start=start),
        adf.notebook(f"n{number}", f"r{number}", str(7000 + number), start=start),
        system.job_run(str(7000 + number), start=start + 1),
        measured(number, failed_rows, at=start + 2),
    ]


def cycle(estate):
    estate.refresh()
    with estate.handling() as warehouse:
        deliver(warehouse, print, now=estate.now)


def outcome(estate):
    """The tables and incidents, without outages and without what depends on when something was noticed."""
    with estate.warehouse() as warehouse:
        incidents = warehouse.rows(
            "SELECT kind, subject, first_detected_at, finding_count, status FROM dq_incidents "
            "WHERE kind <> 'source_down' ORDER BY 1, 2, 3"
        )
    tables = {name: [row for row in rows if "source_down" not in row] for name, rows in estate.snapshot().items()}
    return tables | {"incidents": incidents}


def clean_outcome(folder, arrivals):
    estate = new_estate(folder)
    estate.add([arrival(number) for number in range(arrivals)])
    estate.refresh()
    return outcome(estate)


def assert_all_was_told(estate, hook):
    """Each piece of news came under one id, and the hook's last word on each incident is true."""
    ids, believed_open = defaultdict(set), set()
    for message in (message for message in hook.messages if message["event"] != "digest"):
        for item in message["items"]:
            is_closing = item["status"] not in ("Open", "Acknowledged")
            ids[item["incident_id"], is_closing].add(message["id"])
            (believed_open.discard if is_closing else believed_open.add)(item["incident_id"])
    with estate.warehouse() as warehouse:
        truly_open = warehouse.rows("SELECT incident_id FROM dq_incidents WHERE status = 'Open' AND NOT is_noise")
        ledger = warehouse.rows("SELECT notification_id, status FROM dq_notifications")
    assert {len(under) for under in ids.values()} == {1}
    assert believed_open == {row["incident_id"] for row in truly_open}
    assert sorted(tuple(row.values()) for row in ledger) == sorted({(m["id"], "Sent") for m in hook.messages})


def hook_environment():
    return {HOOK: os.environ[HOOK]}
