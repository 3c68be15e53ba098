import json

from dq_platform_tests.support import adf
from dq_platform_tests.support.lakeflow import measured, rule
from dq_platform_tests.support.receivers import Webhook


def test_send_has_a_dry_run_and_reports_a_failure_without_the_secret(estate, command, monkeypatch):
    estate.register(rule(threshold="1%"))
    estate.configure(alerts={"routes": {"name": "all", "channel": "webhook", "secret_env": "HOOK"}})
    estate.add(measured(1, 90))
    estate.refresh()

    with Webhook() as hook:
        monkeypatch.setenv("HOOK", hook.url)
        assert "90 of 1,000 rows (9.0 %)" in command("alerts", "send", "--dry-run").stdout
        assert hook.requests == []

        hook.answers = [500]
        done = command("alerts", "send")

    assert (done.exit_code, "500" in done.stderr) == (4, True)
    assert hook.url.rpartition("/")[2] not in done.output


def test_an_incident_is_followed_from_the_list_to_its_resolution(estate, command):
    estate.register(rule(threshold="1%"))
    estate.add(measured(1, 90))
    assert "Problems: 1 open (1 new)" in command("run").stdout
    [listed] = json.loads(command("incidents", "list", "--format", "json").stdout)
    incident_id = listed["incident_id"]

    command("incidents", "acknowledge", incident_id.lower(), "--by", "steward", "--note", "Looking")
    assert "such as 30m" in command("incidents", "snooze", incident_id, "--for", "soon").stderr
    fix = ["--fix", "defaulted", "--reason", "No source", "--field", "amount", "--permitted-use", "Counts"]
    command("incidents", "resolve", incident_id, *fix)

    trail = json.loads(command("incidents", "show", incident_id, "--format", "json").stdout)
    assert [row["event"] for row in trail] == ["opened", "acknowledged", "resolved"]
    assert json.loads(command("incidents", "list", "--format", "json").stdout) == []
    assert "There is no incident" in command("incidents", "show", "nope").stderr


def test_the_list_folds_consequences_fits_the_terminal_and_filters(estate, command, monkeypatch):
    def listed(*filters):
        problems = json.loads(command("incidents", "list", "--format", "json", *filters).stdout)
        return sorted((leader["table_name"], len(leader["consequences"])) for leader in problems)

    estate.configure(estate=[{"match": {"factory": "dev"}, "environment": "dev", "owner": "Lab"}])
    failed = {"status": "Failed", "error": "The server cannot be reached, " * 9}
    estate.add(
        adf.pipeline("r1", "Failed"),
        [adf.copy(n, "r1", 0, **failed, UserProperties={"table": f"erp.{n}"}) for n in "abcdefgh"],
    )
    estate.add(adf.pipeline("r2", "Failed", factory="dev", start=3000, Parameters={"table": "crm.z"}))
    estate.refresh("dq_incidents")
    monkeypatch.setenv("COLUMNS", "80")

    lines = command("incidents", "list").stdout.splitlines()

    assert max(map(len, lines)) == 80 and lines[-1] == "2 problems."
    assert sum(line.startswith("    + ") for line in lines) == 6
    assert listed("--table", "H") == listed("--until", "2026-11-03") == [("erp.a", 7)]
    assert listed("--owner", "lab") == listed("--environment", "d*") == [("crm.z", 0)]
    assert listed("--table", "rp.a") == []
    assert "such as 4h" in command("incidents", "list", "--since", "yesterday").stderr
