"""Which tensors each task reads and writes, from whichever file tells: the program, the dump, or `deps.json`."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from viewer.core import units
from viewer.core.analysis.analyses import Analyses
from viewer.core.analysis.task_graph.regions import evaluate
from viewer.core.messages import _, ngettext
from viewer.core.model.arguments import Arguments
from viewer.core.model.arrays import NONE, Flags, Ints, distinct, gather
from viewer.core.model.dump import Dump, SlotAccesses
from viewer.core.model.part import Part
from viewer.core.model.program import Call, Program, Region, Tensor

_MOST_CELLS_NAMED = 4


@dataclass(frozen=True)
class TensorKey:
    name: str
    instance: int = NONE
    raw_magic: int = NONE
    """Both are set for a tensor that lives inside one root instance, where names repeat."""


@dataclass(frozen=True)
class TensorBox:
    offset: tuple[int, ...]
    shape: tuple[int, ...]

    def __and__(self, other: TensorBox) -> TensorBox | None:
        if len(self.offset) != len(other.offset):
            return self  # they see it in different ranks, so they may meet anywhere
        low = np.maximum(self.offset, other.offset)
        shape = np.minimum(np.add(self.offset, self.shape), np.add(other.offset, other.shape)) - low
        return TensorBox(tuple(low.tolist()), tuple(shape.tolist())) if (shape > 0).all() else None

    def __str__(self) -> str:
        return units.box_text(self.offset, self.shape)


@dataclass(frozen=True)
class Touch:
    tensor: TensorKey
    writes: bool
    where: str
    """The part that is touched, in words. Empty if the files do not tell."""
    box: TensorBox | None = None
    dtype: str = ""
    cells: frozenset[int] | None = None
    position: int = NONE
    """Among the task's arguments, where a file numbers them."""


def touches_of(analyses: Analyses, task: int) -> list[Touch]:
    part = analyses.part
    if part.program and (call := part.program.call(task)):
        return _operands(analyses, call, task)
    if arguments := part.tables.get(Arguments):
        return [_argument(arguments, row) for row in np.flatnonzero(arguments.task == task).tolist()]
    if (dump := part.tables.get(Dump)) and (accesses := dump.accesses):
        return [_access(dump, accesses, row) for row in np.flatnonzero(accesses.task == task).tolist()]
    return []


def users_of(part: Part, tensor: TensorKey) -> tuple[Ints, Ints]:
    """The tasks that write it, and those that read it."""
    writers, readers = (np.flatnonzero(_touching(part, tensor.name.__eq__, tensor, side)) for side in (True, False))
    if tensor.instance >= 0 and part.calls:
        of_instance = part.calls.tasks_of(tensor.instance)
        return np.intersect1d(writers, of_instance), np.intersect1d(readers, of_instance)
    return writers, readers


def touching_tensors_named(part: Part, matches: Callable[[str], object]) -> Flags:
    return _touching(part, matches, None, True) | _touching(part, matches, None, False)


def _touching(part: Part, matches: Callable[[str], object], exactly: TensorKey | None, writes: bool) -> Flags:
    found = np.zeros(len(part.tasks), np.bool_)
    if program := part.program:

        def touches(call: Call) -> bool:
            keys = (key_of(program, call, region.tensor, 0) for region in call.regions if region.writes == writes)
            return any(matches(key.name) and (exactly is None or key.raw_magic == exactly.raw_magic) for key in keys)

        found |= gather(np.array(list(map(touches, program.calls)), np.bool_), program.call_of_task, False)
    if arguments := part.tables.get(Arguments):
        found[arguments.task[arguments.buffer.where(matches) & (arguments.writes == writes)]] = True
    if (dump := part.tables.get(Dump)) and (accesses := dump.accesses):
        slots = [slot for slot in distinct(accesses.slot).tolist() if matches(slot_key(dump, slot).name)]
        rows = np.isin(accesses.slot, slots) & (accesses.writes == writes) & (accesses.task >= 0)
        found[accesses.task[rows]] = True
    return found


def key_of(program: Program, call: Call, tensor: Tensor, instance: int) -> TensorKey:
    name, boundary = tensor.name or f"tensor {tensor.raw_magic}", program.roots[call.root].boundary
    is_shared = tensor.raw_magic in boundary if boundary else bool(tensor.name)
    return TensorKey(name) if is_shared else TensorKey(name, instance, tensor.raw_magic)


def slot_key(dump: Dump, slot: int) -> TensorKey:
    return TensorKey(dump.slot(slot).tensor or f"slot {slot}")


def cells_text(cells: Ints) -> str:
    listed = units.listed([str(cell) for cell in cells[:_MOST_CELLS_NAMED].tolist()], len(cells))
    return ngettext("cell {cells}", "cells {cells}", len(cells)).format(cells=_(listed)) if len(cells) else ""


def _operands(analyses: Analyses, call: Call, task: int) -> list[Touch]:
    program, calls, loops = analyses.part.program, analyses.part.calls, analyses.loop_indexes
    assert program
    assert calls
    assert loops

    def touch(region: Region) -> Touch:
        key = key_of(program, call, region.tensor, int(calls.instance[task]))
        if loops.why_unknown(region, call.root):
            return Touch(key, region.writes, "", dtype=region.tensor.dtype)
        offset, shape = (
            [int(evaluate(bound, loops.of_task[task])) for bound in side] for side in (region.offset, region.shape)
        )
        box = TensorBox(tuple(offset), tuple(shape))
        return Touch(key, region.writes, str(box), box, region.tensor.dtype)

    return list(dict.fromkeys(map(touch, call.regions)))


def _access(dump: Dump, accesses: SlotAccesses, row: int) -> Touch:
    tensor, cells = slot_key(dump, int(accesses.slot[row])), accesses.cells[row]
    return Touch(tensor, bool(accesses.writes[row]), cells_text(cells), cells=frozenset(cells.tolist()))


def _argument(arguments: Arguments, row: int) -> Touch:
    shape, strides, offset = arguments.shape[row].tolist(), arguments.strides[row].tolist(), int(arguments.offset[row])
    where = _("{shape} from element {offset:,}, strides {strides}").format(shape=shape, offset=offset, strides=strides)
    tensor = TensorKey(arguments.buffer[row])
    return Touch(
        tensor, bool(arguments.writes[row]), where, dtype=arguments.dtype[row], position=int(arguments.position[row])
    )
