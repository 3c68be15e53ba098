from dataclasses import replace
from datetime import UTC, datetime, timedelta
from decimal import Decimal
from itertools import pairwise

from hypothesis import given, settings
from hypothesis import strategies as st

from dq_platform.rules.registry import Rule, next_versions

DAY_ZERO = datetime(2026, 10, 31, tzinfo=UTC)


def day(number):
    return None if number is None else DAY_ZERO + timedelta(days=number)


def row(owner, since=None, **fields):
    fields = {"rule_id": "DQ-1", "dataset": "sales.orders", "expectation_name": "positive", **fields}
    return Rule(owner=owner, valid_from=day(since), **fields)


def read(*files):
    """The table after reading each (day, rows) in turn."""
    versions = []
    for today, rows in files:
        versions = next_versions(versions, rows, day(today))
    return versions


def story(*files):
    """(owner, number, first day, day after the last) of each version."""
    return [
        (each.owner_name, each.rule_version, *(at and (at - DAY_ZERO).days for at in (each.valid_from, each.valid_to)))
        for each in read(*files)
    ]


def test_a_first_version_covers_all_earlier_results_and_keeps_what_was_typed():
    [version] = read((10, [row("a", 5, rule_version=3, threshold=Decimal("0.02"), action="Warn")]))

    assert (version.valid_from, version.valid_to, version.recorded_at) == (None, None, day(10))
    assert (version.rule_version, version.declared_version, version.declared_valid_from) == (3, 3, day(5))
    assert (str(version.threshold), version.expectation_action) == ("0.02000000", "Warn")


def test_a_dated_row_starts_at_its_date_even_in_the_past():
    assert story((10, [row("a")]), (20, [row("b", 5), row("a")])) == [("a", 1, None, 5), ("b", 2, 5, None)]


def test_an_edit_holds_from_now_and_earlier_results_keep_the_old_version():
    assert story((10, [row("a", 5)]), (20, [row("b", 5)])) == [("a", 1, None, 20), ("b", 2, 20, None)]


def test_an_edit_with_a_new_date_holds_from_that_date():
    assert story((10, [row("a", 5)]), (20, [row("b", 3)])) == [("a", 1, None, 3), ("b", 2, 3, None)]


def test_a_declared_number_is_used_only_when_it_is_above_all_earlier_ones():
    files = [(10, [row("a", rule_version=1)]), (11, [row("b", rule_version=5)]), (12, [row("c", rule_version=2)])]

    assert [version.rule_version for version in read(*files)] == [1, 5, 6]


def test_another_rule_id_at_the_same_place_counts_its_own_versions():
    versions = read((10, [row("a", rule_version=4)]), (20, [row("a", rule_id="DQ-2")]))

    assert [(each.rule_id, each.rule_version) for each in versions] == [("DQ-1", 4), ("DQ-2", 1)]


def test_a_backdated_row_replaces_edits_made_after_its_date():
    files = [(10, [row("a")]), (20, [row("b")]), (30, [row("b"), row("c", 15)])]

    assert story(*files) == [("a", 1, None, 15), ("c", 2, 15, None)]


def test_an_earlier_row_added_later_takes_over_the_earliest_results():
    files = [(10, [row("b", 5, rule_version=2)]), (20, [row("a", rule_version=1), row("b", 5, rule_version=2)])]

    assert story(*files) == [("a", 1, None, 5), ("b", 2, 5, None)]


def test_correcting_only_a_date_moves_that_version():
    for corrected in (3, 8, 25):
        files = [(10, [row("a"), row("b", 5)]), (20, [row("a"), row("b", corrected)])]

        assert story(*files) == [("a", 1, None, corrected), ("b", 2, corrected, None)]


def test_a_corrected_date_can_move_a_version_past_another():
    files = [(10, [row("a"), row("b", 5), row("c", 2)]), (11, [row("a"), row("b", 5), row("c", 8)])]

    assert story(*files) == [("a", 1, None, 5), ("b", 3, 5, 8), ("c", 2, 8, None)]


