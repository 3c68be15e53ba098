"""Whatever a user types or saves gives a result or one of our own messages, and nothing is dropped in silence."""

import csv
import io
import re
from contextlib import suppress
from datetime import timedelta
from importlib.resources import files
from unicodedata import normalize
from zoneinfo import ZoneInfo

import pytest
import yaml
from click.testing import CliRunner
from hypothesis import HealthCheck, example, given, settings
from hypothesis import strategies as st

from dq_platform.alerts.incidents.actions import LONGEST_SNOOZE, snooze_length
from dq_platform.catalog import load_catalog
from dq_platform.catalog.header import one_line, read_header
from dq_platform.cli import main
from dq_platform.cycle.locks import writing
from dq_platform.errors import UserError
from dq_platform.rules.registry import read_registry
from dq_platform.settings import load_settings
from dq_platform.settings.parameters import sql_parameters
from dq_platform_tests.support import adf
from dq_platform_tests.support.estate import Estate

fuzz = settings(max_examples=100, deadline=None, derandomize=True, suppress_health_check=list(HealthCheck))
UTC = ZoneInfo("UTC")
PIECES = [*"\n\t \"'`:,;.-*&!|#%?()[]{}\\/~0é\0\x85\ufeff", "<<", "--", "/*", "1e999", "NULL", "rate(", "*a", "&a "]
WORDS = st.text(st.characters(categories=["L", "N", "P", "S"]), min_size=1, max_size=12)
SETTINGS = re.sub(r"(?m)^( *)# (?=[ a-z])", r"\1", files("dq_platform.settings").joinpath("template.yaml").read_text())
SETTINGS = re.sub(r"(?m)^  \w+: \{path: .*|#.*", "", SETTINGS)
REGISTRIES = {
    "csv": "rule_id,dataset,expectation_name,threshold,valid_from,rule_version\nR1,orders,positive,1%,2026-01-31,2\n",
    "yaml": "rules:\n- &a {rule_id: R1, dataset: a, expectation_name: b, threshold: 0.01}\n- {<<: *a, dataset: c}\n",
}
QUERY = "SELECT run_id, rate(1, 2) AS r, started_at FROM adf_pipeline_runs WHERE status IN ('Failed', :currency)"
USER_SQL = (
    f"-- key: run_id\n-- scope: run_id\n-- follows: adf_pipeline_runs.run_id\n-- columns:\n--   r DOUBLE: x\n{QUERY}"
)
DEEP = "SELECT " + "(" * 2000 + "1" + ")" * 2000


@st.composite
def damaged(draw, text):
    for _ in range(draw(st.integers(1, 3))):
        at = draw(st.integers(0, len(text)))
        text = text[:at] + draw(st.sampled_from(["", *PIECES])) + text[at + draw(st.integers(0, 6)) :]
    return text


@fuzz
@given(content=damaged(SETTINGS).map(str.encode) | st.binary())
def test_any_settings_file_gives_settings_or_a_message(tmp_path, content):
    (tmp_path / "s.yaml").write_bytes(content)

    with suppress(UserError):
        assert sql_parameters(load_settings(tmp_path / "s.yaml"))


@fuzz
@given(owners=st.lists(WORDS.filter(lambda word: word.lower() not in ("null", "~")), max_size=4), is_flow=st.booleans())
def test_settings_keep_every_entry_as_it_was_written(tmp_path, owners, is_flow):
    entries = [{"match": {"name": owner}, "owner": owner} for owner in owners]
    text = yaml.safe_dump({"estate": entries}, allow_unicode=True, default_flow_style=is_flow)
    (tmp_path / "s.yaml").write_text(text, "utf-8")

    assert [entry.owner for entry in load_settings(tmp_path / "s.yaml").estate] == owners


@pytest.mark.parametrize("suffix", REGISTRIES)
@fuzz
@given(data=st.data())
def test_any_registry_gives_rules_or_a_message(tmp_path, suffix, data):
    (path := tmp_path / f"rules.{suffix}").write_bytes(
        data.draw(damaged(REGISTRIES[suffix]).map(str.encode) | st.binary())
    )

    with suppress(UserError):
        assert all(rule.rule_id for rule in read_registry(path, UTC))


