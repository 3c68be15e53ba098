"""Reads the generated project back, as text, and follows each reference in it."""

import json
import re
from collections import Counter
from itertools import combinations

import pytest

from dq_platform_tests.publish.bi.origins import PROJECTS, STAR, power_queries

FILES = PROJECTS["parquet"]
DEFINITION = "DQ.SemanticModel/definition"
TABLES = {
    re.search(r"^table (\w+)", text, re.M)[1]: text for name, text in FILES.items() if "/definition/tables/" in name
}
COLUMN_TYPES = {
    (table, column): type_
    for table, text in TABLES.items()
    for column, type_ in re.findall(r"^\tcolumn (\w+)\n\t\tdataType: (\w+)", text, re.M)
}
DAX = {(t, name): dax for t, text in TABLES.items() for name, dax in re.findall(r"measure '(.+?)' = (.*)", text)}
RELATIONSHIPS = re.findall(
    r"fromColumn: (\w+)\.(\w+)\n\ttoColumn: (\w+)\.(\w+)", FILES[f"{DEFINITION}/relationships.tmdl"]
)
VISUALS = [json.loads(text) for name, text in FILES.items() if name.endswith("visual.json")]


def test_the_model_lists_its_tables_and_each_has_the_catalog_s_columns_and_descriptions():
    assert set(re.findall(r"ref table (\w+)", FILES[f"{DEFINITION}/model.tmdl"])) == TABLES.keys()
    for table in STAR.modelled:
        described = {name: meaning for meaning, name in re.findall(r"/// (.*)\n\tcolumn (\w+)", TABLES[table.name])}

        assert described and described.items() <= {c.name: c.description for c in table.columns}.items()
        assert set(re.findall(r"(?:sourceColumn|sortByColumn): (\w+)", TABLES[table.name])) == described.keys()


def test_tmdl_is_indented_with_tabs_and_has_no_plain_comments():
    for name in (name for name in FILES if name.endswith(".tmdl")):
        assert not re.search(r"^(\t{0,2} |\t*//(?!/))", FILES[name], re.M), name


def test_each_relationship_leads_to_a_dimension_s_key_of_the_same_type():
    keys = {(table.name, *table.key) for table in STAR.dimensions}

    assert {(dimension, key) for _, _, dimension, key in RELATIONSHIPS} == keys
    for fact, column, dimension, key in RELATIONSHIPS:
        assert COLUMN_TYPES[fact, column] == COLUMN_TYPES[dimension, key]


def test_a_filter_has_only_one_path_to_a_fact():
    pairs = Counter((fact, dimension) for fact, _, dimension, _ in RELATIONSHIPS)

    assert max(pairs.values()) == 1
    assert {fact for fact, _ in pairs}.isdisjoint(dimension for _, dimension in pairs)
    assert "bothDirections" not in FILES[f"{DEFINITION}/relationships.tmdl"]


def test_each_reference_in_dax_resolves_and_only_numbers_are_added_up():
    for dax in DAX.values():
        references = re.findall(r"(\w*)\[(.*?)\]", dax)

        assert references and set(references) <= COLUMN_TYPES.keys()
        assert dax.count("(") == dax.count(")")
        for summed in re.findall(r"(?:SUM|AVERAGE)\((\w+)\[(\w+)\]", dax):
            assert COLUMN_TYPES[summed] in ("int64", "double")


def test_the_failure_rate_is_weighted_by_rows_and_dropped_rows_come_from_the_flows():
    assert DAX["bi_fact_expectation", "Failure Rate"] == (
        "DIVIDE(SUM(bi_fact_expectation[rows_failed]), SUM(bi_fact_expectation[rows_tested]))"
    )
    assert DAX["bi_fact_flow", "Dropped Rows"] == "SUM(bi_fact_flow[rows_dropped])"


def test_a_cost_is_blank_if_any_run_has_unpriced_usage():
    assert DAX["bi_fact_run", "List Cost"] == (
        "IF(ISEMPTY(FILTER(bi_fact_run, bi_fact_run[has_unpriced_usage])), SUM(bi_fact_run[list_cost]))"
    )


@pytest.mark.parametrize("origin", PROJECTS)
def test_each_query_loads_its_table_s_columns_and_uses_only_names_that_exist(origin):
    queries = power_queries(PROJECTS[origin])
    parameters = queries.keys() - TABLES.keys()

    for table in TABLES:
        typed = re.findall(r'\{"(\w+)", (?:type \w+|Int64\.Type)\}', queries[table])
        steps = set(re.findall(r"^    (\w+) = ", queries[table], re.M))
        code = re.sub(r'"[^"]*"|\w+\.\w+|\w+ =|\[\w+\]', "", queries[table])

        assert typed == [column for own, column in COLUMN_TYPES if own == table]
        assert set(re.findall(r"\b[A-Z]\w+", code)) == steps | parameters


def test_a_folder_s_name_stays_text_and_an_account_goes_by_its_adls_name():
    assert '""odd"" #(#)(name)" meta' in power_queries(PROJECTS["csv"])["DataFolder"]
    assert power_queries(PROJECTS["adls"])["DataFolder"].startswith('"https://lake.dfs.core.example/reports/bi"')


def test_each_field_in_the_report_is_in_the_model():
    pattern = r'"(Column|Measure)": \{"Expression": \{"SourceRef": \{"Entity": "(\w+)"\}\}, "Property": "(.*?)"'
    for visual in VISUALS:
        fields = re.findall(pattern, json.dumps(visual))

        assert fields
        assert all((table, name) in (COLUMN_TYPES if sort == "Column" else DAX) for sort, table, name in fields)


@pytest.mark.parametrize("name", json.loads(FILES["DQ.Report/definition/pages/pages.json"])["pageOrder"])
def test_the_visuals_fit_on_their_page_and_none_covers_another(name):
    page = json.loads(FILES[f"DQ.Report/definition/pages/{name}/page.json"])
    visuals = [json.loads(text) for path, text in FILES.items() if f"/pages/{name}/visuals/" in path]
    boxes = [(p["x"], p["y"], p["x"] + p["width"], p["y"] + p["height"]) for p in (v["position"] for v in visuals)]

    assert all(right <= page["width"] and bottom <= page["height"] for _, _, right, bottom in boxes)
    assert not any(a[0] < b[2] and b[0] < a[2] and a[1] < b[3] and b[1] < a[3] for a, b in combinations(boxes, 2))


def test_the_project_leads_to_the_report_and_the_report_to_the_model():
    report = json.loads(FILES["DQ.pbip"])["artifacts"][0]["report"]["path"]
    model = json.loads(FILES[f"{report}/definition.pbir"])["datasetReference"]["byPath"]["path"]

    assert f"{model.removeprefix('../')}/definition.pbism" in FILES
