"""The scheduler's health reports, one for each leaf. They give a peak as a share of its buffer, and so the capacity."""

import re
from collections.abc import Sequence
from pathlib import Path

import msgspec

from viewer.core.messages import Message
from viewer.core.model.kernel_code import KernelCode
from viewer.core.model.notes import NoteKind, NoteLog
from viewer.core.progress import checkpoint
from viewer.core.readers.documents import read_json
from viewer.core.readers.tolerance import Attempts
from viewer.core.storage.paths import glob, is_file

_FOLDERS = ("Pass_*_OoOSchedule", "computation_graph/Strategy_*/Pass_*_OoOSchedule")
_LEAF_HASH = re.compile(r"_(\d+)_Block_Graph_Health_Report\.json$")
_LEAST_PERCENT, _PERCENT_ERROR = 0.5, 0.0001
"""Shares have four decimals, so a smaller one does not tell the capacity to a KiB."""
_MOST_TRIED = 3


class _Report(msgspec.Struct, rename="camel"):
    memory_usage: dict[str, float] = {}


def reports_beside(program: Path) -> tuple[Path, ...]:
    patterns = (f"{folder}/*_Block_Graph_Health_Report.json" for folder in _FOLDERS)
    return tuple(sorted(path for pattern in patterns for path in glob(program.parent, pattern) if is_file(path)))


def reported_capacities(
    reports: Sequence[Path], kernels: Sequence[KernelCode], attempts: Attempts, notes: NoteLog
) -> dict[str, int]:
    """In bytes, by buffer. All leaves are for one chip, so only the report of each buffer's fullest leaf is read."""
    report_of = {match[1]: path for path in reports if (match := _LEAF_HASH.search(path.name))}
    candidates: dict[str, list[tuple[int, int, Path]]] = {}
    for kernel in kernels:
        if path := report_of.get(kernel.key):
            checkpoint()
            highest = kernel.allocations.highest_addresses
            for buffer, peak in kernel.allocations.peaks.items():
                candidates.setdefault(buffer, []).append((peak, highest[buffer], path))
    read: dict[Path, _Report | None] = {}
    capacities = {}
    for buffer, leaves in candidates.items():
        highest_address = max(end for _peak, end, _path in leaves)
        for peak, _end, path in sorted(leaves, reverse=True)[:_MOST_TRIED]:
            if path not in read:
                read[path] = attempts.read(path, lambda path, notes: read_json(path, _Report, notes))
            percent = (read[path] or _Report()).memory_usage.get(f"MEM_{buffer}_Peak_Usage", 0)
            if not percent >= _LEAST_PERCENT:
                continue
            capacity = 1024 * round(100 * peak / percent / 1024)
            if capacity >= highest_address and abs(100 * peak / capacity - percent) <= _PERCENT_ERROR:
                capacities[buffer] = capacity
                break
            what = Message("its peak use of {buffer} does not fit the program, and was not used", buffer=buffer)
            notes.add(NoteKind.SUSPECT, path, what)
    return capacities
