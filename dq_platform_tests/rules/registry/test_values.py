from datetime import UTC, datetime
from decimal import Decimal

import pytest

BERLIN_MIDNIGHT = datetime(2026, 11, 1, 23, tzinfo=UTC)


def registry(column, text):
    cells = {"rule_id": "DQ-1", "dataset": "orders", "expectation_name": "positive", column: text}
    return f"{';'.join(cells)}\n{';'.join(cells.values())}\n"


@pytest.mark.parametrize(
    ("column", "spellings", "value"),
    [
        ("rule_id", ["007", " 007\xa0", "\u200b007"], "007"),
        ("platform", ["", "lakeflow", "DLT", "DATABRICKS"], "Databricks"),
        ("platform", ["Snowflake"], "Snowflake"),
        ("pipeline_id", ["AB-12"], "ab-12"),
        ("pipeline_id", ["", "-", "N/A"], None),
        ("dataset", ["`Sales`.`orders`", "Sales. orders"], "Sales.orders"),
        ("action", ["warn", "ALLOW", "expect"], "Warn"),
        ("action", ["DROP ROW", "expect_or_drop"], "Drop"),
        ("action", ["FAIL UPDATE", "expect_all_or_fail"], "Fail"),
        ("severity", ["HIGH", "hoch"], "High"),
        ("threshold", ["0.005", "0,005", "0,5%", "0.5 %", "5E-03"], Decimal("0.005")),
        ("threshold", ["0", "0%"], Decimal(0)),
        ("rule_version", ["2", "2.0", "v2"], 2),
        ("valid_from", ["2026-11-02", "02.11.2026", "2.11.26", "2026/11/02", "02.11.2026 00:00"], BERLIN_MIDNIGHT),
        ("valid_from", ["2-Nov-26", "2. November 2026", "Nov 2, 2026 12:00 AM"], BERLIN_MIDNIGHT),
        ("valid_from", ["2026-11-01T23:00:00Z", "2026-11-02 01:00+02:00"], BERLIN_MIDNIGHT),
        ("valid_from", ["25/07/2026", "7/25/2026"], datetime(2026, 7, 24, 22, tzinfo=UTC)),
    ],
)
def test_everyday_spellings_give_the_same_value(read, column, spellings, value):
    for text in spellings:
        [rule] = read(registry(column, text))

        assert getattr(rule, column) == value, text


@pytest.mark.parametrize(
    ("column", "text", "cause"),
    [
        ("rule_id", "", "is blank"),
        ("dataset", "sales..orders", "empty name part"),
        ("action", "Quarantine", "not one of Warn, Drop, Fail"),
        ("owner", "#NV", "Excel error #NV"),
        ("threshold", "5", "write 5%"),
        ("threshold", "-1%", "not a failure rate"),
        ("threshold", "NaN", "not a failure rate"),
        ("rule_version", "1.10", "not a whole number"),
        ("valid_from", "02/11/2026", "write 2026-11-02 or 2026-02-11"),
        ("valid_from", "31.02.2026", "not a date"),
        ("valid_from", "0001-01-01", "not in the years"),
        pytest.param("predicate", "x" * 20_001, "longer than 20,000", id="long"),
    ],
)
def test_a_wrong_or_ambiguous_value_is_refused_with_its_row_column_and_cause(refusal, column, text, cause):
    message = refusal(registry(column, text))

    assert f"row 2: {column} " in message
    assert cause in message
