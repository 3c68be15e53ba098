"""The error texts that a lake already holds are cleaned by the upgrade, and reduced when the setting asks for codes."""

import json
from pathlib import Path
from urllib.parse import urlparse

import pyarrow.parquet as pq
import pytest

from dq_platform.alerts.delivery.sending import deliver
from dq_platform.alerts.incidents.actions import Action
from dq_platform.catalog.functions import inline_functions
from dq_platform.catalog.parsing import parse_query
from dq_platform.cycle.stored_errors import LEDGER, TRAIL
from dq_platform.cycle.upkeep import _erase_old_error_texts
from dq_platform_tests.support import adf
from dq_platform_tests.support.clock import DAY, moment
from dq_platform_tests.support.estate import Estate
from dq_platform_tests.support.lakeflow import Update
from dq_platform_tests.support.receivers import Webhook

STAND_IN, VALUE = "ORA-01722: to be replaced", "Größmann"
OLD, NEW = f'ORA-01722: bad date "{VALUE}"', "ORA-01722: bad date [removed]"
STATE = ("raw_adf_events", "raw_pipeline_events", TRAIL, LEDGER)


def rows(estate, replacing=("", "")):
    """Each row of the tables that cannot be rebuilt, as JSON."""

    def as_json(text):
        return json.dumps(text, ensure_ascii=False)[1:-1]

    with estate.warehouse() as warehouse:
        found = [row for name in STATE for row in warehouse.rows(f"SELECT * FROM {name}")]
    texts = [
        json.dumps(row | {"payload": json.loads(row.get("payload", "0"))}, ensure_ascii=False, default=str)
        for row in found
    ]
    return sorted(text.replace(*map(as_json, replacing)) for text in texts)


def plant_old_texts(warehouse):
    """Leaves the lake as a release that knew less of values would have."""
    texts = {"old": OLD, "in_json": json.dumps(OLD, ensure_ascii=False)[1:-1], "stand_in": STAND_IN}
    for table in (warehouse.catalog[name] for name in STATE):
        changed = {name: f"replace({name}, :stand_in, :old)" for name in ("error_message", "evidence")}
        changed["payload"] = "replace(payload, :stand_in, :in_json)"
        values = ", ".join(f"{changed.get(c.name, c.name)} AS {c.name}" for c in table.columns)
        warehouse.engine.replace(
            table, inline_functions(parse_query(f"SELECT {values} FROM {table.name}")), texts, None
        )


@pytest.fixture(params=["embedded", pytest.param("databricks", marks=pytest.mark.soak)])
def old(request, tmp_path, monkeypatch):
    """A lake of format 1, with a message that was sent, one that was not, and a person's note."""
    estate = Estate(tmp_path)
    estate.now = moment(DAY)
    if request.param == "databricks":
        estate.configure(warehouse=request.getfixturevalue("workspace").lake)
    estate.configure(alerts={"routes": [{"name": n, "channel": "webhook", "secret_env": "HOOK"} for n in "ab"]})
    failed = adf.activity("a1", "r1", "Failed", name="Load: 2 Big Tables", error=STAND_IN)
    events = Update("u1").define({}).status("FAILED", error=STAND_IN).end("FAILED", error=STAND_IN)
    estate.add(adf.pipeline("r1", "Failed"), failed, adf.pipeline("r2", name="other"), events)
    log = estate.folder / "events/log.jsonl"
    log.write_text(log.read_text().replace('"pipeline_name": "', '"pipeline_name": "Gold: Acme Retail 24 '))
    estate.refresh(LEDGER, "asset_impact")
    with Webhook([200, 500]) as hook, estate.writing() as warehouse:
        monkeypatch.setenv("HOOK", hook.url)
        deliver(warehouse, print, now=estate.now)
        [incident, *_] = warehouse.rows("SELECT incident_id FROM dq_incidents")
        Action(warehouse, incident["incident_id"], "steward", 'Asked: "Jo Bloggs" on 555', estate.now).acknowledge()
        plant_old_texts(warehouse)
        warehouse.remember("format", {"version": 1})
        assert {row["status"] for row in warehouse.rows(f"SELECT status FROM {LEDGER}")} == {"Sent", "Failed"}
    return estate


def files_with_value(estate, request):
    folder = estate.folder / "lake"
    if "warehouse" in estate.settings:
        detail = request.getfixturevalue("workspace").sql(f"DESCRIBE DETAIL main.dq.{TRAIL}").first()
        folder = Path(urlparse(detail.location).path).parent
    files = (path for path in folder.rglob("*.parquet") if "_delta_log" not in path.parts)
    return [path for path in files if VALUE in repr(pq.read_table(path).to_pylist())]


def write(estate):
    with estate.writing():
        pass


def test_an_upgrade_that_dies_at_each_write_still_changes_the_error_texts_and_nothing_else(old, monkeypatch, request):
    before, upgraded = rows(old), rows(old, (OLD, NEW))
    assert sum(VALUE in row for row in before) >= 7
    assert any("Gold: Acme Retail 24" in row and "evidence" in row for row in before)

    with old.warehouse() as warehouse:
        engine = type(warehouse.engine)
    for write_name in ("replace", "upsert", "overwrite"):
        done = getattr(engine, write_name)

        def dying(*arguments, done=done):
            done(*arguments)
            raise KeyboardInterrupt

        with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
            patch.setattr(engine, write_name, dying)
            write(old)
    write(old)
    assert rows(old) == upgraded

    readings = old.refresh(*STATE[:2])
    assert [reading.records for found in readings.values() for reading in found if reading.records] == []
    assert old.values("adf_activity_runs", "error_message") == [NEW]

    assert files_with_value(old, request)
    with old.building() as builder:
        _erase_old_error_texts(builder)
    assert files_with_value(old, request) == []

    old.configure(error_texts="codes")
    write(old)
    assert [row for row in rows(old) if "bad date" in row] == []
    assert old.values("adf_activity_runs", "error_message") == ["ORA-01722"]
    assert any('Load: 2 Big Tables\\" in ADF pipeline' in row and ": ORA-01722" in row for row in rows(old))
