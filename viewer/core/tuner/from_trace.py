"""A trace's matmuls as tuner cases: the list of problems that a model needs tuned."""

from pathlib import Path

import numpy as np

from viewer.core.analysis.efficiency.workloads import Workloads
from viewer.core.analysis.kernels.matmuls import Matmul, matmul_tasks
from viewer.core.messages import N_, Message
from viewer.core.model.arrays import Ints
from viewer.core.model.columns import Text
from viewer.core.model.notes import NoteKind, NoteLog
from viewer.core.model.part import Part
from viewer.core.model.sweep import DURATION, Sweep, tile_cells
from viewer.core.model.tiling import kind_of

_TUNER_DTYPES = ("u8", "int8", "int32", "fp16", "bf16", "fp32")
_NO_MATMUL = Matmul(("", "", ""))


def sweep_of_part(part: Part, workloads: Workloads, *, every_task: bool = False) -> Sweep:
    """One case per matmul, in start order. Its notes are about the part."""
    tasks, notes, place = part.tasks, NoteLog(), Path(part.name)
    every_task |= _is_tiled_run(part)
    rows = np.flatnonzero(tasks.is_work) if every_task else matmul_tasks(part)
    rows = rows[np.argsort(tasks.start_ns[rows], kind="stable")]
    of_workload = [*(workload.matmul or _NO_MATMUL for workload in workloads.distinct), _NO_MATMUL]
    matmuls = [of_workload[number] for number in workloads.of_task[rows].tolist()]

    unsized = sum(not matmul.m for matmul in matmuls if matmul is not _NO_MATMUL)
    notes.add(NoteKind.MISSING, place, N_("a matmul's shapes are missing or irregular, so m, n and k are 0"), unsized)
    for dtype in sorted({dtype for matmul in set(matmuls) for dtype in matmul.dtypes} - {"", *_TUNER_DTYPES}):
        what: str = Message("the tuner has no name for the type {type}, which was left empty", type=dtype)
        notes.add(NoteKind.MISSING, place, what)
    if part.capture.is_simulated:
        notes.add(NoteKind.ASSUMED, place, N_("its durations are simulated, not measured"))
    if not len(rows):
        what = N_("it has no timed task") if every_task else N_("it has no matmul; --all writes every timed task")
        notes.add(NoteKind.MISSING, place, what)

    description = tasks.name.take(rows)
    cells = {
        "case_id": Text.of(map(str, range(1, len(rows) + 1))),
        DURATION: Text.of(f"{ns // 1000}.{ns % 1000:03d}" for ns in tasks.busy_ns[rows].tolist()),
        "device_id": Text.of(map(str, _devices(part, rows).tolist())),
        "operation": tasks.op_type.take(rows) if every_task else Text.repeat("Gemm", len(rows)),
        "description": description,
        **{side: Text.of(str(getattr(matmul, side)) for matmul in matmuls) for side in "mnk"},
        **{name: Text.of(operand_cell(matmul, index) for matmul in matmuls) for index, name in enumerate("ABC")},
        **tile_cells(description.map(lambda name: name if kind_of(name) else "")),  # other names hold no tiles
    }
    if any(matmul.batch_count for matmul in matmuls):
        cells["batch_count"] = Text.of(str(matmul.batch_count or "") for matmul in matmuls)
    return Sweep(cells, Text.repeat(part.name, len(rows)), Text.repeat("mstuner", len(rows)), notes=notes.notes)


def _is_tiled_run(part: Part) -> bool:
    """PyPTO's tasks are fused pieces of operators, each on one core, so none is a matmul by itself."""
    return part.kernels is None and (part.calls is not None or any(lane.core_type for lane in part.lanes))


def _devices(part: Part, rows: Ints) -> Ints:
    fallback = np.full(len(rows), part.capture.device or 0)
    if part.kernels is None:
        return fallback
    return np.where(part.kernels.device[rows] >= 0, part.kernels.device[rows], fallback)


def operand_cell(matmul: Matmul, index: int) -> str:
    """A, B or C as the tuner spells it."""
    of_output = "zN" if matmul.is_output_fractal else "row" if matmul.m else ""
    dtype, layout = matmul.dtypes[index], (*matmul.layouts, of_output)[index]
    return f"{dtype if dtype in _TUNER_DTYPES else ''}:{layout}"
