import subprocess
import sys

import psutil
import pytest

ALONE, WITH_A_THREAD = "", "import threading; threading.Thread(target=threading.Event().wait, daemon=True).start()"
PROGRAM = """
import time
from viewer.core.processes import map_in_processes
for _ in map_in_processes(time.sleep, [0, 0, 600, 600], 2):
    print("working", flush=True)
"""
ASKS_WHETHER_FORKED = """
import colorsys
from viewer.core.processes import map_in_processes
print(*(answer for _, answer in map_in_processes(eval, ["'colorsys' in __import__('sys').modules"], 1)))
"""
INTERRUPTED_WHILE_FORKING = """
import os, signal
from viewer.core.processes import map_in_processes
signal.signal(signal.SIGINT, signal.default_int_handler)
os.register_at_fork(after_in_parent=lambda: signal.raise_signal(signal.SIGINT))
try:
    list(map_in_processes(abs, [1], 1))
except KeyboardInterrupt:
    print("interrupted")
"""


@pytest.mark.skipif(sys.platform != "linux", reason="nothing is forked elsewhere")
def test_ctrl_c_during_a_fork_is_not_lost():
    assert subprocess.check_output([sys.executable, "-c", INTERRUPTED_WHILE_FORKING], text=True) == "interrupted\n"


@pytest.mark.skipif(sys.platform != "linux", reason="nothing is forked elsewhere")
@pytest.mark.parametrize(("start", "is_forked"), [(ALONE, True), (WITH_A_THREAD, False)], ids=["alone", "threaded"])
def test_workers_are_forked_only_if_there_is_no_other_thread(start, is_forked):
    assert subprocess.check_output([sys.executable, "-c", start + ASKS_WHETHER_FORKED], text=True) == f"{is_forked}\n"


@pytest.mark.skipif(sys.platform == "win32", reason="only POSIX tells a process that its parent has gone")
@pytest.mark.parametrize("start", [ALONE, WITH_A_THREAD], ids=["alone", "threaded"])
def test_workers_end_when_their_parent_is_killed(start):
    command = [sys.executable, "-c", start + PROGRAM]
    with psutil.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as parent:
        parent.stdout.readline()
        children = parent.children()
        parent.kill()
    assert children
    assert [child for child in children if outlives(child)] == []


def outlives(process):
    """One that has ended stays listed until somebody collects it, and in a container nobody may."""
    for _ in range(200):
        try:
            if process.status() == psutil.STATUS_ZOMBIE:
                return False
            process.wait(0.1)
        except psutil.NoSuchProcess:
            return False
        except psutil.TimeoutExpired:
            continue
    process.kill()
    return True
