"""The tables of what `msprof op` counts: a kernel's memory paths, its place on the roofline, and its source lines."""

import numpy as np
import pyarrow as pa

from viewer.core.analysis import arrow
from viewer.core.analysis.breakdown.memory_paths import with_kernel_totals
from viewer.core.analysis.efficiency.counted import has_counted_points
from viewer.core.messages import N_, Message, Term
from viewer.core.model.arrays import NONE, Floats
from viewer.core.model.columns import take_rows
from viewer.core.model.kernel_insides import CodeCounts, MemoryPaths
from viewer.core.model.part import Part
from viewer.core.tables.columns import BYTES, COUNT, FLAG, NUMBER, RATE, SHARE, TASK_KEY, TEXT, Column
from viewer.core.tables.rates import notes_on_the_device
from viewer.core.tables.spec import PartTable, Request, Rows

BY_INSTRUCTION = "instruction"
_KERNEL_COLUMNS = (
    Column("key", Message("Key"), TASK_KEY, Message("Of the kernel's task")),
    Column("kernel", Message("Kernel"), TEXT, Message("As on the timeline")),
)


def memory_path_rows(part: Part, task: int | None = None) -> Rows:
    """Of one kernel, or of all."""
    paths = part.tables.get(MemoryPaths)
    assert paths is not None
    paths = with_kernel_totals(paths if task is None else take_rows(paths, paths.task == task), part.tasks.busy_ns)
    cells = {
        "key": arrow.keys(part.tasks, paths.task),
        "kernel": arrow.text(part.tasks.name.take(paths.task)),
        "block": arrow.ids(paths.block),
        "core": arrow.text(paths.core),
        "source": arrow.text(paths.source),
        "target": arrow.text(paths.target),
        "size_bytes": _whole(paths.size_bytes),
        "gib_per_s": arrow.floats(paths.gib_per_s),
        "share_of_peak": arrow.floats(paths.share_of_peak),
        "is_estimate": paths.is_estimate,
    }
    return Rows(pa.table(cells), task=paths.task)


def _roofline_rows(request: Request) -> Rows:
    tasks, points = request.part.tasks, request.efficiency.counted
    points = take_rows(points, request.scope.work[points.task])
    cells = {
        "key": arrow.keys(tasks, points.task),
        "kernel": arrow.text(tasks.name.take(points.task)),
        "roofs": arrow.text(points.roofs),
        "is_derived": points.is_derived,
        "intensity": points.intensity,
        "tflops": points.tflops,
        "gb_per_s": points.gb_per_s,
        "peak_tflops": arrow.floats(points.peak_tflops),
        "peak_gb_per_s": arrow.floats(points.peak_gb_per_s),
        "share_of_roof": arrow.floats(points.share_of_roof),
    }
    return Rows(
        pa.table(cells), task=points.task, notes=notes_on_the_device(request) if points.is_derived.any() else ()
    )


def _code_rows(request: Request) -> Rows:
    code, tasks = request.part.tables.get(CodeCounts), request.part.tasks
    assert code is not None
    is_instruction = code.address.where(bool)
    by_instruction = request.grouping == BY_INSTRUCTION or bool(is_instruction.all())
    rows = np.flatnonzero((is_instruction == by_instruction) & ((code.task == NONE) | request.scope.work[code.task]))
    code = take_rows(code, rows[np.lexsort((-np.nan_to_num(code.executed[rows]), -np.nan_to_num(code.cycles[rows])))])
    cells = {
        "kernel": arrow.text(tasks.name.gather(code.task)),
        "source": arrow.text(code.source),
        "text": arrow.text(code.text),
        "address": arrow.text(code.address),
        "pipe": arrow.text(code.pipe),
        "cycles": _whole(code.cycles),
        "executed": _whole(code.executed),
    }
    empty = [key for key, column in cells.items() if column.null_count == len(column)]
    return Rows(pa.table(cells), redundant=empty)


def _whole(values: Floats) -> pa.Array:
    is_known = values < 2**63
    return pa.array(np.where(is_known, values, 0).astype(np.int64), mask=~is_known)


