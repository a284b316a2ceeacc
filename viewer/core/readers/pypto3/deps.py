"""`deps.json`: every task that was submitted, its arguments, and the edges that the runtime drew from them."""

import re
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated

import msgspec
import numpy as np

from viewer.core import units
from viewer.core.errors import InputError
from viewer.core.messages import N_, Message
from viewer.core.model.arguments import Arguments
from viewer.core.model.arrays import NONE, Ints, find_sorted
from viewer.core.model.columns import Ragged, Text
from viewer.core.model.edge_origins import EdgeOrigins
from viewer.core.model.notes import NoteKind, NoteLog
from viewer.core.readers.documents import read_json
from viewer.core.readers.pypto3.ids import as_column

_WRITES = {"INPUT": False, "INOUT": True, "OUTPUT": True, "OUTPUT_EXISTING": True, "NO_DEP": True}
_BYTES = {"BOOL": 1, "FP8": 1, "HIFLOAT8": 1, "FLOAT8": 1, "BFLOAT16": 2, "FLOAT16": 2, "FLOAT32": 4, "FLOAT64": 8} | {
    f"{sign}INT{bits}": bits // 8 for sign in ("", "U") for bits in (8, 16, 32, 64)
}
_DATA_TYPE = re.compile(r"BOOL|UNKNOWN|[A-Z_]+\d\w*")
"""A type that we do not know, such as FP6, still names its bits."""
_MOST_DIMENSIONS, _MOST_ELEMENTS = 16, 1 << 56
_Count = Annotated[int, msgspec.Meta(ge=0, lt=_MOST_ELEMENTS)]


class _Argument(msgspec.Struct, gc=False):
    type: str
    idx: int | None = None
    tensor_id: int | str | None = None
    dtype: str = ""
    shape: list[_Count] | None = None
    start_offset: _Count | None = None
    strides: list[_Count] | None = None


class Task(msgspec.Struct, gc=False):
    task_id: int
    scope: str = "auto"
    kernel_ids: list[int] = []
    """The cube kernel, then the two vector kernels; -1 where unused."""
    args: list[_Argument] | None = None

    @property
    def has_no_kernel(self) -> bool:
        """It is a dummy, which only joins others, or the outer task of a graph."""
        return bool(self.kernel_ids) and max(self.kernel_ids) < 0


class _Tensor(msgspec.Struct, gc=False):
    tensor_id: int | str
    buffer_addr: int = NONE


class _Edge(msgspec.Struct, gc=False):
    pred: int
    succ: int
    arg: int = -1
    source: str = ""
    flags: list[str] | None = None


class _Document(msgspec.Struct):
    tasks: list[Task] | None = None
    tensors: list[_Tensor] | None = None
    edges: list[_Edge] | None = None


@dataclass(frozen=True, eq=False)
class Deps:
    path: Path
    tasks: dict[int, Task]
    edges: list[tuple[int, int]] | None
    addresses: dict[str, int] | None
    """Of each tensor's buffer."""
    creators: dict[tuple[int, int], int]
    """For a task and one of its arguments, the task that allocated the buffer."""
    recorded_edges: list[_Edge]


def read_deps(path: Path, notes: NoteLog) -> Deps:
    document = read_json(path, _Document, notes, record_depth=2)
    if document.tasks is None and document.edges is None:
        raise InputError(path, N_("it lists neither tasks nor edges"))
    if document.edges is None:
        notes.add(NoteKind.DAMAGED, path, N_("it has no list of edges"))
    listed, edges = document.tasks or [], document.edges or []
    if document.tensors and not listed:
        notes.add(NoteKind.DAMAGED, path, N_("it lists tensors, but none of the tasks that use them"))
    has_no_address = sum(not 0 <= tensor.buffer_addr < 1 << 64 for tensor in document.tensors or ())
    notes.add(
        NoteKind.DAMAGED,
        path,
        N_("a tensor has no address, so it cannot be told which share its buffer"),
        has_no_address,
    )
    has_no_meaning = sum(edge.flags not in (None, ["retain"]) and "wait" not in (edge.flags or ()) for edge in edges)
    notes.add(NoteKind.DAMAGED, path, N_("an edge's flags say neither wait nor retain"), has_no_meaning)
    tasks = {task.task_id: task for task in listed}
    differing = sum(task != tasks[task.task_id] for task in listed)
    notes.add(NoteKind.DAMAGED, path, N_("a task is listed again, differently; its last record was read"), differing)
    waits = [(edge.pred, edge.succ) for edge in edges if edge.flags != ["retain"]]
    what = N_("an edge only keeps its source's memory, and orders nothing, so it was skipped")
    notes.add(NoteKind.SKIPPED, path, what, len(edges) - len(waits))
    return Deps(
        path,
        tasks,
        edges=None if document.edges is None else waits,
        addresses={str(t.tensor_id): t.buffer_addr for t in document.tensors} if document.tensors else None,
        creators={(edge.succ, edge.arg): edge.pred for edge in edges if edge.source == "creator"},
        recorded_edges=edges,
    )


