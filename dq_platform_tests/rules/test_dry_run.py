import json

import duckdb
import pyarrow as pa
import pyarrow.parquet
import pytest
from deltalake import write_deltalake

from dq_platform.rules.dry_run.samples.sample import locked_connection
from dq_platform_tests.support.lakeflow import rule

ROWS = pa.table({"id": [1, 2, None, 4], "amount": [5, -1, None, 200], "status": ["open", "lost", "open", None]})
RULES = [
    rule("R1", "has_id", action="Fail", predicate="id IS NOT NULL"),
    rule("R2", "positive", action="Drop", predicate="amount > 0"),
    rule("R3", "small", action="Drop", predicate="amount < 100"),
    rule("R4", "known", action="Warn", predicate="status IN ('open')", threshold="50%"),
]


@pytest.fixture(autouse=True)
def sources(estate):
    estate.append("orders.csv", "id,amount,status\n1,5,open\n2,-1,lost\n,,open\n4,200,\n")
    pyarrow.parquet.write_table(ROWS, estate.folder / "orders.parquet")


@pytest.mark.parametrize("source", ["orders.csv", "orders.parquet", "delta"])
def test_null_fails_and_a_dropped_row_counts_once(estate, rules, source):
    estate.register(*RULES)
    for _ in range(2):
        write_deltalake(estate.folder / "delta", ROWS, mode="overwrite")

    result = rules("test", "main.sales.orders", source, "--format", "json")

    report = json.loads(result.stdout)
    assert [
        (each["rule_id"], each["rows_tested"], each["rows_failed"], each["status"]) for each in report["rules"]
    ] == [
        ("R1", 4, 1, "Breached"),
        ("R2", 4, 2, "Breached"),
        ("R3", 4, 2, "Breached"),
        ("R4", 4, 2, "Tolerated"),
    ]
    assert (report["rows_dropped"], report["would_stop_flow"], result.exit_code) == (3, True, 0)
    assert not (estate.folder / "lake").exists()


@pytest.mark.parametrize(("registered", "code"), [(RULES, 5), (RULES[3:], 0)])
def test_strict_fails_only_on_a_breach(estate, rules, registered, code):
    estate.register(*registered)
    assert rules("test", "orders", "orders.csv", "--strict").exit_code == code


@pytest.mark.parametrize(
    ("threshold", "rows", "status"), [("0.33333333", 3, "Breached"), ("0.25", 4, "Tolerated"), ("", 4, "Breached")]
)
def test_a_rate_is_compared_with_its_threshold_before_it_is_rounded(estate, rules, threshold, rows, status):
    estate.register(rule(action="Warn", predicate="id > 0", threshold=threshold))
    estate.append("ids.csv", "id\n" + "".join(f"{number}\n" for number in range(rows)))

    [tested] = json.loads(rules("test", "orders", "ids.csv", "--format", "json").stdout)["rules"]

    assert (tested["failure_rate"], tested["status"]) == (round(1 / rows, 8), status)


def test_the_version_in_force_is_tested(estate, rules):
    versions = {None: "amount > 1000", "2020-01-01": "amount > -5", "2999-01-01": "amount > 10"}
    estate.register(*(rule(predicate=predicate, valid_from=date) for date, predicate in versions.items()))
    [tested] = json.loads(rules("test", "orders", "orders.csv", "--format", "json").stdout)["rules"]
    assert tested["rows_failed"] == 1


def test_a_name_with_two_meanings_is_not_guessed(estate, rules):
    estate.register(
        rule(dataset="hr.orders", predicate="id > 0"),
        rule(dataset="sales.orders", predicate="id > 1", pipeline_name="a"),
        rule(dataset="sales.orders", predicate="id > 2", pipeline_name="b"),
    )
    assert "hr.orders or sales.orders" in rules("test", "orders", "orders.csv").stderr
    assert "--pipeline" in rules("test", "sales.orders", "orders.csv").stderr
    assert "0.75" in rules("test", "sales.orders", "orders.csv", "--pipeline", "B").stdout


