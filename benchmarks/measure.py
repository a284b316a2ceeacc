"""Times whole processes, and prints results as the rows of a Markdown table."""

import json
import shutil
import statistics
import subprocess
import sys
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import Any, NamedTuple

import psutil

from viewer.core.storage import cache_folder

MB = 1e6
_SAMPLE_INTERVAL_S = 0.01


class Cost(NamedTuple):
    seconds: float
    peak_mb: float
    output: str

    @property
    def document(self) -> Any:
        return json.loads(self.output)

    def __str__(self) -> str:
        return f"{self.seconds:.2f} s, {self.peak_mb:,.0f} MB"


def npuscope(*words: object) -> list[str]:
    return [sys.executable, "-m", "viewer", *map(str, words)]


def python(program: str, *words: object) -> list[str]:
    return [sys.executable, "-c", program, *map(str, words)]


def clear_cache() -> None:
    shutil.rmtree(cache_folder.location(), ignore_errors=True)


def costs(*commands: Sequence[str], repeats: int = 5, before_each: Callable[[], object] = tuple) -> list[Cost]:
    """Each command's median time. They take turns, so that a slow minute of the machine hits all alike.

    Memory is watched in a run of its own, as watching takes a share of a core.
    """

    def timed(command: Sequence[str]) -> tuple[float, str]:
        before_each()
        started = time.perf_counter()
        finished = subprocess.run(command, capture_output=True, text=True)
        if finished.returncode and not finished.stdout:  # `check` also fails when it has findings
            raise SystemExit(finished.stderr)
        return time.perf_counter() - started, finished.stdout

    peaks_mb = [_peak_mb(command, before_each) for command in commands]
    by_command = zip(*([timed(command) for command in commands] for _ in range(repeats)), strict=True)
    return [
        Cost(statistics.median(seconds for seconds, _ in runs), peak_mb, runs[-1][1])
        for runs, peak_mb in zip(by_command, peaks_mb, strict=True)
    ]


def _peak_mb(command: Sequence[str], before: Callable[[], object]) -> float:
    """The largest sum of resident memory over the process and its children."""
    before()
    peak = 0
    with psutil.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as process:
        while process.poll() is None:
            with suppress(psutil.NoSuchProcess):
                peak = max(peak, sum(member.memory_info().rss for member in (process, *process.children())))
            time.sleep(_SAMPLE_INTERVAL_S)
    return peak / MB


def result(
    work: str, ours: object, against: object = "", value: float | None = None, limit: float = 0, unit: str = "×"
) -> None:
    verdict = (
        ""
        if value is None
        else f"{value:,.2f}{unit} (at most {limit:,g}{unit}){'' if value <= limit else ' **missed**'}"
    )
    print(f"| {work} | {ours} | {against} | {verdict} |", flush=True)


def expect(what: str, actual: object, expected: object) -> None:
    """A fast wrong answer is no result."""
    if actual != expected:
        raise SystemExit(f"{what} is {actual}, not {expected}")