def edge_origins_of(deps: Deps, ident: Ints) -> EdgeOrigins:
    edges = deps.recorded_edges
    return EdgeOrigins(
        source=find_sorted(ident, as_column([edge.pred for edge in edges])),
        target=find_sorted(ident, as_column([edge.succ for edge in edges])),
        origin=Text.of(edge.source for edge in edges),
        position=as_column([edge.arg for edge in edges]),
    )


def arguments_of(deps: Deps, ident: Ints, graph_count: int, notes: NoteLog) -> Arguments | None:
    """None if the file declares none, or has lost so much that every pair would look unordered."""
    is_cut = any(note.kind is NoteKind.CUT_SHORT and note.path == str(deps.path) for note in notes.notes)
    if is_cut or deps.edges is None or all(task.args is None for task in deps.tasks.values()):
        return None
    rows: list[tuple[Task, int, _Argument]] = []
    undeclared = {task.task_id for task in deps.tasks.values() if task.args is None and not task.has_no_kernel}
    notes.add(NoteKind.MISSING, deps.path, N_("a task does not list its arguments"), len(undeclared))
    for task in deps.tasks.values():
        if task.scope not in ("auto", "manual"):
            notes.add(NoteKind.DAMAGED, deps.path, N_("a task's scope is neither auto nor manual"))
        for place, argument in enumerate(task.args or ()):
            if argument.type == "OUTPUT" and argument.tensor_id is None:
                continue  # the runtime allocates it afresh, and orders all of its users after this task
            if fault := _fault_of(argument, deps):
                kind, what = fault
                notes.add(kind, deps.path, what, where=Message("task {task}", task=task.task_id))
                undeclared.add(task.task_id)
            elif all(argument.shape or ()):
                rows.append((task, place if argument.idx is None else argument.idx, argument))
    _note_doubts([argument for _, _, argument in rows], deps, notes)
    return _columns(rows, deps, ident, len(undeclared) + graph_count)


def _note_doubts(arguments: list[_Argument], deps: Deps, notes: NoteLog) -> None:
    sizeless = [argument.dtype.upper() for argument in arguments if argument.dtype.upper() not in _BYTES]
    garbage = sum(not _DATA_TYPE.fullmatch(dtype) for dtype in sizeless)
    notes.add(NoteKind.DAMAGED, deps.path, N_("an argument's dtype names no data type"), garbage)
    what = N_("an argument's data type is of unknown size, so it is compared only with others of that type")
    notes.add(NoteKind.ASSUMED, deps.path, what, len(sizeless) - garbage)
    if deps.addresses is None and len({str(argument.tensor_id) for argument in arguments}) > 1:
        notes.add(NoteKind.ASSUMED, deps.path, N_("it lists no tensors, so each id was taken for a buffer of its own"))


def _fault_of(argument: _Argument, deps: Deps) -> tuple[NoteKind, str] | None:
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
    if len(shape) > _MOST_DIMENSIONS or reach >= _MOST_ELEMENTS:
        return NoteKind.DAMAGED, N_("an argument of an impossible size was skipped")
    return None


def _columns(rows: list[tuple[Task, int, _Argument]], deps: Deps, ident: Ints, undeclared_tasks: int) -> Arguments:
    arguments = [argument for _, _, argument in rows]
    tensors = Text.of(str(argument.tensor_id) for argument in arguments)
    addresses = deps.addresses or {}
    # A tensor's id stands for an address and a version, so two ids can mean one buffer.
    names = tensors.map(
        lambda tensor: f"buffer {addresses[tensor]:#x}" if addresses.get(tensor, 0) > 0 else f"tensor {tensor}"
    )
    creators = Text.of(str(deps.creators.get((task.task_id, position), "")) for task, position, _ in rows)
    dtypes = Text.of(argument.dtype.upper() for argument in arguments)
    return Arguments(
        task=find_sorted(ident, as_column([task.task_id for task, _, _ in rows])),
        position=as_column([position for _, position, _ in rows]),
        buffer=names,
        allocation=np.where(creators.where(bool), creators.ids, NONE),
        writes=np.array([_WRITES[argument.type] for argument in arguments], np.bool_),
        element_bytes=np.array([_BYTES.get(dtype, 0) for dtype in dtypes.values], np.int64)[dtypes.ids],
        dtype=dtypes,
        offset=np.array([argument.start_offset for argument in arguments], np.int64),
        shape=Ragged.of([argument.shape or () for argument in arguments]),
        strides=Ragged.of([argument.strides or () for argument in arguments]),
        doubt=Text.of(_doubt(task, argument) for task, _, argument in rows),
        undeclared_tasks=undeclared_tasks,
    )


def _doubt(task: Task, argument: _Argument) -> str:
    """It completes "pairs of tasks ..."."""
    if task.scope != "auto":
        return N_("with one in a manual scope, where whole tensors are declared")
    if task.has_no_kernel:
        return N_("with one that runs no kernel of its own")
    return N_("with an argument that is marked NO_DEP, and has no direction") if argument.type == "NO_DEP" else ""
