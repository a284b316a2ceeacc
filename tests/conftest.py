import gc
import os
import sys
import tempfile
from importlib.util import find_spec
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

from tests.ssh_server import running_sshd, server  # noqa: F401
from viewer.core.messages import ENGLISH, set_language

os.environ.setdefault("QT_QPA_PLATFORM", "offscreen")
settings.register_profile(
    "seeded", derandomize=True, deadline=None, database=None, suppress_health_check=list(HealthCheck)
)
settings.load_profile("seeded")
gc.set_threshold(50_000)  # as the command line does
if not find_spec("dateutil"):
    # Arrow looks for it whenever it infers a type, and pytest's import hook makes each failed search dear.
    sys.modules["dateutil"] = None

SAMPLES = Path(__file__).resolve().parents[2] / "shared" / "data"


def pytest_collection_finish():
    gc.freeze()  # on Python 3.10, Arrow walks every unfrozen object each time it reads a table


@pytest.fixture(scope="session")
def samples():
    """Other people's files, read in place."""
    if not SAMPLES.is_dir():
        pytest.skip("the sample data is not beside this checkout")
    return SAMPLES


@pytest.fixture(scope="session")
def user_folders(tmp_path_factory):
    return tmp_path_factory.mktemp("users")


@pytest.fixture(autouse=True)
def private_folders(user_folders, monkeypatch):
    """No test reads or writes the user's cache or settings."""
    folder = Path(tempfile.mkdtemp(dir=user_folders))  # mktemp would list every earlier test's folder
    monkeypatch.setenv("NPUSCOPE_CACHE_DIR", str(folder / "cache"))
    monkeypatch.setenv("NPUSCOPE_CONFIG_DIR", str(folder / "config"))


@pytest.fixture
def cli(capfd):
    """Runs the command line, and returns its exit status, stdout and stderr."""
    from viewer.cli.main import main

    def run(*words):
        try:
            status = main([str(word) for word in words])
        except SystemExit as usage:
            status = usage.code
        finally:
            set_language(ENGLISH)
        return status, *capfd.readouterr()

    return run
