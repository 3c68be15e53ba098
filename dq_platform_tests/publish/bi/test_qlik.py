"""Reads the generated script back, and builds the model that Qlik would."""

import re
from collections import defaultdict
from itertools import combinations

import pytest

from dq_platform.catalog import load_catalog
from dq_platform_tests.publish.bi.origins import PROJECTS

LOAD = re.compile(r"^(?:\[(\w+)\]:|CONCATENATE \(\[(\w+)\]\))\nLOAD\n(.*?)\nFROM .*?(bi_\w+)", re.M | re.S)


@pytest.fixture(params=PROJECTS)
def script(request):
    return PROJECTS[request.param]["DQ.qvs"]


def tables_of(script):
    tables = defaultdict(set)
    for label, concatenated, fields, _ in LOAD.findall(script):
        assert label or concatenated in tables
        tables[label or concatenated] |= set(re.findall(r" AS \[(.*?)\]", fields))
    return tables


def test_each_loaded_column_exists(script):
    loads = LOAD.findall(script)

    assert len(loads) == script.count("\nLOAD\n") > 0
    for _, _, fields, source in loads:
        read = set(re.findall(r"(?<! AS )\[(\w+)\]", fields))

        assert read and read <= {column.name for column in load_catalog()[source].columns}
        assert set(re.findall(r"`(\w+)`", fields)) in (read, set())


def test_there_is_no_synthetic_key_no_loop_and_no_island(script):
    tables = tables_of(script)
    links = {(a, b): tables[a] & tables[b] for a, b in combinations(tables, 2) if tables[a] & tables[b]}

    assert all(len(shared) == 1 for shared in links.values())
    assert sorted(links) == sorted((name, "bi_facts") for name in tables if name != "bi_facts")


def test_each_field_in_a_measure_or_comment_and_each_variable_exists(script):
    statements = "\n".join(re.findall(r"^(?:LET|COMMENT) .*", script, re.M))

    assert set(re.findall(r"\[(.*?)\]", statements)) <= set().union(*tables_of(script).values())
    assert set(re.findall(r"\$\((\w+)\)", script)) <= set(re.findall(r"LET (\w+) =", script))


def test_the_script_is_ascii_and_closes_its_quotes_and_brackets_on_each_line(script):
    assert script.isascii()
    for line in (line for line in script.splitlines() if not line.startswith("//")):
        code = re.sub("'[^']*'", "", line)

        assert "'" not in code
        assert [code.count(mark) for mark in "(["] == [code.count(mark) for mark in ")]"]


def test_qlik_has_the_measures_of_power_bi_on_the_same_columns():
    files = PROJECTS["parquet"]
    in_dax = dict(re.findall(r"measure '(.+?)' = (.*)", "".join(files.values())))
    in_qlik = dict(re.findall(r"^// ([\w ]+): .*\nLET \w+ = (.*)", files["DQ.qvs"], re.M))

    assert {name: set(re.findall(r"(\w+)\]", dax)) for name, dax in in_dax.items()} == {
        name: set(re.findall(r"(\w+)\]", expression)) for name, expression in in_qlik.items()
    }


def test_a_sum_of_unknowns_is_unknown():
    dropped = "[fact_flow.rows_dropped]"

    assert f"LET vDroppedRows = 'Num(If(Count({dropped}) > 0, Sum({dropped}))," in PROJECTS["csv"]["DQ.qvs"]
