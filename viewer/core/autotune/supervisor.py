"""A program that runs one command, and ends every process that the command started.

It reads the command and its environment as a line of JSON, and prints how the command ended as another. The command's
output goes to its stderr. When its stdin closes, it ends the command, so nothing outlives a killed npuscope.
"""

import ctypes
import json
import os
import select
import signal
import subprocess
import sys
import time
from collections import defaultdict
from contextlib import suppress
from pathlib import Path

_PR_SET_CHILD_SUBREAPER = 36
_POLL_S, _GRACE_S, _PATIENCE_S = 0.02, 2, 10


def main() -> None:
    command, environment = json.loads(sys.stdin.readline())
    if sys.platform == "linux":  # orphans, such as daemons, then become this process's children
        ctypes.CDLL(None).prctl(_PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0)
    for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
        signal.signal(number, lambda *_: sys.exit())
    try:
        process = subprocess.Popen(
            command, env=environment, stdin=subprocess.DEVNULL, stdout=sys.stderr, start_new_session=True
        )
    except OSError as error:
        print(json.dumps({"error": error.strerror}))
        return
    try:
        while process.poll() is None:
            if select.select([sys.stdin], [], [], _POLL_S)[0]:
                return
        print(json.dumps({"status": process.returncode}))
    finally:
        _end_all(process.pid)


def _end_all(group: int) -> None:
    """Asks first, so that a device is let go in order. Gives up on a process that is stuck in a driver."""
    started = time.monotonic()
    _send(signal.SIGTERM, group)
    while _has_children() and time.monotonic() < started + _PATIENCE_S:
        if time.monotonic() > started + _GRACE_S:
            _send(signal.SIGKILL, group)
        time.sleep(_POLL_S)
    if sys.platform != "linux":  # where orphans are no children
        _send(signal.SIGKILL, group)


def _send(number: int, group: int) -> None:
    for target in _descendants() if sys.platform == "linux" else [-group]:
        with suppress(OSError):
            os.kill(target, number)


def _has_children() -> bool:
    try:
        while os.waitpid(-1, os.WNOHANG)[0]:
            pass
    except ChildProcessError:
        return False
    return True


def _descendants() -> list[int]:
    children = defaultdict(list)
    for process in Path("/proc").glob("[0-9]*"):
        with suppress(OSError, IndexError):
            parent = int((process / "stat").read_bytes().rpartition(b")")[2].split()[1])
            children[parent].append(int(process.name))
    found = list(children[os.getpid()])
    for pid in found:
        found += children[pid]
    return found


if __name__ == "__main__":
    main()