@fuzz
@given(owners=st.lists(WORDS, min_size=1, max_size=5), separator=st.sampled_from(",;\t"))
def test_a_registry_keeps_every_row_whatever_its_cells_hold(tmp_path, owners, separator):
    rows = [[f"R{number}", "orders", f"e{number}", f"a{owner}z"] for number, owner in enumerate(owners)]
    csv.writer(text := io.StringIO(), delimiter=separator).writerows(
        [["rule_id", "dataset", "expectation", "owner"], *rows]
    )
    (tmp_path / "rules.csv").write_bytes(text.getvalue().encode())

    assert [rule.owner for rule in read_registry(tmp_path / "rules.csv", UTC)] == [
        normalize("NFC", row[3]) for row in rows
    ]


@fuzz
@given(fields=st.dictionaries(st.from_regex("[a-z_]{1,8}", fullmatch=True), st.lists(WORDS, min_size=1, max_size=3)))
def test_a_header_keeps_every_field_with_its_continued_lines(fields):
    text = "".join(f"-- {name}: " + "\n--   ".join(lines) + "\n" for name, lines in fields.items())

    header = read_header(text + "SELECT 1\n-- late: no")

    assert {name: one_line(value) for name, value in header.items()} == {n: " ".join(v) for n, v in fields.items()}


@settings(fuzz, max_examples=40)
@given(text=damaged(USER_SQL))
@example(DEEP)
@example("SELECT map('a', 1) AS a")
@example("SELECT INTERVAL 1 DAY AS a")
@example("-- columns:\n--   a INTEGER: x\nSELECT 1 AS a")
@example("-- columns:\n--   a NO SUCH<: x\nSELECT 1 AS a")
@example("-- finding: x\n-- follows: a\nSELECT date_add() AS a")
def test_any_sql_file_becomes_a_table_or_says_why_not(estate, text):
    estate.configure(custom_sql="mine")
    (estate.folder / "mine").mkdir(exist_ok=True)
    (estate.folder / "mine/own.sql").write_bytes(text.encode())

    with estate.warehouse() as warehouse, writing(warehouse) as builder, suppress(UserError):
        assert "own" in [table.name for table in warehouse.catalog.stored]
        builder.build(warehouse.catalog["own"])


@pytest.mark.parametrize("word", ["é", "Größe", "µ", "€"])
def test_a_short_sql_file_in_utf_8_keeps_its_letters(estate, word):
    estate.configure(custom_sql="mine")
    estate.append("mine/own.sql", f"SELECT '{word}' AS a")

    assert word in load_catalog(load_settings(estate.config))["own"].text


@pytest.fixture(scope="module")
def loaded(tmp_path_factory):
    estate = Estate(tmp_path_factory.mktemp("loaded"))
    estate.add(adf.pipeline("r1", "Failed"))
    estate.refresh("adf_pipeline_runs")
    return estate


@fuzz
@given(sql=damaged(QUERY), style=st.sampled_from(["table", "json", "csv"]))
@example(DEEP, "json")
@example("SELECT rate(1)", "json")
@example("SELECT :unknown", "json")
@example("SELECT date_add(), from_json('1', '<')", "json")
@example("SELECT CAST('NaN' AS DOUBLE), INTERVAL 1 DAY, unhex('ff'), map('a', 1), DATE '0001-01-01' - 1", "json")
def test_any_query_gives_rows_or_a_message(loaded, sql, style):
    arguments = ["query", "--config", str(loaded.config), "--format", style, "--", sql]

    done = CliRunner().invoke(main, arguments, catch_exceptions=False)

    assert done.exit_code == 0 or done.stderr.startswith("Error: ")


@fuzz
@given(text=damaged("1.5 hours") | st.text())
def test_any_duration_is_within_the_limit_or_refused(text):
    with suppress(UserError):
        assert timedelta(0) < snooze_length(text) <= LONGEST_SNOOZE


@fuzz
@given(
    number=st.integers(1, 12),
    unit=st.sampled_from(["minutes", "hours", "days", "weeks"]),
    gap=st.sampled_from(["", " "]),
)
def test_a_duration_means_what_it_says(number, unit, gap):
    for spelling in (unit, unit[0], unit[:-1].upper()):
        assert snooze_length(f"{number}{gap}{spelling}") == timedelta(**{unit: number})


@pytest.mark.parametrize("text", ["500ms", "1 month", "2hin", "0h", "91d"])
def test_a_duration_that_could_be_misread_is_refused(text):
    with pytest.raises(UserError, match="such as 30m"):
        snooze_length(text)
