"""A fault inside a kernel, in plain words."""

from collections.abc import Sequence

import numpy as np

from viewer.core.checks.findings import Hazard, KernelFault
from viewer.core.messages import N_, _, ngettext
from viewer.core.pages.evidence import Evidence
from viewer.core.pages.text import join, shortened

_LONGEST_OPCODE = 32
_TITLES = {
    Hazard.READ_AFTER_WRITE: N_("{later} may read before {earlier} has written"),
    Hazard.WRITE_AFTER_READ: N_("{later} may overwrite what {earlier} still reads"),
    Hazard.WRITE_AFTER_WRITE: N_("{earlier} and {later} may overwrite each other"),
}


def fault_title(fault: KernelFault) -> str:
    if fault.hazard is Hazard.WAIT_WITHOUT_SET:
        return _("{pipe} waits for a flag that nothing sets").format(pipe=fault.pipes[1].name)
    earlier, later = (shortened(opcode, _LONGEST_OPCODE) for opcode in fault.opcodes)
    return _(_TITLES[fault.hazard]).format(earlier=earlier, later=later)


def missing_sync(fault: KernelFault) -> str:
    """The flag or barrier to add, a line for each place."""
    first, *others = map(_, fault.steps)
    line = _("needs: {edge}").format(edge=first)
    return "\n".join([line, *(" " * line.index(first) + step for step in others)])


def callers_sentence(count: int) -> str:
    """How many tasks have the fault. Empty if the files hold no tasks."""
    message = ngettext("{count:,} task runs this kernel.", "All {count:,} tasks of this kernel have it.", count)
    return message.format(count=count) if count else ""


def fault_rows(evidence: Evidence, fault: KernelFault, callers: Sequence[int]) -> list[tuple[object, object]]:
    roles = {
        Hazard.READ_AFTER_WRITE: (_("Writes"), _("Reads")),
        Hazard.WRITE_AFTER_READ: (_("Reads"), _("Writes")),
        Hazard.WRITE_AFTER_WRITE: (_("Writes"), _("Writes")),
        Hazard.WAIT_WITHOUT_SET: (_("Waits"),),
    }[fault.hazard]
    rows: list[tuple[object, object]] = []
    for place, (role, pipe) in enumerate(zip(roles, fault.pipes[-len(roles) :], strict=True)):
        operation = _("{opcode} {number} on {pipe}").format(
            opcode=fault.opcodes[place], number=fault.operations[place], pipe=pipe.name
        )
        source = [evidence.source(fault.sources[place])] if fault.sources[place] else []
        rows.append((role, join(operation, *source, separator=", ")))
    return [
        *rows,
        (_("Both touch"), _(fault.shared_bytes) if fault.buffer else None),
        (_("Needs"), _(fault.needs)),
        (_("Tasks"), evidence.first_tasks(np.array(callers, np.int64), fault.name or fault.key)),
        (_("Hash"), None if fault.key == fault.name else fault.key),
    ]
