"""The tables of allocations, and of what they add up to."""

from functools import partial

import numpy as np
import pyarrow as pa

from viewer.core.analysis import arrow
from viewer.core.analysis.breakdown.memory import (
    alive_at,
    allocated_at,
    allocating_calls,
    allocating_steps,
    lifetimes,
    never_released,
    peak_of,
)
from viewer.core.messages import N_, Message, Term
from viewer.core.model.arrays import (
    NO_TIME,
    NONE,
    max_by,
    sum_by,
)
from viewer.core.model.columns import take_rows
from viewer.core.model.memory import Memory
from viewer.core.tables.columns import (
    BYTE_DIFFERENCE,
    BYTES,
    COUNT,
    DURATION,
    FLAG,
    INSTANT,
    NUMBER,
    TEXT,
    Column,
    text_with,
)
from viewer.core.tables.spec import PartTable, Request, Rows

NEVER_RELEASED = "never released"
_UNKNOWN, _EARLIER = N_("(unknown)"), N_("(from before the capture)")


def _memory(request: Request) -> Memory:
    memory = request.part.tables.get(Memory)
    assert memory is not None
    return memory


def _allocations(request: Request) -> Rows:
    memory = _memory(request)
    rows = memory.allocations
    is_whole = (rows.allocated_ns != NO_TIME) & (rows.released_ns != NO_TIME)
    cells = {
        "name": arrow.text(rows.operator),
        "size_bytes": rows.size_bytes,
        "allocated_ns": arrow.times(rows.allocated_ns),
        "released_ns": arrow.times(rows.released_ns),
        "duration_ns": arrow.times(np.where(is_whole, rows.released_ns - rows.allocated_ns * is_whole, NO_TIME)),
        "alive_at_peak": alive_at(memory, peak_of(memory).time_ns),
        "allocator": np.where(rows.is_own, "framework", "graph engine"),
    }
    return Rows(pa.table(cells))


def _by_operator(request: Request) -> Rows:
    memory, is_at_a_moment = _memory(request), request.grouping != NEVER_RELEASED
    moment_ns = peak_of(memory, request.scope.time_range).time_ns if request.moment_ns is None else request.moment_ns
    rows = take_rows(memory.allocations, alive_at(memory, moment_ns) if is_at_a_moment else never_released(memory))
    name = rows.operator.compact()
    table = pa.table(
        {
            "name": pa.array([operator or _UNKNOWN for operator in name.values], pa.string()),
            "size_bytes": sum_by(name.ids, rows.size_bytes, len(name.values)),
            "count": np.bincount(name.ids, minlength=len(name.values)),
            "largest_bytes": max_by(name.ids, rows.size_bytes, len(name.values)),
        }
    )
    is_largest = rows.size_bytes == max_by(name.ids, rows.size_bytes, len(name.values))[name.ids]
    largest = take_rows(rows, max_by(name.ids[is_largest], np.flatnonzero(is_largest), len(name.values)))
    call, stretch = allocating_calls(request.analyses.host_calls, largest), lifetimes(memory, largest)
    if is_at_a_moment and (rest := allocated_at(memory, moment_ns) - int(rows.size_bytes[rows.is_own].sum())) > 0:
        table = pa.concat_tables([table, pa.Table.from_pylist([{"name": _EARLIER, "size_bytes": rest}], table.schema)])
        call, stretch = np.append(call, NONE), np.vstack([stretch, memory.time_ns[[0, -1]]])
    order = np.argsort(-table["size_bytes"].to_numpy(), kind="stable")
    return Rows(table.take(order), slice=call[order], stretch=stretch[order])


def _by_step(request: Request) -> Rows:
    memory, windows = _memory(request), allocating_steps(request.part)
    peaks = [peak_of(memory, window) for window in windows.values()]
    at_end = [allocated_at(memory, end_ns - 1) for _begin_ns, end_ns in windows.values()]
    cells = {
        "step": list(windows),
        "peak_bytes": [peak.allocated_bytes for peak in peaks],
        "reserved_bytes": [peak.reserved_bytes for peak in peaks],
        "end_bytes": at_end,
        "growth_bytes": [None, *np.diff(at_end).tolist()][: len(at_end)],
    }
    table = pa.table(cells, pa.schema(dict.fromkeys(cells, pa.int64())))
    return Rows(table, stretch=np.array(list(windows.values()), np.int64))


_memory_table = partial(
    PartTable,
    applies=lambda analyses: analyses.part.tables.get(Memory) is not None,
    otherwise=N_("it records no memory; profile with profile_memory=True"),
)
_NAME = Column(
    "name",
    Message("Allocated by"),
    text_with((_UNKNOWN, _EARLIER)),
    Message("The operator that asked for the memory"),
    200,
    is_main=True,
)
_SIZE = Column(
    "size_bytes", Term("Size", "in bytes"), BYTES, Message("As the allocator counted it"), is_main=True, has_bar=True
)
MEMORY = _memory_table(
    name="memory",
    title=N_("Memory"),
    about=N_("One row for each allocation."),
    build=_allocations,
    has_tab=True,
    columns=(
        _NAME,
        _SIZE,
        Column("allocated_ns", Message("Allocated"), INSTANT, Message("Unknown if that was before the capture")),
        Column("released_ns", Message("Released"), INSTANT, Message("Unknown if that was not within the capture")),
        Column("duration_ns", Message("Duration"), DURATION, Message("How long it was alive")),
        Column(
            "alive_at_peak",
            Message("Alive at the peak"),
            FLAG,
            Message("Whether it was alive when the most was allocated"),
        ),
        Column("allocator", Message("Allocator"), TEXT, Message("`framework` or `graph engine`")),
    ),
)
MEMORY_AT_PEAK = _memory_table(
    name="memory-at-peak",
    title=N_("Memory at the Peak"),
    about=N_("One row for each operator whose allocations are alive at the peak, largest first."),
    build=_by_operator,
    columns=(
        _NAME,
        _SIZE,
        Column("count", Message("Count"), COUNT, Message("How many allocations")),
        Column("largest_bytes", Message("Largest"), BYTES, Message("The largest of them")),
    ),
)
MEMORY_BY_STEP = _memory_table(
    name="memory-by-step",
    title=N_("Memory by Step"),
    about=N_("One row for each step, in time order."),
    build=_by_step,
    columns=(
        Column("step", Message("Step"), NUMBER, Message("The step's number"), is_main=True),
        Column(
            "peak_bytes", Message("Peak"), BYTES, Message("The most that was allocated"), is_main=True, has_bar=True
        ),
        Column("reserved_bytes", Message("Reserved"), BYTES, Message("The most that was reserved")),
        Column("end_bytes", Message("At its end"), BYTES, Message("What was still allocated")),
        Column(
            "growth_bytes",
            Message("Growth"),
            BYTE_DIFFERENCE,
            Message("Against the end of the step before"),
            is_main=True,
        ),
    ),
)
