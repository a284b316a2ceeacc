import subprocess
import sys

import psutil
import pytest

PROGRAM = """
import time
from viewer.core.processes import map_in_processes
for _ in map_in_processes(time.sleep, [0, 0, 600, 600], 2):
    print("working", flush=True)
"""


@pytest.mark.skipif(sys.platform == "win32", reason="only POSIX tells a process that its parent has gone")
def test_workers_end_when_their_parent_is_killed():
    with psutil.Popen([sys.executable, "-c", PROGRAM], stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as parent:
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
