"""The kernel table (`op_summary`, `kernel_details`) and the list of all device tasks (`task_time`)."""

from __future__ import annotations

from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from viewer.core.errors import InputError
from viewer.core.messages import N_, Message
from viewer.core.model.arrays import NO_TIME, Flags, Ints, number_rows
from viewer.core.model.columns import Text
from viewer.core.model.kernels import Kernels
from viewer.core.model.notes import NoteKind, NoteLog
from viewer.core.names import spelling
from viewer.core.readers.msprof.chips import chip_from_counters
from viewer.core.readers.msprof.rows import KernelRows, known_ids
from viewer.core.readers.msprof.task_types import COLLECTIVE_ENGINES, has_operator, is_kernel, listed_kernels
from viewer.core.readers.pipes import PIPES, Pipe, components_from_pipes
from viewer.core.readers.rounding import collide, is_too_coarse, rounding_unit_ns
from viewer.core.readers.tables import read_table
from viewer.core.readers.tables.schema import Schema
from viewer.core.readers.timestamps import MICROSECONDS, NANOSECONDS

if TYPE_CHECKING:
    from viewer.core.readers.tables.table import Table

PIPE_COUNTERS = N_("pipe counters")
_NANOSECOND_START = "Task Start Time"
_TOTALS = {"aic": "aicore_time(us)", "aiv": "aiv_time(us)", "": "aicore_time(us)"}
_RATIOS = {
    (side, pipe): (f"{side}_{pipe}_ratio",) if side else (f"{pipe}_ratio", f"{pipe}_exe_ratio")
    for side in _TOTALS
    for pipe in PIPES
}
KERNEL_TABLE = Schema(
    N_("a kernel table"),
    {
        "name": ("Op Name", "Name"),
        "start": ("Task Start Time(us)", "Start Time(us)", _NANOSECOND_START),
        "duration": ("Task Duration(us)", "Duration(us)"),
        "wait": ("Task Wait Time(us)", "Wait Time(us)"),
        "type": ("OP Type", "Type"),
        "engine": ("Task Type", "Accelerator Core"),
        "device": ("Device_id",),
        "stream": ("Stream ID",),
        "task": ("Task ID",),
        "batch": ("Batch ID",),
        "subtask": ("Context ID",),
        "model": ("Model ID",),
        "step": ("Step Id", "Infer ID"),
        "blocks": ("Block Dim", "Block Num"),
        **{
            f"{side} {what}": (f"{side} {what}",)
            for side in ("Input", "Output")
            for what in ("Shapes", "Data Types", "Formats")
        },
        "cycles": ("aic_total_cycles",),
        "occupancy": ("cube_utilization(%)",),
        **{total: (total,) for total in _TOTALS.values()},
        **{headers[0]: headers for headers in _RATIOS.values()},
    },
    required=("name", "start", "duration"),
    texts=("name", "Input Shapes", "Output Shapes"),
)
TASK_TIME = Schema(
    N_("a task time table"),
    {
        "name": ("kernel_name",),
        "start": ("task_start(us)",),
        "duration": ("task_time(us)",),
        "type": ("kernel_type",),
        "device": ("Device_id",),
        "stream": ("stream_id",),
        "task": ("task_id",),
    },
    required=("name", "start", "duration", "type"),
)


def read_kernel_table(path: Path, notes: NoteLog, within: range | None = None) -> KernelRows:
    table = read_table(path, KERNEL_TABLE, notes, within)
    start_ns, end_ns = _keep_timed_rows(table)

    def tensors(field: str) -> Text:
        return table.text(field).map(lambda cell: cell.strip('"'))  # shapes are quoted twice

    kernels = Kernels(
        device=table.integers("device"),
        stream=table.integers("stream"),
        task_id=table.integers("task"),
        batch_id=table.integers("batch"),
        subtask=known_ids(table.integers("subtask")),
        model=known_ids(table.integers("model")),
        step=known_ids(table.integers("step")),
        block_count=table.integers("blocks"),
        wait_ns=table.times_ns("wait"),
        input_shapes=tensors("Input Shapes"),
        input_dtypes=tensors("Input Data Types"),
        input_formats=tensors("Input Formats"),
        output_shapes=tensors("Output Shapes"),
        output_dtypes=tensors("Output Data Types"),
        output_formats=tensors("Output Formats"),
    )
    totals_s = {total: table.floats(total) / 1e6 for total in set(_TOTALS.values())}
    pipes = [
        Pipe(side, pipe, table.floats(headers[0]), totals_s[_TOTALS[side]])
        for (side, pipe), headers in _RATIOS.items()
        if headers[0] in table
    ]
    components = components_from_pipes(pipes, (end_ns - start_ns) / 1e9, PIPE_COUNTERS)
    occupied_s = table.floats("occupancy") / 100 * (end_ns - start_ns) / 1e9
    chip = chip_from_counters(table.floats("cycles"), totals_s[_TOTALS["aic"]] * kernels.block_count, occupied_s)
    name, op_type, engine = map(table.text, ("name", "type", "engine"))
    return KernelRows(name, op_type, engine, start_ns, end_ns, kernels, components, chip)


