"""The table of each kernel's on-chip buffers, and the columns that it adds to the operators."""

from dataclasses import replace

import numpy as np
import pyarrow as pa

from viewer.core.analysis.analyses import Analyses
from viewer.core.analysis.pipes.buffers import fullest
from viewer.core.messages import N_, Message
from viewer.core.model.arrays import distinct
from viewer.core.model.columns import Ragged
from viewer.core.model.kernel_code import CompiledKernels
from viewer.core.tables.columns import BYTES, COUNT, SHARE, TEXT, Column
from viewer.core.tables.spec import PartTable, Request, Rows

OPERATOR_BUFFER_COLUMNS = (
    Column(
        "fullest_buffer",
        Message("Buffer"),
        TEXT,
        Message("The on-chip buffer that its kernels fill most"),
    ),
    Column("buffer_share", Message("Peak use"), SHARE, Message("That buffer's `share` in the `buffers` table")),
    Column(
        "spilled_bytes", Message("Spilled"), BYTES, Message("The most that one of its kernels spills"), is_main=True
    ),
)


def buffer_cells(analyses: Analyses, names: list[str], groups: Ragged) -> tuple[dict[str, pa.Array], list[Column]]:
    """For each group of tasks, the fullest buffer of their kernels. A group named after one of those has it alone."""
    compiled, uses = analyses.part.tables.get(CompiledKernels), analyses.buffer_uses
    if compiled is None or not any(uses):
        return {}, []
    fullest_uses, spilled = [], []
    for group, name in enumerate(names):
        places = distinct(compiled.of_task.take(groups[group]).values).tolist()
        places = [place for place in places if compiled.kernels[place].name == name] or places
        fullest_uses.append(fullest(use for place in places for use in uses[place]))
        totals = (sum(use.spilled_bytes for use in uses[place]) for place in places if uses[place])
        spilled.append(max((min(total, 1 << 62) for total in totals), default=None))
    cells = {
        "fullest_buffer": pa.array([use and use.buffer for use in fullest_uses], pa.string()),
        "buffer_share": pa.array([use and use.share for use in fullest_uses], pa.float64()),
        "spilled_bytes": pa.array(spilled, pa.int64()),
    }
    is_assumed = any(use and use.assumed_chip for use in fullest_uses)
    return cells, [replace(OPERATOR_BUFFER_COLUMNS[1], title=Message("Peak use (assumed)"))] if is_assumed else []


def _rows(request: Request) -> Rows:
    compiled = request.part.tables.get(CompiledKernels)
    assert compiled is not None
    listed = [(place, use) for place, uses in enumerate(request.analyses.buffer_uses) for use in uses]
    kernels, uses = [compiled.kernels[place] for place, _use in listed], [use for _place, use in listed]
    sizes = ("capacity_bytes", "peak_bytes", "spilled_bytes", "spills", "highest_address")
    cells = {
        "kernel": pa.array([kernel.key for kernel in kernels], pa.string()),
        "buffer": pa.array([use.buffer for use in uses], pa.string()),
        **{key: pa.array([getattr(use, key) for use in uses], pa.int64()) for key in sizes},
        "share": pa.array([use.share for use in uses], pa.float64()),
        "assumed_chip": pa.array([use.assumed_chip or None for use in uses], pa.string()),
        "name": pa.array([kernel.name for kernel in kernels], pa.string()),
    }
    callers = Ragged.grouped(compiled.of_task.values, compiled.of_task.owners, len(compiled.kernels))
    tasks = callers.take(np.array([place for place, _use in listed], np.int64))
    columns, redundant = [], ["assumed_chip"]
    if any(use.assumed_chip for use in uses):
        columns, redundant = [replace(_CAPACITY, title=Message("Capacity (assumed)"))], []
    if any(use.needed_bytes != use.peak_bytes for use in uses):
        columns += [replace(_HIGHEST, is_main=True), replace(_SHARE, title=Message("Reached"))]
    redundant += ["spills", "spilled_bytes"] if all(kernel.has_fixed_slots for kernel in kernels) else []
    return Rows(pa.table(cells), tasks=tasks, columns=columns, redundant=redundant)


_HIGHEST = Column("highest_address", Message("Highest address"), BYTES, Message("Where the last allocation ends"))
_SHARE = Column(
    "share",
    Message("Peak use"),
    SHARE,
    Message(
        "The peak's share of the capacity. For PyPTO 3 and for files without lifetimes, that of the highest address"
    ),
    is_main=True,
)
_CAPACITY = Column(
    "capacity_bytes",
    Message("Capacity"),
    BYTES,
    Message("What a kernel may use. Empty if no report states it and no known chip has the addresses in use"),
    is_main=True,
)
BUFFERS = PartTable(
    name="buffers",
    title=N_("Buffers"),
    about=N_("One row for each compiled kernel and each on-chip buffer that it uses."),
    build=_rows,
    applies=lambda analyses: any(analyses.buffer_uses),
    has_tab=True,
    otherwise=N_("it has no kernels with addresses; program.json has them, or in PyPTO 3 the build folder"),
    columns=(
        Column("kernel", Message("Kernel"), TEXT, Message("The leaf's hash, or the kernel's name")),
        Column("buffer", Message("Buffer"), TEXT, Message("`UB`, `L1`, `L0A`, `L0B` or `L0C`"), is_main=True),
        _CAPACITY,
        Column("peak_bytes", Message("Peak"), BYTES, Message("The most bytes alive at once"), is_main=True),
        Column("spilled_bytes", Message("Spilled"), BYTES, Message("What is copied out to make room"), is_main=True),
        Column("spills", Message("Spills"), COUNT, Message("How many tensors are copied out")),
        _HIGHEST,
        _SHARE,
        Column(
            "assumed_chip",
            Message("Assumed chip"),
            TEXT,
            Message("The chip whose capacity is given. Empty where the compiler's report states the capacity"),
        ),
        Column("name", Message("Name"), TEXT, Message("The kernel's name"), 240),
    ),
    shown="buffer peak_bytes capacity_bytes share spilled_bytes highest_address spills assumed_chip",
)
