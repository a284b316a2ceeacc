"""Which place in a part's pass dumps is shown, and which one showing them leads to."""

from dataclasses import replace

from viewer.core.model.kernel_code import CompiledKernels
from viewer.core.model.part import Part
from viewer.core.model.pass_dumps import PassDumps, PassPlace
from viewer.core.workspace.selection import Selection


def has_only_dumps(part: Part) -> bool:
    return part.tables.get(PassDumps) is not None and not len(part.tasks) and not len(part.slices)


def place_shown(part: Part, selection: Selection) -> PassPlace | None:
    """A part that has nothing else to show always shows its dumps."""
    dumps = part.tables.get(PassDumps)
    if dumps is None:
        return None
    return selection.passes or (dumps.first if has_only_dumps(part) and not selection else None)


def place_wanted(part: Part, selection: Selection) -> PassPlace | None:
    """The place shown; or else that of the selected task, or the part's first."""
    dumps = part.tables.get(PassDumps)
    if dumps is None or selection.passes:
        return selection.passes
    return (None if selection.task is None else place_of_task(part, selection.task)) or dumps.first


def place_of_task(part: Part, task: int) -> PassPlace | None:
    """The last dump of a task's kernel. Inside a kernel a task is an operation, which is then followed."""
    dumps, compiled, inside = part.tables.get(PassDumps), part.tables.get(CompiledKernels), part.inside
    if dumps is None or compiled is None:
        return None
    if inside is None:
        keys = (compiled.kernels[kernel].key for kernel in compiled.of_task[task].tolist())
        return next(filter(None, map(dumps.place_of_kernel, keys)), None)
    place, magic = dumps.place_of_kernel(inside.kernel.key), int(inside.kernel.statements.ident[inside.statement[task]])
    return replace(place, operation=magic) if place and not dumps.is_text else None
