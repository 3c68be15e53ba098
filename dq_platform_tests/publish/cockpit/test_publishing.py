import subprocess
import sys

import dagster as dg
import pytest
from click.testing import CliRunner

from dq_platform.cli import main
from dq_platform.cycle.outputs import refresh_cockpit
from dq_platform.defs import build_definitions
from dq_platform.engines.embedded.engine import EmbeddedEngine
from dq_platform.publish.cockpit.publishing import write_cockpit
from dq_platform_tests.publish.cockpit.lakes import content_of, rows_of, store, store_verdicts, store_year
from dq_platform_tests.support import adf
from dq_platform_tests.support.clock import DAY, moment


@pytest.fixture
def path(estate):
    return estate.folder / "cockpit.html"


def refresh(estate, path, now=0):
    with estate.building() as builder:
        return refresh_cockpit(builder, path, moment(now))["tables_read"]


def command(estate, *arguments):
    return CliRunner().invoke(main, ["cockpit", "--config", str(estate.config), *map(str, arguments)])


def test_unchanged_tables_send_no_statement_yet_the_page_gets_the_new_time(estate, path, monkeypatch):
    store(estate)
    refresh(estate, path)
    before = path.read_text("utf-8")
    monkeypatch.delattr(EmbeddedEngine, "query")

    assert not refresh(estate, path, now=DAY)
    assert path.read_text("utf-8") == before.replace(moment(0).isoformat(), moment(DAY).isoformat()) != before

    store_verdicts(estate, moment(2 * DAY), [])
    assert not refresh(estate, path, now=2 * DAY)
    assert f'data-valid-until="{moment(2 * DAY + 37.5).isoformat()}"' in path.read_text("utf-8")


@pytest.mark.parametrize(
    "change",
    [
        lambda estate, path: store(estate, source_health=[{"status": "Down"}]),
        lambda estate, path: estate.configure(time_zone="Asia/Tokyo"),
        lambda estate, path: path.unlink(),
        lambda estate, path: path.write_bytes(path.read_bytes()[:5000]),
    ],
    ids=["rows", "settings", "deleted", "truncated"],
)
def test_a_page_that_is_no_longer_current_is_made_again(estate, path, change):
    store(estate)
    refresh(estate, path)
    change(estate, path)

    assert refresh(estate, path)


def test_the_asset_follows_its_tables_and_writes_where_settings_say(estate):
    estate.configure(cockpit={"path": "public/index.html"})
    estate.add(adf.pipeline("r1"))
    definitions = build_definitions(estate.config)

    definitions.resolve_job_def("refresh_all").execute_in_process()

    assert [run["root_run_id"] for run in rows_of(content_of(estate.folder / "public/index.html"), "runs")] == ["r1"]
    parents = definitions.resolve_asset_graph().get(dg.AssetKey("cockpit")).parent_keys
    assert {"dq_incidents", "source_health", "run_steps"} <= {key.path[0] for key in parents}


def test_the_asset_can_be_switched_off(estate):
    estate.configure(cockpit={"enabled": False})

    assert not build_definitions(estate.config).resolve_asset_graph().has(dg.AssetKey("cockpit"))


def test_the_command_writes_the_file_without_importing_dagster_or_bokeh(estate):
    estate.refresh()
    arguments = ["cockpit", "--config", str(estate.config), "--out", str(estate.folder / "mail/today.html")]
    script = f"import sys, dq_platform.cli as cli; cli.main({arguments}, standalone_mode=False); print(*sys.modules)"

    printed = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True).stdout

    assert "today.html" in printed
    assert not {"dagster", "bokeh"} & set(printed.split())
    assert [file.name for file in (estate.folder / "mail").iterdir()] == ["today.html"]


def test_the_command_refuses_a_half_built_lake_that_would_look_free_of_incidents(estate, path):
    estate.refresh("adf_trigger_runs")

    result = command(estate)

    assert (result.exit_code, "Run `dq-platform run` first" in result.output, path.exists()) == (1, True, False)


def test_the_command_names_a_file_that_it_cannot_write(estate):
    estate.refresh()

    result = command(estate, "--out", estate.config / "cockpit.html")

    assert (result.exit_code, "Cannot write the cockpit to" in result.output) == (1, True)


def test_text_cannot_end_the_element_that_holds_the_data(estate, path):
    message = "</script><!--<script> $scripts"
    store(estate, source_health=[{"status": "Down", "message": message}])

    refresh(estate, path)

    assert rows_of(content_of(path), "sources_down")[0]["message"] == message


def test_a_year_of_a_thousand_rules_fits_into_ten_megabytes_with_every_row_counted(estate, path):
    store_year(estate)

    with estate.warehouse() as warehouse:
        write_cockpit(warehouse, path, moment(60 * DAY))
        [stored] = warehouse.rows("SELECT sum(rows_failed) AS failed FROM dq_test_history")

    assert path.stat().st_size < 10_000_000
    assert sum(point["rows_failed"] for point in rows_of(content_of(path), "rule_days")) == stored["failed"]
