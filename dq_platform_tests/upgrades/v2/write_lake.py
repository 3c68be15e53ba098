"""Wrote project.tar.xz and rows.json, as `python -m dq_platform_tests.upgrades.v2.write_lake`.

Never run it again once format 2 is released: the two files stand for the lakes that users already have.
Those of format 1 were written by this script as release 0.1.1 has it.
"""

import os
import tarfile
import tempfile
from pathlib import Path

import msgspec

from dq_platform.alerts.delivery.sending import deliver
from dq_platform.alerts.incidents.actions import Action
from dq_platform_tests.support import adf, system
from dq_platform_tests.support.clock import DAY, moment
from dq_platform_tests.support.estate import Estate
from dq_platform_tests.support.lakeflow import rule, series
from dq_platform_tests.support.receivers import Webhook

HERE = Path(__file__).parent


def fill(estate):
    estate.now = moment(DAY)
    estate.register(rule(threshold="5%", owner="Sales team", severity="High"))
    estate.configure(alerts={"routes": [{"name": "hook", "channel": "webhook", "secret_env": "HOOK"}]})
    estate.add(adf.trigger("t1"), adf.pipeline("r1"), adf.copy("a1", "r1", 500), adf.notebook("a2", "r1", "7"))
    estate.add(system.job("nightly"), system.job_run("7"), system.task_run("8", "7"), system.pipeline("sales"))
    estate.add(system.update("u1", task="8"), system.usage("b1", 2, job_run_id="7"), system.price(0.5))
    estate.add(series(0, 90))
    estate.append("adf/PT1H.json", "{broken\n")
    estate.refresh()
    with estate.writing() as warehouse, Webhook() as hook:
        os.environ["HOOK"] = hook.url
        deliver(warehouse, print, now=estate.now)
        [incident] = warehouse.rows("SELECT incident_id FROM dq_incidents WHERE status = 'Open'")
        Action(warehouse, incident["incident_id"], "steward", "On it.", estate.now).acknowledge()
        # No deadline passes in so short a history, and only that would move the clock.
        warehouse.upsert("alert_clock", [{"waits_for": "adf_logs", "known_until": estate.now}])
    estate.refresh()


def without_owner(member):
    return member.replace(uid=0, gid=0, uname="", gname="", deep=False)


def main():
    with tempfile.TemporaryDirectory() as folder:
        fill(estate := Estate(Path(folder)))
        with estate.warehouse() as warehouse:
            kept = [table.name for table in warehouse.catalog.stored if not table.is_derived]
            rows = {name: warehouse.rows(f"SELECT * FROM {name}") for name in kept}
        (HERE / "rows.json").write_bytes(msgspec.json.format(msgspec.json.encode(rows), indent=0) + b"\n")
        # Delta's log names each table's folder, for no reader. This machine's paths stay out of the archive.
        for log in estate.folder.glob("lake/*/_delta_log/*.json"):
            log.write_text(log.read_text().replace(folder, "/project"))
        with tarfile.open(HERE / "project.tar.xz", "w:xz") as archive:
            archive.add(folder, ".", filter=without_owner)


if __name__ == "__main__":
    main()
