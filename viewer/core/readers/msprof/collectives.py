"""Collectives that a profile lists twice, or not at all."""

import re
from pathlib import Path

import numpy as np

from viewer.core.messages import N_
from viewer.core.model.arrays import NO_TIME, Flags
from viewer.core.model.notes import NoteKind, NoteLog
from viewer.core.readers.msprof.rows import KernelRows
from viewer.core.readers.msprof.task_types import COLLECTIVE_ENGINES, is_aiv_kernel

_FUSED_MATMUL = re.compile(r"MatMul\w*(AllReduce|ReduceScatter|AlltoAll)|(AllGather|AlltoAll)\w*MatMul", re.IGNORECASE)


def repeats_collective(rows: KernelRows, path: Path, notes: NoteLog) -> Flags:
    """In AIV mode, a collective has a second row for the kernel that carries it out."""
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
