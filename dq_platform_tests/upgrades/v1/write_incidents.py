"""Wrote incidents.tar.xz, with release 0.1.1. Never run it with another: the file stands for users' lakes."""

import os
import tarfile
import tempfile
from pathlib import Path

from dq_platform_tests.upgrades.v1.write_lake import HERE, without_owner  # as that release has it

from dq_platform.alerts.delivery.sending import deliver
from dq_platform.alerts.incidents.actions import Action
from dq_platform_tests.support import adf, system
from dq_platform_tests.support.clock import DAY, HOUR, moment
from dq_platform_tests.support.estate import Estate
from dq_platform_tests.support.lakeflow import Update, rule, series, violation
from dq_platform_tests.support.receivers import Webhook


def fill(estate):
    estate.now = moment(20 * DAY + 12 * HOUR)
    estate.register(rule(threshold="5%"))
    route = {"name": "hook", "channel": "webhook", "secret_env": "HOOK"}
    alerts = {"routes": [route], "deadlines": [{"use_case": "sales", "by": "7:00"}]}
    estate.configure(estate=[{"match": {"factory": "north"}, "environment": "prod"}], alerts=alerts)
    # These open incidents, and nearly all get other subjects.
    estate.add(series(90), adf.pipeline("generic", "Failed", name="generic", Parameters={"Table": "orders"}))
    estate.add(
        adf.pipeline("master", "Failed", name="master"), adf.pipeline("part", "Failed", name="part", parent="master")
    )
    estate.add(adf.pipeline("green", name="green"), adf.copy("caught", "green", 0, "Failed"))
    estate.add(
        Update("stopped", pipeline="p2")
        .define({"has_id": "FAIL"}, "main.x.y")
        .fail(violation("has_id", "main.x.y"), "main.x.y")
    )
    estate.add(adf.pipeline("stuck", "InProgress", name="stuck"), adf.pipeline("fixed", "Failed", name="fixed"))
    labels = {"Parameters": {"table": "stock"}, "Annotations": ["use_case:sales"]}
    estate.add([adf.pipeline(f"late{day}", name="late", start=day * DAY, **labels) for day in range(19)])
    estate.add(adf.pipeline("over1", "Failed", name="over"), adf.pipeline("over2", name="over", start=HOUR))
    # 0.1.1 closes the first of these with no proof, and does not see the others.
    estate.add(adf.pipeline("masked", "Failed", name="masked", Parameters={"Table": "orders"}))
    estate.add(adf.pipeline("mask", name="masked", start=HOUR, Parameters={"Table": "items"}))
    estate.add(system.job_run("7"), system.task_run("70", "7", "FAILED"))
    estate.add(adf.trigger("t1", "Failed"), adf.trigger("t2") | {"start": adf.pipeline("", start=HOUR)["start"]})
    estate.refresh()
    with estate.warehouse() as warehouse, Webhook() as hook:
        os.environ["HOOK"] = hook.url
        deliver(warehouse, print, now=estate.now)
        for row in warehouse.rows("SELECT incident_id, kind, run_id FROM dq_incidents WHERE status = 'Open'"):
            action = Action(warehouse, row["incident_id"], "steward", now=estate.now)
            if row["run_id"] == "fixed":
                action.resolve("source", "Loaded by hand.")
            elif row["run_id"] in ("generic", "master", None):
                action.acknowledge()
        deliver(warehouse, print, now=estate.now)
    estate.refresh()


def main():
    with tempfile.TemporaryDirectory() as folder:
        fill(estate := Estate(Path(folder)))
        for log in estate.folder.glob("lake/*/_delta_log/*.json"):
            log.write_text(log.read_text().replace(folder, "/project"))
        with tarfile.open(HERE / "incidents.tar.xz", "w:xz") as archive:
            archive.add(folder, ".", filter=without_owner)


if __name__ == "__main__":
    main()
