import sys
import textwrap
from pathlib import Path

import pytest

STAND_IN = Path(__file__).parents[2] / "stand_in"


@pytest.fixture
def script(tmp_path, monkeypatch):
    """Writes a script into a working folder of its own, and gives the command that runs it."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PYTHONPATH", str(STAND_IN))
    monkeypatch.setenv("PYTHONDONTWRITEBYTECODE", "1")

    def write(text, name="kernel.py"):
        Path(name).parent.mkdir(exist_ok=True)
        Path(name).write_text(textwrap.dedent(text).lstrip("\n"))
        return [sys.executable, name]

    return write
