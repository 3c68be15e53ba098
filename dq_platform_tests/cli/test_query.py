import json

import pandas as pd
import pytest
from click.testing import CliRunner

import dq_platform
from dq_platform.cli import main
from dq_platform_tests.support import adf


@pytest.fixture
def loaded(estate):
    estate.add(adf.pipeline("r1", name="=cmd|\x1b[2J\u202e"), adf.copy("a1", "r1", 10**15 - 1), adf.pipeline("r2"))
    estate.refresh("adf_pipeline_runs")


def test_json_has_exact_numbers_nulls_and_iso_times(loaded, command):
    sql = "SELECT sum(rows_copied * 999) AS n, min(started_at) AS t FROM adf_pipeline_runs GROUP BY run_id"
    sql += " ORDER BY run_id"

    assert json.loads(command("query", "--format", "json", sql).stdout) == [
        {"n": 999 * (10**15 - 1), "t": "2026-11-02T00:00:00Z"},
        {"n": None, "t": "2026-11-02T00:00:00Z"},
    ]


def test_text_from_logs_stays_text_in_a_spreadsheet_and_a_terminal(loaded, command):
    sql = "SELECT pipeline_name, -1 AS n FROM adf_pipeline_runs WHERE run_id = 'r1'"

    assert command("query", "--format", "csv", sql).stdout.splitlines()[1] == "'=cmd|\x1b[2J\u202e,-1"
    assert not {"\x1b", "\u202e"} & set(command("query", sql).stdout)


def test_the_files_behind_a_table_show_in_no_column_and_no_header(loaded, command):
    count = "(SELECT COUNT(*) FROM adf_pipeline_runs)"
    sql = f"SELECT run_id AS filename, {count} FROM adf_pipeline_runs WHERE filename = 'r2'"

    assert json.loads(command("query", "--format", "json", sql).stdout) == [{"filename": "r2", count: 2}]


def test_output_is_utf_8_whatever_the_code_page(loaded, estate):
    arguments = ["query", "--config", str(estate.config), "--format", "csv", "SELECT 'Łódź' AS city"]

    assert CliRunner(charset="cp1252").invoke(main, arguments).stdout_bytes.split()[-1] == "Łódź".encode()


def test_tables_and_columns_can_be_looked_up(command):
    assert "one row per trigger firing" in command("query", "show tables").stdout
    assert "DECIMAL(18, 8)" in command("query", "DESCRIBE dq_test_history;").stdout


@pytest.mark.parametrize(
    ("sql", "message"),
    [
        ("SELECT * FROM etl_audits", "There is no table etl_audits; did you mean etl_audit?"),
        ("SELECT stats FROM adf_pipeline_runs", '"stats" not found'),
        ("SELECT count(*) FROM etl_audit", "does not hold etl_audit yet"),
        ("DELETE FROM etl_audit", "Only a SELECT"),
        ("SELECT 1; SELECT 2", "exactly one statement"),
        ("SELECT (1 FROM", "not valid SQL"),
    ],
)
def test_a_bad_query_gets_a_message(loaded, command, sql, message):
    done = command("query", sql)

    assert (done.exit_code, done.stdout) == (1, "")
    assert message in done.stderr


def test_a_lake_that_was_never_loaded_is_not_an_empty_answer(command):
    assert "dq-platform run" in command("query", "SELECT * FROM etl_audit").stderr


def test_python_gets_a_data_frame_in_which_unknown_is_not_a_number(loaded, estate):
    frame = dq_platform.query("SELECT rows_copied * 999 AS n FROM adf_pipeline_runs ORDER BY run_id", estate.config)

    assert frame["n"][0] == 999 * (10**15 - 1)
    assert frame["n"][1] is pd.NA
