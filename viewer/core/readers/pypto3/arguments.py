"""The tasks' arguments in `deps.json`, as views of buffers."""

import re
from collections.abc import Sequence

import numpy as np

from viewer.core import units
from viewer.core.messages import N_, Message
from viewer.core.model.arguments import Arguments
from viewer.core.model.arrays import NONE, Ints, find_sorted
from viewer.core.model.columns import Ragged, Text
from viewer.core.model.notes import NoteKind, NoteLog
from viewer.core.readers.pypto3.deps import MOST_ELEMENTS, Argument, Deps, DepsTask
from viewer.core.readers.pypto3.ids import as_column

_WRITES = {"INPUT": False, "INOUT": True, "OUTPUT": True, "OUTPUT_EXISTING": True, "NO_DEP": True}
_BYTES = {"BOOL": 1, "FP8": 1, "HIFLOAT8": 1, "FLOAT8": 1, "BFLOAT16": 2, "FLOAT16": 2, "FLOAT32": 4, "FLOAT64": 8} | {
    f"{sign}INT{bits}": bits // 8 for sign in ("", "U") for bits in (8, 16, 32, 64)
}
_DATA_TYPE = re.compile(r"BOOL|UNKNOWN|[A-Z_]+\d\w*")
"""A type that we do not know, such as FP6, still names its bits."""
_MOST_DIMENSIONS, _WIDEST_BITS = 16, 64


def arguments_of(deps: Deps, ident: Ints, graph_count: int, notes: NoteLog) -> Arguments | None:
    """The tasks' arguments. None if the file declares none, or lost so much that every pair would look unordered."""
    is_cut = any(note.kind is NoteKind.CUT_SHORT and note.path == str(deps.path) for note in notes.notes)
    if is_cut or deps.edges is None or all(task.args is None for task in deps.tasks.values()):
        return None
    rows: list[tuple[DepsTask, int, Argument]] = []
    undeclared = {task.task_id for task in deps.tasks.values() if task.args is None and not task.has_no_kernel}
    notes.add(NoteKind.MISSING, deps.path, N_("a task does not list its arguments"), len(undeclared))
    for task in deps.tasks.values():
        if task.scope not in ("auto", "manual"):
            notes.add(NoteKind.DAMAGED, deps.path, N_("a task's scope is neither auto nor manual"))
        for place, argument in enumerate(task.args or ()):
            if _is_fresh(argument):
                continue
            if fault := _fault_of(argument, deps):
                kind, what = fault
                notes.add(kind, deps.path, what, where=Message("task {task}", task=task.task_id))
                undeclared.add(task.task_id)
            elif all(argument.shape or ()):
                rows.append((task, place if argument.idx is None else argument.idx, argument))
    _note_doubts([argument for _, _, argument in rows], deps, notes)
    return _columns(rows, deps, ident, len(undeclared) + graph_count)


def _is_fresh(argument: Argument) -> bool:
    """The runtime allocates it, and the file does not say where."""
    return argument.type == "OUTPUT" and argument.tensor_id is None


def _fresh_outputs(tasks: Sequence[DepsTask]) -> int:
    return sum(_is_fresh(argument) for task in tasks for argument in task.args or ())


def _unplaced_outputs(tasks: Sequence[DepsTask]) -> int:
    """The runtime orders the users of a fresh output after its maker, except those in a manual scope."""
    last_manual = max((place for place, task in enumerate(tasks) if task.scope != "auto"), default=NONE)
    return _fresh_outputs(tasks[: last_manual + 1])


def _note_doubts(arguments: list[Argument], deps: Deps, notes: NoteLog) -> None:
    sizeless = [argument.dtype.upper() for argument in arguments if argument.dtype.upper() not in _BYTES]
    garbage = sum(not _DATA_TYPE.fullmatch(dtype) for dtype in sizeless)
    notes.add(NoteKind.DAMAGED, deps.path, N_("an argument's dtype names no data type"), garbage)
    what = N_("an argument's data type is of unknown size, so it is compared only with others of that type")
    notes.add(NoteKind.ASSUMED, deps.path, what, len(sizeless) - garbage)
    if deps.addresses is None and len({str(argument.tensor_id) for argument in arguments}) > 1:
        notes.add(NoteKind.ASSUMED, deps.path, N_("it lists no tensors, so each id was taken for a buffer of its own"))


