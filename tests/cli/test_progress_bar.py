import io
import sys

import pytest

from viewer.cli import terminal
from viewer.core.progress import report


class Terminal(io.StringIO):
    def isatty(self):
        return True


@pytest.mark.parametrize(("quiet_s", "is_shown"), [(0, True), (1000, False)])
def test_the_bar_appears_only_once_the_work_has_taken_a_moment(monkeypatch, quiet_s, is_shown):
    monkeypatch.setattr(terminal, "_QUIET_S", quiet_s)
    monkeypatch.setattr(sys, "stderr", screen := Terminal())
    monkeypatch.setenv("TERM", "xterm")
    with terminal.showing_progress():
        report("Counting sheep", 0.5)
    assert ("Counting sheep" in screen.getvalue()) == is_shown
