"""Which place in a part's pass dumps is shown, and which one showing them leads to."""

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
    """The place shown; or else the last dump of the selected task's kernel, or the part's first place."""
    dumps, compiled = part.tables.get(PassDumps), part.tables.get(CompiledKernels)
    if dumps is None or selection.passes:
        return selection.passes
    keys = []
    if selection.task is not None:
        kernels = compiled.of_task[selection.task].tolist() if compiled else []
        keys = [compiled.kernels[kernel].key for kernel in kernels if compiled]
    return next(filter(None, map(dumps.place_of_kernel, keys)), dumps.first)
