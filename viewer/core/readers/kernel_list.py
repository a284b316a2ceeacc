"""The part of a build that never ran."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from viewer.core.messages import N_
from viewer.core.model.builder import no_slices, timed_tasks
from viewer.core.model.columns import Ragged, Text
from viewer.core.model.extra_tables import ExtraTables
from viewer.core.model.kernel_code import CompiledKernels
from viewer.core.model.notes import NoteKind, NoteLog
from viewer.core.model.part import Part
from viewer.core.model.tasks import KeyStyle, Role


def kernels_as_tasks(
    name: str, compiled: CompiledKernels, titles: Sequence[str], core_types: Sequence[str], path: Path, notes: NoteLog
) -> Part:
    """Each kernel stands as a task with no timing, which is how it is listed, found and entered."""
    what = N_("no run was found with this build, so each kernel is listed as one task with no timing")
    notes.add(NoteKind.MISSING, path, what)
    slices, names, kinds = no_slices(), Text.of(titles), Text.of(core_types)
    zeros, places = np.zeros(len(titles), np.int64), np.arange(len(titles))
    tasks = timed_tasks(slices, KeyStyle.ORDINAL, zeros, places, names, names, kinds, zeros + Role.COMPUTE)
    listed = replace(compiled, of_task=Ragged.of([[place] for place in places.tolist()]))
    return Part(name, (), slices, tasks, tables=ExtraTables(listed if compiled.kernels else None))