def test_a_rule_that_cannot_run_leaves_its_amounts_unknown_and_quotes_no_row(estate, rules):
    estate.register(RULES[0], rule("R2", action="Drop", predicate="cast(status AS INT) > 0"))

    result = rules("test", "orders", "orders.csv", "--format", "json")

    report = json.loads(result.stdout)
    assert ([each["rows_failed"] for each in report["rules"]], report["rows_dropped"]) == ([1, None], None)
    assert result.exit_code == 1
    assert "try_cast" in result.stderr
    assert "open" not in result.output


@pytest.mark.parametrize(
    "predicate",
    [
        "id IN (SELECT id FROM 'orders.csv')",
        "length(read_text('orders.csv')) > 0",
        "id > 0; SELECT 1",
        "id > 0) FROM sample --",
        "getenv('HOME') <> ''",
        "current_setting('threads') > 0",
        "status = '${setting}'",
        "status = secret('scope', 'key')",
        "sleep_ms(1) IS NULL",
        "columns('.*') IS NULL",
        "sample IS NULL",
    ],
)
def test_a_predicate_reads_nothing_but_its_columns(failed, predicate):
    sound, refused = failed("id,status\n1,a\n", "id > 0", predicate)
    assert sound == 0
    assert isinstance(refused, str)


@pytest.mark.parametrize("sql", ["FROM read_csv('{}/orders.csv')", "COPY sample TO '{}/out.csv'", "SET threads = 1"])
def test_the_engine_refuses_files_and_settings_by_itself(estate, sql):
    with locked_connection(ROWS) as connection, pytest.raises(duckdb.Error, match=r"disabled|locked"):
        connection.execute(sql.format(estate.folder))


@pytest.mark.parametrize(
    "content",
    [
        "Größe,day\n1234.5,2026-01-31\n0.5,2026-02-01\n",
        "Größe|day\n1234.5|31 Jan 2026\n0.5|1-Feb-26\n",
        "sep=;\r\nGröße;Day\r\n1.234,5;31.01.2026\r\n;\r\n0,5;01.02.2026".encode("cp1252"),
        "Orders, January\n\nGröße\tday\n1,234.5\t1/31/2026\n0.5\t2/1/2026\n".encode("utf-16"),
        '\ufeffGröße, day\n"1,234.50", "2026-01-31"\n 0.50, 2026-02-01\n\n',
    ],
)
def test_a_csv_is_read_as_people_save_it(failed, content):
    assert failed(content, "`größe` = 1234.5", "`größe` > 0", "day < '2026-02-01'") == [1, 0, 1]


def test_inference_does_not_change_what_a_text_rule_sees(failed):
    content = "zip,code,price,status\n01067,1,1.5,open \n80331,2,2.25,open\n"
    predicates = ["length(zip) = 5", "code IN ('1', 'A')", "length(price) = 3", "try_cast(price AS INT) > 0"]
    assert failed(content, *predicates, "status = 'open'") == [0, 1, 1, 2, 1]


@pytest.mark.parametrize(
    ("cell", "predicate", "option"),
    [("1.234", "x > 1000", ("--decimal", ",")), ("01/02/2026", "month(x) = 2", ("--date-order", "dmy"))],
)
def test_a_value_with_two_readings_needs_an_option(failed, cell, predicate, option):
    content = f"id;x\n1;{cell}\n"
    assert option[0] in failed(content, predicate)[0]
    assert failed(content, predicate, options=option) == [0]


def test_options_say_what_inference_cannot_know(failed):
    options = ("--type", "zip=INT", "--null", "N/A")
    assert failed("zip,x\n007,N/A\n", "zip > '10'", "x IS NULL", options=options) == [1, 0]


@pytest.mark.parametrize(
    ("content", "cause"),
    [("id,x\n1,a\n2,private,b\n", "row 2 below the header has 3 cells"), ("", "no header"), ("id,ID\n1,2\n", "twice")],
)
def test_a_broken_csv_is_refused_without_its_content(estate, rules, content, cause):
    estate.register(RULES[0])
    estate.append("broken.csv", content)
    result = rules("test", "orders", "broken.csv")
    assert (result.exit_code, cause in result.stderr, "private" in result.output) == (1, True, False)


def test_no_rows_is_not_a_pass(estate, rules):
    estate.register(*RULES)
    estate.append("empty.csv", "id,amount,status\n")
    assert rules("test", "orders", "empty.csv").stdout.count("No Data") == 4
