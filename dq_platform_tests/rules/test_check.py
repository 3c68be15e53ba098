import json

import pytest

from dq_platform_tests.support.lakeflow import rule


def problems(rules):
    return json.loads(rules("check", "--format", "json").stdout)["problems"]


def test_without_a_lake_the_file_is_checked_alone(estate, rules):
    estate.register(rule(owner="Sales", predicate="amount > 0"))
    result = rules("check")
    assert (result.exit_code, "checked alone" in result.stderr) == (0, True)

    estate.register(rule(), rule("R2", "Positive", "sales.orders", owner="Sales"))
    assert [(each["kind"], each["rule_id"]) for each in problems(rules)] == [
        ("no_owner", "R1"),
        ("duplicate_name", "R2"),
    ]
    assert rules("check").exit_code == 5


@pytest.mark.parametrize(
    ("predicate", "cause"),
    [
        ("amount >", "not valid SQL"),
        ("status = 'open", "not closed"),
        ("status IN ()", "not valid SQL"),
        ("status IN ('a',)", "not valid SQL"),
        ("amount BETWEEN 1 2", "not valid SQL"),
        ("amount > 0 status", "not a condition"),
        ("amount + 1", "not a condition"),
        ("-- nothing", "not a condition"),
        ("DROP TABLE orders", "Lakeflow allows no"),
        ("id IN (SELECT id FROM customers)", "LEFT JOIN"),
        ("amount < avg(amount)", "no aggregate"),
        ("amount > lag(amount) OVER (ORDER BY id)", "no window"),
        ("count(DISTINCT id) = count(*)", "key_count = 1"),
        ("row_number() OVER (PARTITION BY id ORDER BY id) = 1", "key_count = 1"),
        ("rand() < 0.5", "deterministic"),
        ("main.tools.is_valid(id)", "built-in"),
    ],
)
def test_what_lakeflow_would_refuse_is_an_error(estate, rules, predicate, cause):
    estate.register(rule(owner="Sales", predicate=predicate))
    [problem] = problems(rules)
    assert problem["kind"] == "refused_predicate"
    assert cause in problem["message"]


@pytest.mark.parametrize("predicate", [r"zip RLIKE '^\d+$'", "is_valid(zip)"])
def test_a_doubtful_predicate_fails_only_a_strict_check(estate, rules, predicate):
    estate.register(rule(owner="Sales", predicate=predicate))
    assert (rules("check").exit_code, rules("check", "--strict").exit_code) == (0, 5)


def test_a_function_of_another_dialect_is_doubtful_and_sparks_own_are_not(estate, rules):
    predicates = {
        "try": "TRY(CAST(zip AS INT)) > 0",
        "safe_cast": "SAFE_CAST(zip AS INT) > 0",
        "iif": "IIF(paid, 1, 0) = 1",
        "starts_with": "STARTS_WITH (zip, '0')",
        "sound": "try_cast(a AS DECIMAL(9, 2)) > 0 AND (iff(b, 1, 0) IN (1) OR NOT (nvl(note, 'try(') LIKE ('a%')))",
    }
    estate.register(*(rule(name, name, owner="Sales", predicate=text) for name, text in predicates.items()))

    found = [(each["level"], each["message"].partition("(")[0]) for each in problems(rules)]

    assert found == [("warning", name) for name in list(predicates)[:-1]]


@pytest.mark.parametrize(
    "predicate",
    [r"zip RLIKE r'^\d+$' AND zip RLIKE '\\d'", "note <> 'select; count(*)'", "exists(tags, t -> t = 'a')", "is_paid"],
)
def test_a_sound_predicate_is_not_reported(estate, rules, predicate):
    estate.register(rule(owner="Sales", predicate=predicate))
    assert problems(rules) == []