MEMORY_PATHS = PartTable(
    name="memory-paths",
    title=N_("Memory paths"),
    about=N_("One row for each memory path of an `msprof op` kernel: first of the whole kernel, then of each block."),
    build=lambda request: memory_path_rows(request.part),
    applies=lambda analyses: analyses.part.tables.get(MemoryPaths) is not None,
    otherwise=N_("it records no memory paths, which only `msprof op` on a board does"),
    has_tab=True,
    columns=(
        *_KERNEL_COLUMNS,
        Column("block", Message("Block"), NUMBER, Message("Empty for the whole kernel")),
        Column("core", Message("Core"), TEXT, Message("Empty for a path that the cores share")),
        Column("source", Term("From", "a memory path"), TEXT, Message("The memory or unit that the data leaves")),
        Column("target", Term("To", "a memory path"), TEXT, Message("The memory or unit that the data reaches")),
        Column("size_bytes", Message("Moved"), BYTES, Message("As recorded, or else the bandwidth times the time")),
        Column(
            "gib_per_s",
            Message("GiB/s"),
            RATE,
            Message("A block's as recorded; a kernel's is all blocks' bytes over its duration"),
            has_bar=True,
        ),
        Column(
            "share_of_peak",
            Message("Of the peak"),
            SHARE,
            Message("Of one core's peak, as the profiler has it; a kernel's is the mean of its cores"),
        ),
        Column("is_estimate", Message("Estimated"), FLAG, Message("The profiler only estimates this path")),
    ),
    shown="block core source target gib_per_s share_of_peak size_bytes is_estimate",
)
ROOFLINE = PartTable(
    name="roofline",
    title=N_("Roofline"),
    about=N_("One row for each `msprof op` kernel and pair of roofs."),
    build=_roofline_rows,
    applies=lambda analyses: has_counted_points(analyses.part.tables),
    otherwise=N_("it counts no kernel's operations and bytes, which only `msprof op` on a board does"),
    columns=(
        *_KERNEL_COLUMNS,
        Column("roofs", Message("Roofs"), TEXT, Message("The profiler's name for them, or the core and the data type")),
        Column("is_derived", Message("Derived"), FLAG, Message("From counters, as the profile has no roofline")),
        Column("intensity", Message("FLOP/byte"), RATE, Message("Operations for each byte moved")),
        Column("tflops", Message("TFLOP/s"), RATE, Message("Over the kernel's duration")),
        Column("gb_per_s", Message("GB/s"), RATE, Message("Over the kernel's duration")),
        Column("peak_tflops", Message("Compute roof"), RATE, Message("In TFLOP/s")),
        Column("peak_gb_per_s", Message("Memory roof"), RATE, Message("In GB/s")),
        Column("share_of_roof", Message("Of the roof"), SHARE, Message("Of the lower roof at this intensity")),
    ),
)
SOURCE_LINES = PartTable(
    name="source-lines",
    title=N_("Source lines"),
    about=N_("One row for each source line that `msprof op` counted, most cycles first."),
    build=_code_rows,
    applies=lambda analyses: analyses.part.tables.get(CodeCounts) is not None,
    otherwise=N_("it counts no source lines, which `msprof op` does for a kernel that was built with -g"),
    groupings={"": N_("By source line"), BY_INSTRUCTION: N_("By instruction")},
    has_tab=True,
    columns=(
        Column("kernel", Message("Kernel"), TEXT, Message("Empty in the simulator, where a part is one kernel")),
        Column("source", Message("Source"), TEXT, Message("Its file and line"), 300, is_main=True),
        Column("text", Message("Code"), TEXT, Message("The line or the instruction"), 360, is_main=True),
        Column("address", Message("Address"), TEXT, Message("As the profile records it")),
        Column("pipe", Message("Pipe"), TEXT, Message("The pipe that runs it")),
        Column(
            "cycles",
            Message("Cycles"),
            COUNT,
            Message("Over all cores. Only the simulator counts them"),
            is_main=True,
            has_bar=True,
        ),
        Column("executed", Message("Executed"), COUNT, Message("Instructions, over all cores"), is_main=True),
    ),
    shown="source text cycles executed pipe address kernel",
)