def test_dating_an_edit_afterwards_moves_it():
    files = [(10, [row("a")]), (20, [row("b")]), (21, [row("b", 15)])]

    assert story(*files) == [("a", 1, None, 15), ("b", 2, 15, None)]


def test_returning_to_old_values_with_a_new_date_is_a_new_version():
    files = [(10, [row("a", 1)]), (20, [row("b", 15)]), (30, [row("a", 25)])]

    assert story(*files) == [("a", 1, None, 15), ("b", 2, 15, 25), ("a", 3, 25, None)]


def test_typing_a_future_date_before_the_new_values_keeps_history():
    files = [(10, [row("a")]), (11, [row("a", 30)]), (12, [row("b", 30)])]

    assert story(*files) == [("a", 1, None, 30), ("b", 2, 30, None)]


def test_a_row_not_yet_in_force_can_be_edited_or_removed_without_trace():
    planned = (10, [row("a"), row("b", 30)])

    assert story(planned, (20, [row("a"), row("c", 40)])) == [("a", 1, None, 40), ("c", 2, 40, None)]
    assert story(planned, (20, [row("a")])) == [("a", 1, None, None)]


def test_editing_or_deleting_a_superseded_row_rewrites_no_history():
    first = (10, [row("a"), row("b", 5)])

    assert read(first, (20, [row("x"), row("b", 5)])) == read(first)
    assert read(first, (20, [row("b", 5)])) == read(first)


def test_deleting_the_row_in_force_brings_back_the_one_before_from_now():
    files = [(10, [row("a"), row("b", 5)]), (20, [row("a")])]

    assert story(*files) == [("a", 1, None, 5), ("b", 2, 5, 20), ("a", 3, 20, None)]


def test_a_removed_place_ends_now_and_starts_a_new_version_when_it_is_put_back():
    files = [(10, [row("a", 5)]), (20, []), (30, [row("a", 5)])]

    assert story(*files) == [("a", 1, None, 20), ("a", 2, 30, None)]


def test_the_case_of_a_dataset_or_pipeline_name_makes_no_new_place():
    first = (10, [row("a", pipeline_name="nightly")])

    assert read(first, (20, [row("a", pipeline_name="Nightly", dataset="Sales.Orders")])) == read(first)


rows = st.builds(
    row,
    st.sampled_from("ab"),
    st.none() | st.integers(1, 8),
    rule_id=st.sampled_from(["DQ-1", "DQ-1", "DQ-2"]),
    rule_version=st.sampled_from([None, None, 2]),
)
files = st.lists(rows, max_size=4, unique_by=lambda rule: rule.valid_from)


@settings(deadline=None, max_examples=200)
@given(st.lists(st.tuples(st.sampled_from([0, 0.5, 1, 2]), files), min_size=1, max_size=7))
def test_after_any_edits_versions_never_overlap_and_rereading_changes_nothing(edits):
    versions, today = [], 2
    for days_later, rules in edits:
        today += days_later
        versions = next_versions(versions, rules, day(today))

        for later in (0, 1, 20):
            assert next_versions(versions[::-1], rules[::-1], day(today + later)) == versions
        assert [each.valid_from is None for each in versions] == [at == 0 for at in range(len(versions))]
        assert all(each.valid_from < each.valid_to for each in versions if each.valid_from and each.valid_to)
        assert all(before.valid_to <= after.valid_from for before, after in pairwise(versions))
        assert len({(each.rule_id, each.rule_version) for each in versions}) == len(versions)
        if rules:
            newest = max(rules, key=lambda rule: rule.valid_from or DAY_ZERO)
            assert (versions[-1].owner_name, versions[-1].valid_to) == (newest.owner, None)


@settings(deadline=None)
@given(files, st.sampled_from("xy"))
def test_an_edit_without_a_new_date_never_changes_what_earlier_results_carry(rules, owner):
    before = read((10, rules))

    after = next_versions(before, [replace(rule, owner=owner) for rule in rules], day(20))

    assert after[: len(before)] == [replace(each, valid_to=each.valid_to or day(20)) for each in before]
