"""Runs the user's command once, under the supervisor."""

import json
import subprocess
import sys
import time
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from viewer.core.autotune import supervisor
from viewer.core.progress import checkpoint

_POLL_S = 0.2


@dataclass(frozen=True)
class CommandExit:
    seconds: float
    status: int | None = None
    """Negative for a signal. None if it did not end by itself."""
    timed_out: bool = False
    error: str = ""
    """Why it could not be started."""


def run_command(
    command: Sequence[str], environment: Mapping[str, str], log: Path, timeout_s: float | None
) -> CommandExit:
    """However this ends, the command's processes have ended too."""
    program = [sys.executable, "-I", "-S", supervisor.__file__]
    started = time.monotonic()
    with log.open("wb") as output:
        # In a session of its own, so that Ctrl+C reaches only npuscope, and is not taken for a failed trial.
        process = subprocess.Popen(
            program, bufsize=0, stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=output, start_new_session=True
        )
    assert process.stdin
    assert process.stdout
    with process:
        try:
            process.stdin.write(json.dumps([list(command), dict(environment)]).encode() + b"\n")
            while process.poll() is None and (timeout_s is None or time.monotonic() < started + timeout_s):
                checkpoint()
                with suppress(subprocess.TimeoutExpired):
                    process.wait(_POLL_S)
            is_late = process.returncode is None
        finally:
            process.stdin.close()
            process.wait()
        answer = json.loads(process.stdout.read() or "{}")
    return CommandExit(time.monotonic() - started, timed_out=is_late and not answer, **answer)