def _fault_of(argument: Argument, deps: Deps) -> tuple[NoteKind, str] | None:
    tensor, shape, strides = str(argument.tensor_id), argument.shape, argument.strides
    if argument.type not in _WRITES:
        types = units.with_commas(list(_WRITES))
        return NoteKind.DAMAGED, Message("an argument whose type is none of {types} was skipped", types=types)
    if not tensor.isdecimal() or (deps.addresses is not None and tensor not in deps.addresses):
        return NoteKind.DAMAGED, N_("an argument that names no known tensor was skipped")
    if strides is None and argument.start_offset is None:
        return NoteKind.MISSING, N_("an argument with no offset and strides, as in older files, was skipped")
    if shape is None or strides is None or argument.start_offset is None or len(shape) != len(strides):
        return NoteKind.DAMAGED, N_("an argument whose shape, offset and strides do not go together was skipped")
    reach = sum(size * stride for size, stride in zip(shape, strides, strict=True))
    if len(shape) > _MOST_DIMENSIONS or reach >= MOST_ELEMENTS:
        return NoteKind.DAMAGED, N_("an argument of an impossible size was skipped")
    return None


def _columns(rows: list[tuple[DepsTask, int, Argument]], deps: Deps, ident: Ints, undeclared_tasks: int) -> Arguments:
    arguments = [argument for _, _, argument in rows]
    tensors = Text.of(str(argument.tensor_id) for argument in arguments)
    places = _places(arguments, deps.addresses or {})
    looked_up = {(edge.succ, edge.arg) for edge in deps.recorded_edges if edge.source == "tensormap"}
    tracked = {str(argument.tensor_id) for task, position, argument in rows if (task.task_id, position) in looked_up}
    creators = Text.of(str(deps.creators.get((task.task_id, position), "")) for task, position, _ in rows)
    dtypes = Text.of(argument.dtype.upper() for argument in arguments)
    return Arguments(
        task=find_sorted(ident, as_column([task.task_id for task, _, _ in rows])),
        position=as_column([position for _, position, _ in rows]),
        buffer=tensors.map(lambda tensor: places[tensor][0]),
        base_bytes=as_column([places[tensor][1] for tensor in tensors.values])[tensors.ids],
        allocation=np.where(creators.where(bool), creators.ids, NONE),
        writes=np.array([_WRITES[argument.type] for argument in arguments], np.bool_),
        awaits_writers=np.array([argument.type in ("INPUT", "INOUT") for argument in arguments], np.bool_)
        & ~tensors.equals(*tracked),
        element_bytes=np.array([_BYTES.get(dtype, 0) for dtype in dtypes.values], np.int64)[dtypes.ids],
        dtype=dtypes,
        offset=np.array([argument.start_offset for argument in arguments], np.int64),
        shape=Ragged.of([argument.shape or () for argument in arguments]),
        strides=Ragged.of([argument.strides or () for argument in arguments]),
        doubt=Text.of(_doubt(task, argument) for task, _, argument in rows),
        undeclared_tasks=undeclared_tasks,
        fresh_outputs=_fresh_outputs(list(deps.tasks.values())),
        unplaced_outputs=_unplaced_outputs(list(deps.tasks.values())),
    )


def _places(arguments: list[Argument], addresses: dict[str, int]) -> dict[str, tuple[str, int]]:
    """For each tensor, the name of its buffer and its first byte there.

    An id stands for an address and a version, and a tensor may lie inside another, so many ids can mean one buffer.
    """
    length: dict[str, int] = {}
    for argument in arguments:
        length[str(argument.tensor_id)] = max(length.get(str(argument.tensor_id), 0), _end_bytes(argument))
    places = {tensor: (f"tensor {tensor}", 0) for tensor in length}
    first = end = 0
    for address, tensor in sorted((addresses[tensor], tensor) for tensor in length if addresses.get(tensor, 0) > 0):
        first = first if address < end else address
        end = max(end, address + length[tensor])
        places[tensor] = f"buffer {first:#x}", address - first
    return places


def _end_bytes(argument: Argument) -> int:
    """How far the view reaches from its tensor's address. For an unknown data type, as far as it could."""
    dimensions = zip(argument.shape or (), argument.strides or (), strict=True)
    elements = (argument.start_offset or 0) + sum((size - 1) * stride for size, stride in dimensions) + 1
    dtype = argument.dtype.upper()
    bits = re.search(r"\d{1,3}", dtype)
    element_bits = 8 * _BYTES[dtype] if dtype in _BYTES else int(bits[0]) if bits else _WIDEST_BITS
    return -(-elements * element_bits // 8)


def _doubt(task: DepsTask, argument: Argument) -> str:
    """It completes "pairs of tasks ..."."""
    if task.scope != "auto":
        return N_("with one in a manual scope, where whole tensors are declared")
    if task.has_no_kernel:
        return N_("with one that runs no kernel of its own")
    return N_("with an argument that is marked NO_DEP, and has no direction") if argument.type == "NO_DEP" else ""