def read_task_time(path: Path, notes: NoteLog) -> tuple[KernelRows, Flags]:
    """Every device task, and which of them are kernels."""
    table = read_table(path, TASK_TIME, notes)
    start_ns, end_ns = _keep_timed_rows(table)
    device, stream, task_id = map(table.integers, ("device", "stream", "task"))
    kernels = replace(Kernels.unknown(len(table)), device=device, stream=stream, task_id=task_id)
    task_type = table.text("type")
    rows = KernelRows.without_counters(table.text("name"), task_type, start_ns, end_ns, kernels)
    return rows, is_kernel(task_type, rows.name)


def listed_in_task_time(rows: KernelRows, kernels: Flags, path: Path, notes: NoteLog) -> Flags:
    """Which of one device's kernels the kernel table would list."""
    if (rows.engine.equals(*COLLECTIVE_ENGINES) & ~kernels).any():
        what = N_(
            "it lists the steps of collectives but not the collectives; the kernel table or the timeline has those"
        )
        notes.add(NoteKind.MISSING, path, what)
    is_named, on_cpu = kernels & has_operator(rows.name), kernels & rows.engine.equals("AI_CPU")
    if is_named.any() and not (is_named & on_cpu).any():  # some versions name no AI CPU kernel here
        is_named |= on_cpu
        first, *second = np.flatnonzero(kernels)[np.argsort(rows.start_ns[kernels], kind="stable")[:2]].tolist()
        if on_cpu[first] and (rows.end_ns[first] <= rows.start_ns[second]).all():
            is_named[first] = False
            what = N_(
                "a nameless AI CPU task before every kernel was taken for the runtime's own; the timeline would tell"
            )
            notes.add(NoteKind.ASSUMED, path, what)
    return listed_kernels(kernels, is_named, path, notes)


def _keep_timed_rows(table: Table) -> tuple[Ints, Ints]:
    in_ns = spelling(table.header.names[table.header.places["start"]]) == spelling(_NANOSECOND_START)
    start_ns = table.times_ns("start", NANOSECONDS if in_ns else MICROSECONDS, notes_rounding=False)
    duration_ns = table.times_ns("duration")
    timed = (start_ns != NO_TIME) & (duration_ns != NO_TIME)
    if not len(table):
        raise InputError(table.path, N_("it has a header but no rows"))
    if not timed.any():
        cause = Message("no row has a start and a duration that are numbers, from line {line} on", line=table.lines[0])
        raise InputError(table.path, cause)
    table.note(~timed, N_("a row whose start or duration is not a finite number was skipped"))
    table.note(
        timed & (duration_ns < 0), N_("a row has a negative duration; it is counted with none"), NoteKind.REPAIRED
    )
    table.select(timed)
    start_ns, duration_ns = start_ns[timed], duration_ns[timed].clip(min=0)
    if _are_starts_lost(table, start_ns, duration_ns):
        start_ns = np.full(len(table), NO_TIME)
    return start_ns, start_ns + duration_ns


def _are_starts_lost(table: Table, start_ns: Ints, duration_ns: Ints) -> bool:
    """Whether a spreadsheet has rounded them too coarsely for these kernels. Any rounding gets a note."""
    has_exponent = table.has_exponent("start")
    rounded = has_exponent if has_exponent.any() else ~has_exponent
    unit_ns = rounding_unit_ns(start_ns[rounded])
    if not unit_ns:
        return False
    if not has_exponent.any():  # it may have written them out in full, ending in zeros
        stream = table.integers("stream")
        queue = number_rows(table.integers("device"), stream, table.text("engine").ids)[0]
        if not collide(start_ns, duration_ns, queue, stream >= 0, unit_ns):
            return False
    example = {
        "field": table.header.names[table.header.places["start"]],
        "value": table.text("start")[int(rounded.argmax())],
    }
    if is_lost := is_too_coarse(unit_ns, duration_ns):
        what = N_(
            "{field} was rounded to {value}, probably by a spreadsheet, so the starts in this file are not used; "
            "open the original file"
        )
    else:
        what = N_("{field} was rounded to {value}, probably by a spreadsheet, which is little beside these kernels")
    table.note(rounded, Message(what, **example), NoteKind.MISSING if is_lost else NoteKind.ASSUMED)
    return is_lost
