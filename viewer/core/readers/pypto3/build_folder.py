"""What compiling leaves in a build folder: each kernel's generated code, its memory, and the compiler's hints."""

import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from viewer.core.messages import N_, Message
from viewer.core.model.columns import Ragged
from viewer.core.model.compiler_hints import CompilerHints
from viewer.core.model.kernel_code import CompiledKernels, KernelCode
from viewer.core.model.kernel_draft import unchecked_kernel
from viewer.core.model.notes import NoteKind, NoteLog
from viewer.core.readers.capacities import with_capacities
from viewer.core.readers.files import read_text
from viewer.core.readers.pypto3.allocations import has_a_slot_for_every_tile, with_allocations
from viewer.core.readers.pypto3.memory_report import ReportedMemory, read_memory_report
from viewer.core.readers.pypto3.perf_hints import read_perf_hints
from viewer.core.readers.pypto3.ptoas.reading import read_generated
from viewer.core.readers.pypto3.roles import BuildFiles
from viewer.core.readers.tolerance import Attempts

_CONFIGURED_KERNEL = re.compile(r'"func_id":\s*(\d{1,9}),\s*"name":\s*"(\w+)"')
_WITHHELD_BYTES = {"UB": 8 << 10}
_NO_CODE = N_("its generated code was not found in ptoas/")


@dataclass(frozen=True, eq=False)
class Build:
    kernels: tuple[KernelCode, ...]
    hints: CompilerHints | None
    name_map: dict[int, str]

    def compiled(self, names_by_task: Sequence[Collection[str]]) -> CompiledKernels:
        """A kernel that is called but has no code is listed too, so that it is not taken for checked."""
        absent = sorted(set().union(*names_by_task) - {kernel.name for kernel in self.kernels})
        kernels = (*self.kernels, *(unchecked_kernel(name, _NO_CODE) for name in absent))
        places: dict[str, list[int]] = {}
        for place, kernel in enumerate(kernels):
            places.setdefault(kernel.name, []).append(place)
        of_task = [[place for name in names for place in places[name]] for names in names_by_task]
        return CompiledKernels(kernels, Ragged.of(of_task))


def read_build(files: BuildFiles, attempts: Attempts, notes: NoteLog) -> Build:
    reported = attempts.read(files.memory, read_memory_report) or {}
    kernels: dict[str, KernelCode] = {}
    for path in sorted(files.code, key=lambda path: path.stem):
        unreadable = [unchecked_kernel(path.stem, N_("its file could not be read"), path.name)]
        for kernel in attempts.read(path, read_generated) or unreadable:
            key = f"{kernel.name} ({path.name})" if kernel.name in kernels else kernel.name
            kernels[key] = replace(kernel, key=key)
    kernels |= {name: unchecked_kernel(name, _NO_CODE) for name in reported if name not in kernels}
    placed = [_with_memory(kernel, reported.get(key), files.memory, notes) for key, kernel in kernels.items()]
    limits = {buffer: size for memory in reported.values() for buffer, size in memory.capacity_bytes.items()}
    return Build(
        with_capacities(placed, limits, withheld=_WITHHELD_BYTES),
        attempts.read(files.hints, read_perf_hints),
        attempts.read(files.config, _read_kernel_names) or {},
    )


def core_type_of(kernel: KernelCode) -> str:
    """Only a vector core has UB. It is empty for a kernel with no tiles."""
    buffers = kernel.allocations.buffer.values
    return "AIV" if "UB" in buffers else "AIC" if buffers else ""


def _with_memory(kernel: KernelCode, reported: ReportedMemory | None, path: Path | None, notes: NoteLog) -> KernelCode:
    placed = with_allocations(kernel, reported)
    if not (path and reported) or has_a_slot_for_every_tile(placed):
        return placed
    what = Message(
        "it lacks addresses that {kernel} uses, so that kernel's memory is from its code", kernel=kernel.name
    )
    notes.add(NoteKind.SUSPECT, path, what)
    return replace(with_allocations(kernel, None), capacity_bytes=reported.capacity_bytes)


def _read_kernel_names(path: Path, notes: NoteLog) -> dict[int, str]:
    """From the text of `kernel_config.py`, for a run that wrote no name map."""
    text = read_text(path, notes).decode(errors="replace")
    return {int(number): name for number, name in _CONFIGURED_KERNEL.findall(text)}
