import pytest

from dq_platform.rules.registry import limits

RULE = "rule_id: DQ-1, dataset: orders, expectation_name: positive"


def test_values_stay_as_typed(read):
    [rule] = read("- {rule_id: 007, dataset: 1.10, expectation_name: no, owner: ~}", "rules.yaml")

    assert (rule.rule_id, rule.dataset, rule.expectation_name, rule.owner) == ("007", "1.10", "no", None)


def test_rules_share_values_through_merges(read):
    text = """
    defaults: &sales {dataset: orders, owner: Sales}
    rules:
      - {<<: *sales, rule_id: DQ-1, expectation_name: a}
      - {<<: *sales, Rule ID: DQ-2, expectation_name: b, owner: HR}
    """

    assert [(rule.rule_id, rule.owner) for rule in read(text, "rules.yml")] == [("DQ-1", "Sales"), ("DQ-2", "HR")]


@pytest.mark.parametrize("text", ["[]", "rules:", "rules: []"])
def test_an_empty_list_is_an_empty_registry(read, text):
    assert read(text, "rules.yaml") == []


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("# nothing yet", "expected a list of rules"),
        ("warehouse: {engine: embedded}", "expected a list of rules"),
        ("- a\n- b: [", "not valid YAML"),
        (f"- {{{RULE}, severity: Low}}\n- {{{RULE}, severty: Low}}", "line 2: 'severty' looks like severity"),
        (f"- {{{RULE}, owner: a, owner: b}}", "line 1: owner is given twice"),
        (f"- {{{RULE}, owner: [a, b]}}", "owner must be one value"),
        (f"- {{{RULE}, predicate: !deleted }}", "put the value in quotes"),
        ("- &rule {<<: *rule}", "merges itself"),
        ("[" * 30 + "]" * 30, "nested more than 20"),
    ],
)
def test_a_file_that_could_be_misread_is_refused(refusal, text, cause):
    assert cause in refusal(text, "rules.yaml")


def test_too_many_aliases_are_refused(refusal, monkeypatch):
    monkeypatch.setattr(limits, "MAX_YAML_ALIASES", 1)

    assert "more than 1 aliases" in refusal(f"[&rule {{{RULE}}}, *rule, *rule]", "rules.yaml")
