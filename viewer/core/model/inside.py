"""What a part adds when it is the inside of one kernel: its lanes are pipes, and its tasks are operations."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from viewer.core.messages import Message, Term
from viewer.core.model.arrays import Ints
from viewer.core.model.kernel_code import CorePipe, KernelCode
from viewer.core.model.tasks import Edges

PIPE_TITLES = {
    CorePipe.MTE2: Message("Load (MTE2)"),
    CorePipe.MTE1: Message("To L0 (MTE1)"),
    CorePipe.M: Message("Cube (M)"),
    CorePipe.FIX: Message("From L0C (FIX)"),
    CorePipe.V: Message("Vector (V)"),
    CorePipe.S: Message("Scalar (S)"),
    CorePipe.MTE3: Message("Store (MTE3)"),
}
PIPES = Term("Pipes", "of a core, as lanes")


@dataclass(frozen=True, eq=False)
class KernelInside:
    """Such a part counts cycles, or else operations, where any other counts nanoseconds."""

    kernel: KernelCode
    statement: Ints
    """Each task's row in the kernel's statements, rising."""
    start: Ints
    end: Ints
    """Both are by statement, on the part's axis."""
    is_scheduled: bool
    """Its axis counts the compiler's cycles. Otherwise its operations stand one after another, as in the code."""
    through: Ints
    """For each of the part's edges, the row of the wait or the barrier that makes it. NONE for a pipe's own order."""
    data_flow: Edges
    """From each operation to those that read what it wrote. It orders nothing."""

    @property
    def length(self) -> int:
        return int(self.end.max(initial=0))

    @cached_property
    def pipe(self) -> Ints:
        """Each task's `CorePipe`."""
        return self.kernel.statements.to_pipe[self.statement]

    def tasks_at(self, statements: Ints) -> Ints:
        """The tasks that these rows of operations are."""
        return np.searchsorted(self.statement, statements)
