"""The table of the operations inside compiled kernels."""

from pathlib import PureWindowsPath

import numpy as np
import pyarrow as pa

from viewer.core.analysis import arrow
from viewer.core.analysis.pipes.schedule import schedule_of
from viewer.core.messages import N_, Message
from viewer.core.model.columns import Text
from viewer.core.model.kernel_code import CompiledKernels, CorePipe, KernelCode
from viewer.core.model.kernel_draft import KernelDraft
from viewer.core.tables.columns import COUNT, NUMBER, TEXT, Column, Unit
from viewer.core.tables.spec import PartTable, Request, Rows

_PIPE_NAMES = tuple(pipe.name for pipe in CorePipe)
_SOURCE = Unit(TEXT.name, lambda source: PureWindowsPath(source).name)


def _rows(request: Request) -> Rows:
    compiled = request.part.tables.get(CompiledKernels)
    assert compiled is not None
    if inside := request.part.inside:
        tasks = np.flatnonzero(request.scope.tasks)
        table = _of_kernel(inside.kernel).append_column("name", arrow.text(request.part.tasks.name))
        return Rows(table.take(tasks), task=tasks)
    kernels = compiled.kernels or (KernelDraft().finished("", ""),)
    return Rows(pa.concat_tables([_of_kernel(kernel) for kernel in kernels]))


def _of_kernel(kernel: KernelCode) -> pa.Table:
    code, schedule = kernel.statements, schedule_of(kernel.statements)
    rows = np.flatnonzero(code.is_operation)
    is_unknown = np.full(len(rows), not schedule.has_cycles or bool(kernel.not_understood))
    return pa.table(
        {
            "kernel": arrow.text(Text.repeat(kernel.key, len(rows))),
            "opcode": arrow.text(code.opcode.take(rows)),
            "pipe": arrow.text(Text(code.to_pipe[rows].astype(np.int32), _PIPE_NAMES)),
            "start_cycle": pa.array(schedule.start[rows], mask=is_unknown),
            "end_cycle": pa.array(schedule.end[rows], mask=is_unknown),
            "source": arrow.text(code.source.take(rows)),
            "operation": code.ident[rows],
            "cycles": pa.array(code.cycles[rows], mask=code.cycles[rows] < 0),
        }
    )


OPERATIONS = PartTable(
    name="operations",
    title=N_("Operations"),
    about=N_("One row for each operation of each compiled kernel, in the order of its code."),
    remark=N_(
        "Flags, barriers and views have no rows. The cycles are the compiler's estimates, and are empty for PyPTO 3 "
        "and for a kernel that is not understood."
    ),
    build=_rows,
    has_tab=True,
    shown="name pipe cycles start_cycle source operation end_cycle",
    applies=lambda analyses: analyses.part.tables.get(CompiledKernels) is not None,
    otherwise=N_("it has no kernel code, which only PyPTO's program.json or PyPTO 3's build folder has"),
    columns=(
        Column("kernel", Message("Kernel"), TEXT, Message("The leaf's hash, or the kernel's name")),
        Column("opcode", Message("Opcode"), TEXT, Message("As the compiler spells it")),
        Column(
            "pipe",
            Message("Pipe"),
            TEXT,
            Message("MTE2, MTE1, M, FIX, V, S or MTE3: the one that it ends on"),
            is_main=True,
        ),
        Column("start_cycle", Message("Start cycle"), COUNT, Message("From the start of the kernel")),
        Column("end_cycle", Message("End cycle"), COUNT, Message("From the start of the kernel")),
        Column("source", Message("Source"), _SOURCE, Message("The file and line that it came from"), is_main=True),
        Column("operation", Message("Number"), NUMBER, Message("Its opmagic or its line, as a finding names it")),
        Column(
            "cycles",
            Message("Cycles"),
            COUNT,
            Message("Its latency, as the compiler estimates it"),
            is_main=True,
            has_bar=True,
        ),
        Column(
            "name",
            Message("Operation"),
            TEXT,
            Message("Inside a task only: its opcode, and the tensor that it copies"),
            is_main=True,
        ),
    ),
)
