import gc
import os
from pathlib import Path

import pytest
from hypothesis import settings

from tests.support.server import ModelServer
from tests.support.suites import SuiteOnDisk, good

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")
gc.set_threshold(50_000)


def pytest_collection_finish():
    gc.freeze()  # The frameworks that the tests import are large, and never become garbage.


@pytest.fixture(autouse=True)
def _terminal(monkeypatch):
    monkeypatch.setenv("COLUMNS", "80")


@pytest.fixture
def server():
    server = ModelServer()
    server.script = good
    yield server
    server.close()
    assert not server.refused


@pytest.fixture
def suite(tmp_path, server):
    return SuiteOnDisk(tmp_path / "suite", server.tier())


@pytest.fixture(scope="session")
def reference_data():
    """The folder of public files with known answers."""
    if not os.environ.get("LADDER_REFERENCE_DATA"):
        pytest.skip("LADDER_REFERENCE_DATA is not set")
    return Path(os.environ["LADDER_REFERENCE_DATA"])
