"""TensorCast's simulated traces. Each performance model is a rival estimate, and so a part of its own."""

import re
from dataclasses import replace

import numpy as np

from viewer.core.messages import N_
from viewer.core.model.builder import in_start_order, tasks_from_slices
from viewer.core.model.columns import Text
from viewer.core.model.components import Components
from viewer.core.model.kernels import Kernels
from viewer.core.model.notes import NoteLog
from viewer.core.model.part import Part
from viewer.core.model.tasks import Role
from viewer.core.readers.chrome.timeline import ChromeTimeline
from viewer.core.readers.plan import Contents
from viewer.core.readers.plausibility import note_overruns

_TENSOR = re.compile(r"size=\(([\d, ]*)\)(?:,\s*dtype=torch\.(\w+))?")
_COLLECTIVE = re.compile(r"tensor_cast\.(all_reduce|all_gather|all_to_all|reduce_scatter|pipeline_send_recv)\b")
_UNKNOWN_BOUNDS = N_("TensorCast gives no statistics for views, nor for ops that it looked up in its database.")
_STAGE_PREFIX = re.compile(r"^pp_\w+:")


def interpret(timeline: ChromeTimeline, notes: NoteLog) -> Contents | None:
    if "simulation_shapes" not in timeline.picked:
        return None
    models = {t.pid: t.process_name.split(" (PID")[0] or f"model{t.pid}" for t in timeline.threads}
    if len(set(models.values())) < len(models):
        models = {pid: f"{name}{pid}" for pid, name in models.items()}
    return Contents("tensorcast", [_part(name, timeline.only({pid}), notes) for pid, name in models.items()])


def _part(name: str, timeline: ChromeTimeline, notes: NoteLog) -> Part:
    rows = in_start_order(timeline.slices, np.flatnonzero(timeline.slices.is_span))
    op_type = timeline.slices.name.take(rows).map(lambda name: _STAGE_PREFIX.sub("", name))
    is_collective = op_type.where(_COLLECTIVE.match)
    kind = Text(is_collective.astype(np.int32), ("op", "collective"))
    role = np.where(is_collective, Role.COMMUNICATION, Role.COMPUTE)
    slices, tasks = tasks_from_slices(timeline.slices, rows, kind, op_type=op_type, role=role)

    inputs, outputs = timeline.picked_text("Inputs", rows), timeline.picked_text("Output", rows)
    streams = np.array([int(t.tid) if re.fullmatch(r"\d{1,9}", t.tid) else -1 for t in timeline.threads], np.int64)
    kernels = replace(
        Kernels.unknown(len(rows)),
        stream=streams[slices.lane[rows]],
        input_shapes=inputs.map(_shapes),
        input_dtypes=inputs.map(_dtypes),
        output_shapes=outputs.map(_shapes),
        output_dtypes=outputs.map(_dtypes),
    )
    times = timeline.picked_times(rows)
    if times is None:
        components = Components.unknown(len(rows))
    else:
        components = Components.of(times, N_("estimated by TensorCast"), estimated=True)
    part = timeline.part(name, slices, tasks, notes, _UNKNOWN_BOUNDS)
    part = replace(part, kernels=kernels, components=components, capture=replace(part.capture, is_simulated=True))
    note_overruns(part, timeline.path, notes)
    return part


def _shapes(python_text: str) -> str:
    return ";".join(size.replace(" ", "").rstrip(",") for size, _ in _TENSOR.findall(python_text))


def _dtypes(python_text: str) -> str:
    return ";".join(dtype or "float32" for _, dtype in _TENSOR.findall(python_text))
