import gc
import getpass
import os
import tempfile

import pytest

from dq_platform.catalog import load_catalog
from dq_platform_tests.support.estate import Estate
from dq_platform_tests.support.replay import RecordingEstate, replay, scoped
from dq_platform_tests.support.workspace import LocalWorkspace
from dq_platform_tests.support.workspace.shadow import shadow_with_spark
from dq_platform_tests.support.workspace.spark import running_spark

# As the command does. By default, Python would scan the libraries' millions of objects over and over.
gc.set_threshold(200_000)
# Translations are kept apart from the developer's own, and shared by all processes of the tests.
os.environ["XDG_CACHE_HOME"] = f"{tempfile.gettempdir()}/dq_platform-tests-{getpass.getuser()}"


@pytest.fixture(autouse=True)
def own_environment(monkeypatch):
    """Keeps tests away from the developer's own settings and Dagster home, and puts back what commands set."""
    for name in ("DAGSTER_HOME", "DQ_PLATFORM_CONFIG"):
        monkeypatch.setenv(name, "")
        monkeypatch.delenv(name)
    monkeypatch.setenv("DAGSTER_DISABLE_TELEMETRY", "1")


def pytest_addoption(parser):
    parser.addoption("--all-scopes", action="store_true", help="Fail if no replay gives some scoped table a row.")
    parser.addoption(
        "--all-on-spark", action="store_true", help="Compare every result with Spark's, not only new sorts."
    )


def pytest_generate_tests(metafunc):
    if "estate" in metafunc.fixturenames and metafunc.definition.path.parent.name == "sql":
        engines = ["embedded", *(pytest.param(way, marks=pytest.mark.integration) for way in ("spark", "replayed"))]
        metafunc.parametrize("estate", engines, indirect=True)


@pytest.fixture
def estate(request, tmp_path, tmp_path_factory, monkeypatch, proved_scopes):
    way = getattr(request, "param", None)
    if way == "spark":
        shadow_with_spark(
            request.getfixturevalue("spark"), monkeypatch, everything=request.config.getoption("--all-on-spark")
        )
    estate = RecordingEstate(tmp_path) if way == "replayed" else Estate(tmp_path)
    yield estate
    if way == "replayed":
        filled, wrong = replay(estate, tmp_path_factory.mktemp("replay"), estate.wanted)
        proved_scopes.update(filled)
        assert not wrong, "These differ from a rebuild when the records arrive a few at a time."


@pytest.fixture(scope="session")
def proved_scopes(request):
    """A table that stays empty proves nothing about its scope."""
    proved = set()
    yield proved
    if request.config.getoption("--all-scopes"):
        assert scoped(load_catalog()) - proved == set(), "No test gives these a row."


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
