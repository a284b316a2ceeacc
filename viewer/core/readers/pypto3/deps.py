"""`deps.json`: every task that was submitted, its arguments, and the edges that the runtime drew from them."""

from dataclasses import dataclass
from pathlib import Path
from typing import Annotated

import msgspec

from viewer.core.errors import InputError
from viewer.core.messages import N_
from viewer.core.model.arrays import NONE, Ints, find_sorted
from viewer.core.model.columns import Text
from viewer.core.model.edge_origins import EdgeOrigins
from viewer.core.model.notes import NoteKind, NoteLog
from viewer.core.readers.documents import read_json
from viewer.core.readers.pypto3.ids import as_column

MOST_ELEMENTS = 1 << 56
_Count = Annotated[int, msgspec.Meta(ge=0, lt=MOST_ELEMENTS)]


class Argument(msgspec.Struct, gc=False):
    type: str
    idx: int | None = None
    tensor_id: int | str | None = None
    dtype: str = ""
    shape: list[_Count] | None = None
    start_offset: _Count | None = None
    strides: list[_Count] | None = None


class DepsTask(msgspec.Struct, gc=False):
    task_id: int
    scope: str = "auto"
    kernel_ids: list[int] = []
    """The cube kernel, then the two vector kernels; -1 where unused."""
    args: list[Argument] | None = None

    @property
    def has_no_kernel(self) -> bool:
        """Whether it is a dummy, which only joins others, or the outer task of a graph."""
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


class _DepsDocument(msgspec.Struct):
    tasks: list[DepsTask] | None = None
    tensors: list[_Tensor] | None = None
    edges: list[_Edge] | None = None


@dataclass(frozen=True, eq=False)
class Deps:
    path: Path
    tasks: dict[int, DepsTask]
    edges: list[tuple[int, int]] | None
    addresses: dict[str, int] | None
    """Of each tensor's buffer."""
    creators: dict[tuple[int, int], int]
    """For a task and one of its arguments, the task that allocated the buffer."""
    recorded_edges: list[_Edge]


def read_deps(path: Path, notes: NoteLog) -> Deps:
    document = read_json(path, _DepsDocument, notes, record_depth=2)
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
