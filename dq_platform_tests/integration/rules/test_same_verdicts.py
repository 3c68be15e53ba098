"""Everyday predicates on awkward rows: the dry run gives Spark's verdict on each row, or gives none."""

from datetime import UTC, date, datetime
from decimal import Decimal
from itertools import cycle, islice
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet
import pytest

from dq_platform.rules.dry_run.samples.sample import LocalSample, locked_connection
from dq_platform.rules.predicate import Refused, parse_predicate

SAME, RAISING, REFUSED = (
    section.splitlines()[1:] for section in Path(__file__).with_name("predicates.txt").read_text().split("\n\n")
)
ROWS = 24
TEXTS = ["open", "OPEN", "open ", " open", "open\n", "\topen", "open\xa0", "", " ", "a_b", "axb", "50%", "a\\b"]
NUMBERS = ["7", "007", " 7 ", "+7", "-0", "1.5", "1.", ".5", "1e3", "1,5", "0x10", "1_000", "abc", "", "NaN", "inf"]
TIMES = ["2026-01-02", "2026-1-2", " 2026-01-02 ", "2026-02-30", "2026/01/02", "02.01.2026", "20260102", "", "epoch"]
COLUMNS = {
    "Order Id": (pa.int64(), range(ROWS)),
    "i": (pa.int32(), [1, 0, 3, -7, 7, None, 100]),
    "d": (pa.decimal128(10, 2), [*map(Decimal, ["0.30", "2.50", "-2.50", "1.00", "2.99", "0"]), None, Decimal(10)]),
    "x": (pa.float64(), [2.5, 1.005, float("nan"), float("inf"), -0.0, None, 1e4]),
    "f": (pa.float32(), [0.1, 0.0, None]),
    "b": (pa.bool_(), [True, False, None]),
    "s": (pa.string(), [*TEXTS, "straße", "😀", "it's", "a@b.de", "a\rb", "a\x0bb", "Äpfel", "٣", None]),
    "n": (pa.string(), [*NUMBERS, "1d", "yes", "T", "99999999999", "12\n", None]),
    "code": (pa.string(), ["007", "12", "9", None]),
    "t": (pa.string(), [*TIMES, "2026-01-02 10:00:00", "2026-01-02T00:30:00+01:00", "2026-01-02x", "infinity", None]),
    "day": (pa.date32(), [date(2026, 1, 31), date(2025, 12, 31), date(2999, 1, 1), None, date(2024, 2, 29)]),
    "ts": (pa.timestamp("us", "UTC"), [datetime(2026, 1, 31, 23, tzinfo=UTC), datetime(2026, 1, 31, tzinfo=UTC), None]),
    "tags": (pa.list_(pa.string()), [["a"], [], None, ["b", None]]),
    "address": (pa.struct({"zip": pa.string()}), [{"zip": "01067"}, {"zip": None}, None]),
}
TABLE = pa.table({name: pa.array(islice(cycle(values), ROWS), type_) for name, (type_, values) in COLUMNS.items()})


@pytest.fixture(scope="module")
def on_spark(spark, tmp_path_factory):
    path = tmp_path_factory.mktemp("rows") / "rows.parquet"
    pyarrow.parquet.write_table(TABLE, path)
    rows = spark.read.parquet(str(path)).cache()
    return lambda predicate: [row[0] for row in rows.selectExpr(parse_predicate(predicate).holds).collect()]


def in_dry_run(predicate):
    sample = LocalSample(locked_connection(TABLE))
    holds = sample.holds(parse_predicate(predicate))
    return [bool(count) for count in sample.count([f'"Order Id" = {row} AND {holds}' for row in range(ROWS)])]


@pytest.mark.parametrize("predicate", SAME)
def test_each_row_gets_the_verdict_that_spark_gives(on_spark, predicate):
    assert in_dry_run(predicate) == on_spark(predicate)


@pytest.mark.parametrize("predicate", RAISING)
def test_where_spark_raises_no_count_is_given(on_spark, predicate):
    with pytest.raises(Exception, match="SQLSTATE"):
        on_spark(predicate)
    with pytest.raises(Refused):
        in_dry_run(predicate)


@pytest.mark.parametrize("predicate", REFUSED)
def test_what_duckdb_would_answer_differently_is_refused(on_spark, predicate):
    assert len(on_spark(predicate)) == ROWS
    with pytest.raises(Refused, match="cannot be evaluated here"):
        in_dry_run(predicate)
