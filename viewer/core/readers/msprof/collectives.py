"""Collectives as a kernel table has them: with no type, listed twice, or hidden inside a kernel."""

import re
from dataclasses import replace
from pathlib import Path

import numpy as np

from viewer.core.messages import N_
from viewer.core.model.arrays import NO_TIME, Flags
from viewer.core.model.columns import Text
from viewer.core.model.communication import Communication
from viewer.core.model.notes import NoteKind, NoteLog
from viewer.core.readers.msprof.rows import KernelRows
from viewer.core.readers.msprof.task_types import COLLECTIVE_ENGINES, is_aiv_kernel, serves_collective
from viewer.core.readers.spellings import CALL_OF_HCCL

_FUSED_MATMUL = re.compile(r"MatMul\w*(AllReduce|ReduceScatter|AlltoAll)|(AllGather|AlltoAll)\w*MatMul", re.IGNORECASE)
_COMMUNICATES = re.compile(
    r"MoeDistribute(Dispatch|Combine)(?!Setup)|(Dispatch|Combine)Normal|NotifyDispatch"
    rf"|Dispatch(FFN|Gmm)Combine|FusedDeepMoe|DistributeBarrier|{_FUSED_MATMUL.pattern}",
    re.IGNORECASE,
)
"""Kernels that hold an exchange with other ranks. A `Setup` only starts one."""
_CALL_IN_A_GRAPH = re.compile(r".+/(\w+)-op\d+(?:_\d+)?")
_SDMA_ALIGNMENT_BYTES = 512


def types_of(rows: KernelRows, names: Text) -> Text:
    """Each row's type, or else its name. A collective's name is that of one call, so its numbers are taken off."""

    def kind(name: str) -> str:
        call = CALL_OF_HCCL.fullmatch(name) or _CALL_IN_A_GRAPH.fullmatch(name)
        return call[1] if call else name

    types, is_collective = rows.op_type.or_else(names), rows.engine.equals(*COLLECTIVE_ENGINES)
    return types.with_rows(is_collective, types.take(is_collective).compact().map(kind))


def described_communication(recorded: Communication | None, rows: KernelRows, types: Text) -> Communication | None:
    """What the planes recorded, with what the rest of the profile says. None if the rank never communicates."""
    is_collective = rows.engine.equals(*COLLECTIVE_ENGINES)
    computing = types.take(~is_collective & ~serves_collective(rows.name)).compact()
    communicating = tuple(filter(_COMMUNICATES.search, computing.values))
    if not (recorded or communicating or is_collective.any()):
        return None
    return replace(
        recorded or Communication(), communicating_types=communicating, alignment_bytes=_SDMA_ALIGNMENT_BYTES
    )


def repeats_collective(rows: KernelRows, path: Path, notes: NoteLog) -> Flags:
    """Which rows repeat a collective: in AIV mode, the kernel that carries one out has a second row."""
    is_repeat = _meets_collective(rows, is_aiv_kernel(rows.name))
    what = N_("the AivKernel of a collective is drawn, but counted only as that collective")
    notes.add(NoteKind.SKIPPED, path, what, int(is_repeat.sum()))
    return is_repeat


def note_fused_without_communication(rows: KernelRows, path: Path, notes: NoteLog) -> None:
    is_fused = rows.op_type.where(_FUSED_MATMUL.search) & rows.engine.equals("AI_CORE", "MIX_AIC")
    what = N_(
        "the communication of a fused matmul is not listed, so it is not counted; the timeline of a profile at "
        "Level1 or higher may have it"
    )
    notes.add(NoteKind.MISSING, path, what, int((is_fused & ~_meets_collective(rows, is_fused)).sum()))


def _meets_collective(rows: KernelRows, among: Flags) -> Flags:
    """Which of these rows run, at least in part, during a collective."""
    if not among.any():
        return among
    collectives = np.flatnonzero(rows.engine.equals(*COLLECTIVE_ENGINES) & ~is_aiv_kernel(rows.name))
    collectives = collectives[np.argsort(rows.start_ns[collectives], kind="stable")]
    reach_ns = np.append(NO_TIME, np.maximum.accumulate(rows.end_ns[collectives]))
    return among & (reach_ns[np.searchsorted(rows.start_ns[collectives], rows.end_ns)] > rows.start_ns)
