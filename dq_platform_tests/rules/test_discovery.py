from datetime import UTC, datetime

import pytest

from dq_platform.rules.discovery import discover
from dq_platform.rules.observed import Observed
from dq_platform.rules.registry import Rule

SEEN = datetime(2026, 1, 1, tzinfo=UTC)


def observed(dataset, name, still_runs=True):
    return Observed("p1", "sales", dataset, name, "Warn", SEEN, SEEN, still_runs)


def test_a_views_row_may_not_take_over_a_tables_results():
    registered = Rule(rule_id="R1", dataset="sales.orders", expectation_name="positive")
    view = observed("orders", "positive")
    found = discover([registered], [observed("main.sales.orders", "positive"), view])
    assert (found.new_rules, list(found.left_out)) == ([], [view])


@pytest.mark.parametrize("name", ["no\xa0break", "#N/A", "bell\x07", " "])
def test_a_name_that_would_not_match_again_is_left_out(name):
    found = discover([], [observed("orders", name)])
    assert (found.new_rules, len(found.left_out)) == ([], 1)


def test_an_expectation_that_is_gone_is_not_added():
    assert discover([], [observed("orders", "old", still_runs=False)]).new_rules == []
