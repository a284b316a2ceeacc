"""Causes, from output in the form that PyPTO 0.2.0 gives it."""

import pytest

from tests.builders import write
from viewer.core.autotune.causes import cause_of_failure
from viewer.core.autotune.running import CommandExit

RAISED = "Traceback (most recent call last):\n  File k.py\npypto.frontend.parser.error.RenderedParserError: "
NO_PICTURES = "Traceback (most recent call last):\n  File d.py\nModuleNotFoundError: No module named 'matplotlib'"
LOGGED = "[ERROR] PYPTO(28190):2026-01-01 14:01:54.886 [schedule_base.h:347][PASS]:[OoOScheduleBase.Operation]:"
TOO_LARGE = "Alloc tensor [174] size [147456] exceeds MEM_L0C size [131072]"


@pytest.mark.parametrize(
    ("printed", "logged", "cause"),
    [
        (
            f"{RAISED}Errcode: FFFFFF!\nRun pass failed., func Compile, file a.cpp, line 179\nlibtile_fwk.so(+0x5)",
            f"{LOGGED}cmd error: python3 draw.py\n{LOGGED}{TOO_LARGE}! \n{LOGGED}RetireOp failed!",
            TOO_LARGE,
        ),
        (
            f"{RAISED}CHECK FAILED: bytes % 32 == 0\nNot aligned, Dump tensor: <64>, func Check, file a.cpp, line 46",
            "",
            "CHECK FAILED: bytes % 32 == 0 Not aligned",
        ),
        (f"{NO_PICTURES}\nwrong sum", f"{LOGGED}cmd error: python3 draw.py", "it exited with status 1: wrong sum"),
        ("RuntimeError: launch failed", f"{LOGGED}aicore error", "RuntimeError: launch failed; aicore error"),
    ],
)
def test_the_real_cause_is_given(tmp_path, printed, logged, cause):
    write(tmp_path / "log/debug/plog/pypto.log", logged)
    assert cause_of_failure(CommandExit(1, 1), write(tmp_path / "output.log", printed), tmp_path / "log") == cause
