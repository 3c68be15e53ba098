import pytest
from click.testing import CliRunner

from dq_platform.cli import main
from dq_platform_tests.publish.bi.origins import EXPORTED
from dq_platform_tests.support import adf
from dq_platform_tests.support.lakeflow import measured, rule


@pytest.fixture
def loaded(estate):
    estate.register(rule(threshold="5%", owner="=SUM(A1)", data_product='Sales, "Süd"\nand more'))
    estate.add(adf.pipeline("r1"), measured(1, 100))
    estate.refresh(*EXPORTED)
    return estate


@pytest.fixture
def export(estate):
    def invoke(*options):
        arguments = ["bi", "export", "--config", estate.config, "--out", estate.folder / "out", *options]
        return CliRunner().invoke(main, list(map(str, arguments)), catch_exceptions=False)

    return invoke
