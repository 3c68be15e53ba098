import duckdb
import pytest

from dq_platform.formats.globs import like_pattern, matches


@pytest.mark.parametrize(
    ("text", "glob", "expected"),
    [
        ("PL_Sales", "pl_*", True),
        ("pl-sales", "pl_*", False),
        ("a1", "a?", True),
        ("a12", "a?", False),
        ("[dev] load", "[dev]*", True),
        ("d load", "[dev]*", False),
        ("100% sure!", "100% sure!", True),
        ("100 so sure", "100% sure", False),
        ("two\nlines", "two*", True),
        ("", "*", True),
    ],
)
def test_a_pattern_means_the_same_in_python_and_in_sql(text, glob, expected):
    [(in_sql,)] = duckdb.execute("SELECT lower(?) LIKE ? ESCAPE '!'", [text, like_pattern(glob)]).fetchall()

    assert (matches(text, glob), in_sql) == (expected, expected)
