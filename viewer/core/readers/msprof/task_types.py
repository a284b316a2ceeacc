"""Which of a device's tasks msprof lists in its kernel table, so that every other file gives the same tasks."""

import re
from pathlib import Path

from viewer.core.messages import N_
from viewer.core.model.arrays import Flags
from viewer.core.model.columns import Text
from viewer.core.model.notes import NoteKind, NoteLog

COLLECTIVE_ENGINES = ("HCCL", "COMMUNICATION")
_LEFT_OUT = ("WRITE_BACK", "INVALID", "HCCL_AI_CPU")
_KERNEL_TYPE = re.compile(
    r"KERNEL_[A-Z_\d]+|AI_(VECTOR_)?CORE|AI_CPU|(MIX_)?AI[CV]|(AIV|DSA)_SQE|DSA|DVPP|FFTS_PLUS|FUSION|SIMT"
)
_ENGINE_OF_KERNEL = {
    "AICORE": "AI_CORE", "AIC": "AI_CORE", "AIVEC": "AI_VECTOR_CORE", "AIV": "AI_VECTOR_CORE", "AICPU": "AI_CPU",
}  # fmt: skip


def engine_of(task_type: str) -> str:
    """The kernel table's word for one of the runtime's task types."""
    kernel = task_type.removeprefix("KERNEL_")
    return _ENGINE_OF_KERNEL.get(kernel, kernel)


def is_aiv_kernel(name: Text) -> Flags:
    """Which kernels carry out a whole collective on the vector cores."""
    return name.where(lambda kernel: kernel.endswith("AivKernel"))


def serves_collective(name: Text) -> Flags:
    return name.where(lambda kernel: kernel.endswith(("AicpuKernel", "AivKernel")))


def is_kernel(task_type: Text, name: Text) -> Flags:
    """Which tasks on a stream are kernels, as opposed to events, notifies, copies and a collective's steps."""
    return task_type.where(_KERNEL_TYPE.fullmatch) | (task_type.equals(*COLLECTIVE_ENGINES) & is_aiv_kernel(name))


def is_left_out(engine: Text, name: Text) -> Flags:
    """Which tasks on a stream get no row, although they have an operator."""
    return engine.equals(*_LEFT_OUT) | (engine.equals(*COLLECTIVE_ENGINES) & ~is_aiv_kernel(name))


def has_operator(name: Text) -> Flags:
    """A task that has none goes by its type, or by no name."""
    return name.where(lambda kernel: kernel not in ("", "N/A") and not _KERNEL_TYPE.fullmatch(kernel))


def listed_kernels(kernels: Flags, with_operator: Flags, path: Path, notes: NoteLog) -> Flags:
    """The kernels with an operator; or all, in a profile that recorded no operators."""
    if not (kernels & with_operator).any():
        return kernels
    note_kernels_without_operator(kernels & ~with_operator, path, notes)
    return kernels & with_operator


def note_kernels_without_operator(kernels: Flags, path: Path, notes: NoteLog) -> None:
    what = N_("a kernel with no operator, such as the runtime's own, is drawn but not counted, as in the kernel table")
    notes.add(NoteKind.SKIPPED, path, what, int(kernels.sum()))
