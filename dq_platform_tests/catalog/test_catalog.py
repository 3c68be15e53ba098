from pathlib import Path

import pytest

from dq_platform.catalog import load_catalog
from dq_platform.catalog.reference import table_reference
from dq_platform.catalog.scopes import references
from dq_platform.catalog.table import Table
from dq_platform.errors import WarehouseError


@pytest.mark.parametrize("table", load_catalog().values(), ids=lambda table: table.name)
def test_each_table_is_documented_and_its_header_names_its_own_columns(table):
    names = {column.name for column in table.columns}

    assert table.description and table.grain
    assert all(column.description for column in table.columns)
    assert {*table.key, *(follow.own_column for follow in table.follows)} <= names


def test_the_table_reference_is_current():
    page = Path(__file__).parents[2] / "docs/tables.md"

    assert page.read_text("utf-8") == table_reference(load_catalog()), "run `make docs`"


def test_following_a_table_that_is_not_read_is_an_error():
    table = Table("t", "audit", "-- scope: run_id\n-- follows: etl_audits.run_id\nSELECT run_id FROM etl_audit")

    with pytest.raises(WarehouseError, match="follows etl_audits"):
        references(table)
