import json

from dq_platform.cycle.checks import judge_registry
from dq_platform.engines.embedded.engine import EmbeddedEngine
from dq_platform_tests.support.lakeflow import Update, rule


def update(number, declared):
    return Update(f"u{number}", at=number * 60).define(declared).batch(dict.fromkeys(declared, (9, 1))).complete()


def test_discovered_rows_match_and_leave_every_result_its_id(estate, rules):
    estate.configure(registry="rules.csv", estate=[{"match": {"name": "*"}, "owner": "Platform"}])
    estate.append("rules.csv", "rule_id;dataset;expectation_name\nR1;orders;positive\n")
    declared = {"positive": "DROP", "=1+1": "ALLOW", 'a; "b"': "FAIL"}
    estate.add(update(1, declared).define({"positive": "ALLOW"}, "staged", kind="VIEW"))
    estate.add(Update("u2", at=120).define({"positive": "ALLOW"}, "main.sales.staged", kind="VIEW"))
    before = estate.values("dq_expectation_result", "expectation_name rule_id owner_name")

    assert "Rows added to rules.csv: 4" in rules("discover").stdout

    content = (estate.folder / "rules.csv").read_text()
    assert "'=1+1" in content
    assert estate.values("dq_expectation_result", "expectation_name rule_id owner_name") == before
    assert estate.values("dq_expectation_result", "is_registered") == [True] * 3
    assert "Nothing to add" in rules("discover").stdout
    assert (estate.folder / "rules.csv").read_text() == content

    estate.register(rule(predicate="rows_failed = 0", dataset="results"))
    assert json.loads(rules("test", "results", "dq_expectation_result", "--format", "json").stdout)["rows_tested"] == 3


def test_drift_is_reported_and_the_asset_check_asks_the_lake_once(estate, rules, monkeypatch):
    estate.register(
        rule("R1", "positive", action="Warn", owner="Sales"),
        rule("R2", "has_id", owner="Sales"),
        rule("R3", "not_yet_deployed", owner="Sales"),
    )
    estate.add(
        update(1, {"positive": "DROP", "has_id": "FAIL"}), update(2, {"positive": "DROP", "key_present": "FAIL"})
    )
    estate.add(Update("u3", at=180).end("FAILED"))
    estate.refresh("dq_expectation_result")

    found = {each["kind"]: each for each in json.loads(rules("check", "--format", "json").stdout)["problems"]}

    assert {kind: (each["expectation_name"], each["level"]) for kind, each in found.items()} == {
        "action_differs": ("positive", "error"),
        "unregistered": ("key_present", "error"),
        "no_longer_runs": ("has_id", "error"),
        "never_seen": ("not_yet_deployed", "warning"),
    }
    assert "renamed to key_present" in found["no_longer_runs"]["message"]
    assert rules("check", "--file-only").exit_code == 0

    def asset_check():
        with estate.building() as builder:
            return judge_registry(builder)

    first = asset_check()
    assert first.faults == 3
    monkeypatch.delattr(EmbeddedEngine, "query")
    assert asset_check() == first
