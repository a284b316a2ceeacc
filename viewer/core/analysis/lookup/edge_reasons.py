"""Why one task must wait for another."""

from dataclasses import dataclass
from enum import Enum, auto

import numpy as np

from viewer.core.analysis.analyses import Analyses
from viewer.core.analysis.lookup.touches import TensorKey, Touch, cells_text, slot_key, touches_of
from viewer.core.model.arrays import Ints, no_rows
from viewer.core.model.calls import Calls
from viewer.core.model.columns import Ragged
from viewer.core.model.dump import Dump
from viewer.core.model.edge_origins import EdgeOrigins
from viewer.core.model.part import Part

_MOST_BEYOND_A_HUB = 64


class EdgeCause(Enum):
    DATA = auto()
    OVERWRITE = auto()
    """The target writes what the source reads."""
    ALLOCATION = auto()
    STITCH = auto()
    REUSE = auto()
    EXPLICIT = auto()
    HUB = auto()
    UNTOLD_STITCH = auto()
    """It joins two root instances, for data or for memory."""
    UNTOLD = auto()


@dataclass(frozen=True)
class EdgeReason:
    cause: EdgeCause
    tensor: TensorKey | None = None
    where: str = ""
    is_inferred: bool = False
    """No file states it. It follows from what the tasks touch."""


def reasons_for(analyses: Analyses, source: int, target: int) -> list[EdgeReason]:
    """The reasons for an edge. There is always one, if only that the files do not tell."""
    part, calls = analyses.part, analyses.part.calls
    if origins := part.tables.get(EdgeOrigins):
        reasons = _stated_origins(analyses, origins, source, target)
    elif calls is None:
        reasons = []
    elif calls.instance[source] == calls.instance[target]:
        is_of_a_hub = part.tasks.is_hub[source] or part.tasks.is_hub[target]
        reasons = [EdgeReason(EdgeCause.HUB)] if is_of_a_hub else _shared_data(analyses, [source], [target])
    else:
        reasons = _stated_stitches(part, calls, source, target) or _inferred_stitches(analyses, calls, source, target)
    return list(dict.fromkeys(reasons)) or [EdgeReason(EdgeCause.UNTOLD)]


def _stated_origins(analyses: Analyses, origins: EdgeOrigins, source: int, target: int) -> list[EdgeReason]:
    causes = {"explicit": EdgeCause.EXPLICIT, "creator": EdgeCause.ALLOCATION, "tensormap": EdgeCause.DATA}
    arguments = {touch.position: touch for touch in touches_of(analyses, target)}
    reasons = []
    for row in np.flatnonzero((origins.source == source) & (origins.target == target)).tolist():
        if cause := causes.get(origins.origin[row]):
            touch = arguments.get(int(origins.position[row]))
            reasons.append(EdgeReason(cause, touch.tensor, touch.where) if touch else EdgeReason(cause))
    return reasons


def _shared_data(analyses: Analyses, sources: list[int], targets: list[int]) -> list[EdgeReason]:
    earlier = [touch for task in sources for touch in touches_of(analyses, task)]
    later = [touch for task in targets for touch in touches_of(analyses, task)]
    return [
        EdgeReason(EdgeCause.DATA if first.writes else EdgeCause.OVERWRITE, first.tensor, where)
        for first in earlier
        for second in later
        if first.tensor == second.tensor and (first.writes or second.writes)
        if (where := _meeting(first, second)) is not None
    ]


def _meeting(first: Touch, second: Touch) -> str | None:
    """Empty if they may meet, but the files do not tell where."""
    if first.cells is not None and second.cells is not None:
        return cells_text(np.array(sorted(first.cells & second.cells))) or None
    if first.box is None or second.box is None:
        return ""
    shared = first.box & second.box
    return str(shared) if shared else None


def _stated_stitches(part: Part, calls: Calls, source: int, target: int) -> list[EdgeReason]:
    dump, ident = part.tables.get(Dump), part.tasks.ident
    if dump is None or (stitches := dump.stitches) is None:
        return []
    is_own = (stitches.consumer_id == ident[target]) & (stitches.consumer_func == calls.root_index[target])
    is_own &= stitches.producer_func == calls.root_index[source]  # its producer's id can be wrong
    is_own &= stitches.producer_op == calls.op_index(ident[source])
    reasons = []
    for row in np.flatnonzero(is_own).tolist():
        slot = int(stitches.slot[row])
        tensor = slot_key(dump, slot) if slot >= 0 else None
        if stitches.kind[row] == "reuse":
            reasons.append(EdgeReason(EdgeCause.REUSE, tensor))
        else:
            shared = np.intersect1d(_cells(dump, source, slot), _cells(dump, target, slot))
            reasons.append(EdgeReason(EdgeCause.STITCH, tensor, cells_text(shared)))
    return reasons


def _cells(dump: Dump, task: int, slot: int) -> Ints:
    accesses = dump.accesses
    return accesses.cells.take((accesses.task == task) & (accesses.slot == slot)).values if accesses else no_rows()


def _inferred_stitches(analyses: Analyses, calls: Calls, source: int, target: int) -> list[EdgeReason]:
    part, edges = analyses.part, analyses.part.edges
    assert edges

    def own_neighbours(adjacency: Ragged, task: int) -> list[int]:
        return [other for other in adjacency[task].tolist() if calls.instance[other] == calls.instance[task]]

    sources = own_neighbours(edges.predecessors, source) if part.tasks.is_hub[source] else [source]
    targets = own_neighbours(edges.successors, target) if part.tasks.is_hub[target] else [target]
    if shared := _shared_data(analyses, sources[:_MOST_BEYOND_A_HUB], targets[:_MOST_BEYOND_A_HUB]):
        return [EdgeReason(EdgeCause.STITCH, overlap.tensor, overlap.where, is_inferred=True) for overlap in shared]
    calls_made = [part.program and part.program.call(task) for task in sources + targets]
    is_all_known = sources and targets and all(call and call.regions for call in calls_made)
    is_end_to_start = not own_neighbours(edges.successors, source) and not own_neighbours(edges.predecessors, target)
    if is_all_known and is_end_to_start:
        return [EdgeReason(EdgeCause.REUSE, is_inferred=True)]
    return [EdgeReason(EdgeCause.UNTOLD_STITCH)]
