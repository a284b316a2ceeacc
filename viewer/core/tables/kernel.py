"""The tables of what `msprof op` records inside a kernel: its blocks, and its instructions."""

import numpy as np
import pyarrow as pa

from viewer.core.analysis import arrow
from viewer.core.analysis.analyses import Analyses
from viewer.core.analysis.breakdown.blocks import Balance, balance_of, main_kernel
from viewer.core.messages import N_, Message
from viewer.core.model.arrays import (
    Ints,
    sum_by,
)
from viewer.core.model.columns import Ragged
from viewer.core.model.kernel_insides import Blocks, Instructions
from viewer.core.model.part import Part
from viewer.core.tables.columns import (
    COUNT,
    DURATION,
    NUMBER,
    RATE,
    TASK_KEY,
    TEXT,
    Column,
)
from viewer.core.tables.rates import pipe_cells, pipe_column
from viewer.core.tables.spec import PartTable, Request, Rows

BY_LINE = "line"
_FIRST_COUNTERS = {
    "total_hit_rate(%)": Message("L2 hit %"),
    "main_mem_read_bw(gb/s)": Message("Read GB/s"),
    "main_mem_write_bw(gb/s)": Message("Write GB/s"),
}


def blocks_of_kernel(analyses: Analyses, task: int | None) -> tuple[Balance | None, Rows]:
    """By default of the main kernel. The slowest block comes first."""
    blocks = analyses.part.tables.get(Blocks)
    assert blocks is not None
    task = main_kernel(analyses.part, blocks) if task is None else task
    rows, balance = np.flatnonzero(blocks.task == task), balance_of(blocks, task)
    return balance, _blocks(analyses.part, rows[np.argsort(-blocks.time_ns[rows], kind="stable")])


def _blocks(part: Part, rows: Ints | slice) -> Rows:
    tasks, blocks = part.tasks, part.tables.get(Blocks)
    assert blocks is not None
    rows, counters = np.arange(len(blocks.task))[rows], blocks.counters
    cells = {
        "key": arrow.keys(tasks, blocks.task[rows]),
        "kernel": arrow.text(tasks.name.take(blocks.task[rows])),
        "block": blocks.number[rows],
        "core": arrow.text(blocks.core.take(rows)),
        "time_ns": blocks.time_ns[rows],
        **pipe_cells(blocks.pipes.take(rows), digits=6),
        **{name: arrow.floats(counters[name][rows]) for name in counters.names},
    }
    columns = [
        *(Column(name, title, RATE, name) for name, title in _FIRST_COUNTERS.items()),
        *map(pipe_column, blocks.pipes.names),
        *(
            Column(name, name, RATE, Message("As the profile records it"))
            for name in counters.names
            if name not in _FIRST_COUNTERS
        ),
    ]
    return Rows(pa.table(cells), task=blocks.task[rows], columns=columns)


def _instructions(request: Request) -> Rows:
    tasks, chain, scope, by_line = (
        request.part.tasks,
        request.analyses.chain,
        request.scope,
        request.grouping == BY_LINE,
    )
    instructions = request.part.tables.get(Instructions)
    assert instructions is not None
    keys = {"source": instructions.source}
    if not by_line:
        keys = {"name": tasks.name, "pipe": tasks.kind, "address": instructions.address, **keys}
    rows = np.flatnonzero(scope.work & (instructions.source.where(bool) | (not by_line)))
    spot, firsts = arrow.number_by_first_use(*(key.ids[rows] for key in keys.values()))
    on_chain_ns = sum_by(chain.tasks, chain.run_ns, len(tasks)) if chain else np.zeros(len(tasks), np.int64)
    counts, total_ns = np.bincount(spot, minlength=len(firsts)), sum_by(spot, scope.time_ns[rows], len(firsts))
    cells = {
        **{name: arrow.text(key.take(rows[firsts])) for name, key in keys.items()},
        "count": counts,
        "total_ns": total_ns,
        "mean_ns": total_ns / counts,
        "on_chain_ns": sum_by(spot, on_chain_ns[rows], len(firsts)),
    }
    order = np.argsort(-total_ns, kind="stable")
    return Rows(pa.table(cells).take(order), tasks=Ragged.grouped(spot, rows, len(firsts)).take(order))


BLOCKS = PartTable(
    name="blocks",
    title=N_("Blocks"),
    about=N_("One row for each core of each `msprof op` block."),
    remark=N_("Each pipe's ratio of that time, and each of the files' other figures, has a column too."),
    build=lambda request: _blocks(request.part, slice(None)),
    applies=lambda analyses: analyses.part.tables.get(Blocks) is not None,
    otherwise=N_("it records no blocks, which only `msprof op` on a board does"),
    has_tab=True,
    columns=(
        Column("key", Message("Key"), TASK_KEY, Message("Of the kernel's task")),
        Column("kernel", Message("Kernel"), TEXT, Message("As on the timeline")),
        Column("block", Message("Block"), NUMBER, Message("As the profile records it"), is_main=True),
        Column("core", Message("Core"), TEXT, Message("As the profile records it"), is_main=True),
        Column("time_ns", Message("Time"), DURATION, Message("How long this core ran"), is_main=True, has_bar=True),
    ),
    shown="core block time_ns",
)
INSTRUCTIONS = PartTable(
    name="instructions",
    title=N_("Hot spots"),
    about=N_("One row for each instruction address of a simulated kernel, largest total first."),
    build=_instructions,
    applies=lambda analyses: analyses.part.tables.get(Instructions) is not None,
    otherwise=N_("it records no instructions, which only `msprof op simulator` does"),
    groupings={"": N_("By instruction"), BY_LINE: N_("By source line")},
    has_tab=True,
    columns=(
        Column("name", Message("Instruction"), TEXT, Message("As on the timeline"), 220, is_main=True),
        Column("pipe", Message("Pipe"), TEXT, Message("The pipe that runs it")),
        Column("address", Message("Address"), TEXT, Message("As the profile records it")),
        Column(
            "source",
            Message("Source"),
            TEXT,
            Message("Its file and line, if the kernel was built with -g"),
            360,
            is_main=True,
        ),
        Column("count", Message("Count"), COUNT, Message("How often it ran")),
        Column(
            "total_ns",
            Message("Total"),
            DURATION,
            Message("Over all cores. Instructions overlap, so this may exceed the span"),
            is_main=True,
            has_bar=True,
        ),
        Column("mean_ns", Message("Mean"), DURATION, Message("Of one execution")),
        Column("on_chain_ns", Message("On the path"), DURATION, Message("Its time on the critical path")),
    ),
    shown="name source total_ns pipe count on_chain_ns mean_ns address",
)
