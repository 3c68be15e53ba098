import gc

import pytest

from dq_platform_tests.support.estate import Estate
from dq_platform_tests.support.workspace import LocalWorkspace
from dq_platform_tests.support.workspace.shadow import shadow_with_spark
from dq_platform_tests.support.workspace.spark import running_spark

# As the command does. By default, Python would scan the libraries' millions of objects over and over.
gc.set_threshold(200_000)


@pytest.fixture(autouse=True)
def own_environment(monkeypatch):
    """Keeps tests away from the developer's own settings and Dagster home, and puts back what commands set."""
    for name in ("DAGSTER_HOME", "DQ_PLATFORM_CONFIG"):
        monkeypatch.setenv(name, "")
        monkeypatch.delenv(name)
    monkeypatch.setenv("DAGSTER_DISABLE_TELEMETRY", "1")


def pytest_generate_tests(metafunc):
    if "estate" in metafunc.fixturenames and metafunc.definition.path.parent.name == "sql":
        engines = ["embedded", pytest.param("spark", marks=pytest.mark.integration)]
        metafunc.parametrize("estate", engines, indirect=True)


@pytest.fixture
def estate(request, tmp_path, monkeypatch):
    if getattr(request, "param", None) == "spark":
        shadow_with_spark(request.getfixturevalue("spark"), monkeypatch)
    return Estate(tmp_path)


@pytest.fixture(scope="session")
def spark(tmp_path_factory):
    with running_spark(tmp_path_factory.mktemp("spark")) as session:
        yield session


@pytest.fixture
def workspace(spark, tmp_path_factory):
    with LocalWorkspace(tmp_path_factory.mktemp("workspace"), spark) as workspace:
        yield workspace


@pytest.fixture
def canned_workspace(tmp_path_factory):
    with LocalWorkspace(tmp_path_factory.mktemp("workspace")) as workspace:
        yield workspace
