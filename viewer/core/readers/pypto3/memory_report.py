"""`report/memory_after_AllocateMemoryAddr.txt`: each kernel's limits, and the slots that its tiles share."""

import re
from dataclasses import dataclass, field
from pathlib import Path

from viewer.core.errors import InputError
from viewer.core.messages import N_
from viewer.core.model.kernel_draft import AllocationRow
from viewer.core.model.notes import NoteKind, NoteLog, at_line
from viewer.core.readers.files import read_text
from viewer.core.readers.pypto3.ptoas.instructions import BUFFERS

_UNITS = {"B": 1, "KB": 1 << 10, "MB": 1 << 20}
_KERNEL = re.compile(r"--- (\S+) ---")
_SPACE = re.compile(r"(\w+) ?\|[^|]+\| ?(?:(\d{1,9}(?:\.\d+)?) ?([KM]?B)|N/A) ?\|[^|]+\| ?\d+")
_SLOTS_OF = re.compile(r"Buffers \((\w+)\).*")
_SLOT = re.compile(r"(\S+) ?\|[^|]+\| ?\[(\d{1,12}), ?(\d{1,12})\) ?\| ?\[(\d{1,9}), ?(\d{1,9})\]")
_DECORATION = re.compile(r"|[-+ ]+|(Space|Name) ?\|.*")


@dataclass
class ReportedMemory:
    """One kernel's."""

    capacity_bytes: dict[str, int] = field(default_factory=dict)
    slots: list[AllocationRow] = field(default_factory=list)
    """Lifetimes are in the numbers of the compiler's statements, which are neither lines nor time."""


def read_memory_report(path: Path, notes: NoteLog) -> dict[str, ReportedMemory]:
    """By kernel. One whose section is damaged is left out, since its peak would be too low."""
    kernels: dict[str, ReportedMemory] = {}
    first_bad_line: dict[str, int] = {}
    name = buffer = ""
    text = read_text(path, notes).decode(errors="replace")
    if "Memory Usage Report" not in text:
        raise InputError(path, N_("it is not a memory report") if text.strip() else N_("it is empty"))
    for number, spaced in enumerate(text.splitlines(), 1):
        line = " ".join(spaced.split())
        if match := _KERNEL.fullmatch(line):
            name, buffer = match[1], ""
            kernels[name] = ReportedMemory()
        elif not name or _DECORATION.fullmatch(line):
            continue
        elif match := _SLOTS_OF.fullmatch(line):
            buffer = BUFFERS.get(match[1], match[1])
        elif not buffer and (match := _SPACE.fullmatch(line)):
            if match[2]:
                kernels[name].capacity_bytes[BUFFERS.get(match[1], match[1])] = round(
                    float(match[2]) * _UNITS[match[3]]
                )
        elif buffer and (slot := _slot(buffer, line)):
            kernels[name].slots.append(slot)
        else:
            first_bad_line.setdefault(name, number)
    for name, number in first_bad_line.items():
        del kernels[name]
        what = N_("a kernel's memory was skipped, because a line of it is not understood")
        notes.add(NoteKind.DAMAGED, path, what, where=at_line(number))
    return kernels


def _slot(buffer: str, line: str) -> AllocationRow | None:
    if not (match := _SLOT.fullmatch(line)):
        return None
    begin, end, first, last = map(int, match.group(2, 3, 4, 5))
    return AllocationRow(buffer, begin, end, first, last + 1, match[1]) if begin <= end and first <= last else None
