"""The records of `program.json`. Ids are looked up within their own function."""

import re
from typing import Any

import msgspec

from viewer.core.model.program import DEVICE_MEMORY
from viewer.core.readers.pypto.json_types import Id, Number

ROOT_GRAPH, LEAF_GRAPH = 2, 3
STATIC_FUNCTION, KERNEL_FUNCTION = 1, 2
# fmt: off
MEMORIES = {
    0: "UB", 1: "L1", 2: "L0A", 3: "L0B", 4: "L0C", **dict.fromkeys(range(5, 12), "FIX"), 12: "BT", 13: "L2",
    14: "L3", 15: DEVICE_MEMORY, 16: "host", 19: "workspace", 20: "VREG", 21: "L0AMX", 22: "L0BMX",
}
DTYPES = dict(enumerate([
    ("INT4", 4), ("INT8", 8), ("INT16", 16), ("INT32", 32), ("INT64", 64), ("FP8", 8), ("FP16", 16),
    ("FP32", 32), ("BF16", 16), ("HF4", 4), ("HF8", 8), ("UINT8", 8), ("UINT16", 16), ("UINT32", 32),
    ("UINT64", 64), ("BOOL", 8), ("DOUBLE", 64), ("FP8", 8), ("FP8", 8), ("FP8", 8), ("FP4x2", 8),
    ("FP4x2", 8), ("FP4", 4), ("FP4", 4),
]))
# fmt: on
Span = tuple[int, int]


def short_name(function_name: str) -> str:
    """`norm` for `TENSOR_norm_Unroll1_PATH0_hiddenfunc0_root`: the name that its author gave it."""
    return re.sub(r"^TENSOR_|_Unroll1(?!\d)|_PATH0(?!\d)|_hiddenfunc0(?!\d)|_root$", "", function_name)


class Label(msgspec.Struct):
    label: str = ""
    filename: str = ""
    lineno: int = 0


class SyncQueue(msgspec.Struct, gc=False, frozen=True):
    pipe_id: int = -1
    trig_pipe: int = -1
    event_id: int = -1


class Operation(msgspec.Struct, gc=False):
    opmagic: Number = -1
    opcode: str = ""
    ioperands: tuple[int, ...] = ()
    ooperands: tuple[int, ...] = ()
    latency: Number = 0
    subgraphid: int = -1
    semantic_label: Label | str | list[str] | None = None
    file: str = ""
    line: int = 0
    calleehash: int | str | None = None
    op_attr: dict[str, Any] | None = None
    attr: msgspec.Raw = msgspec.Raw(b"null")
    tile: msgspec.Raw = msgspec.Raw(b"null")
    sync_queue: SyncQueue | None = None
    mix_core: Any = msgspec.field(default=None, name="mixSubgraphCore")

    @property
    def label(self) -> Label:
        label = self.semantic_label
        if isinstance(label, list):
            return Label(label[0] if label else "")
        return label if isinstance(label, Label) else Label(label or "")

    @property
    def source(self) -> str:
        """`file:line`, or empty."""
        if self.file:
            return f"{self.file}:{self.line}"
        label = self.semantic_label
        return f"{label.filename}:{label.lineno}" if isinstance(label, Label) and label.filename else ""

    @property
    def states_regions(self) -> bool:
        """Old files give no `attr`, or one with only the callee."""
        items = msgspec.json.decode(self.attr)
        is_bare = items is None or (isinstance(items, list) and len(items) <= 2)
        return bool(self.ioperands or self.ooperands) and not is_bare


class MemoryType(msgspec.Struct, gc=False):
    asis: int = -1


class JsonTensor(msgspec.Struct, gc=False):
    magic: Number
    shape: tuple[Number, ...] = ()
    rawtensor: Number = -1
    mem_type: MemoryType | None = None
    mem_range: Span | dict[str, Span] | None = None
    """Old files have one for each subgraph."""
    mem_id: int = -1
    life_range: Span = (-1, -1)
    oldest_mem_type: MemoryType | None = msgspec.field(default=None, name="mem.type")
    oldest_mem_range: Span | dict[str, Span] | None = msgspec.field(default=None, name="mem.range")

    @property
    def memory(self) -> int:
        """A key of `MEMORIES`, or -1."""
        stated = self.mem_type or self.oldest_mem_type
        return stated.asis if stated else -1


class RawTensor(msgspec.Struct, gc=False):
    rawmagic: int
    datatype: int = -1
    rawshape: tuple[Number, ...] = ()
    symbol: str = ""


class TopoEntry(msgspec.Struct):
    esg_id: Id
    out_graph: list[Id] = []


class Topo(msgspec.Struct):
    entrys: list[TopoEntry] = []


class Loop(msgspec.Struct):
    itername: str = ""
    begin: Any = None
    end: Any = None
    step: Any = None


class Function(msgspec.Struct):
    hash: int | str = 0
    funcmagic: int = -1
    func_magicname: str = ""
    rawname: str = ""
    file: str = ""
    line: int = 0
    graphtype: int | None = None
    functype: int | None = None
    parent_funcmagic: int | None = None
    root_func_magic: int | None = None
    operations: list[Operation] = []
    tensors: list[JsonTensor] = []
    rawtensors: list[RawTensor] = []
    incasts: list[int | tuple[int, Any]] = []
    outcasts: list[int | tuple[int, Any]] = []
    """Magics, which newer files pair with their slots."""
    programs: list[int] = []
    topo: Topo | None = None
    dynamic: Loop | None = None
    vec_nbuffer_mode: Any = msgspec.field(default=None, name="_vec_nbuffer_mode")
    partition_upper_bound: Any = msgspec.field(default=None, name="_sg_pg_upperbound")
    partition_algorithm: Any = msgspec.field(default=None, name="_sg_partition_algorithm")

    @property
    def name(self) -> str:
        return short_name(self.rawname or self.func_magicname)

    @property
    def boundary(self) -> list[int]:
        return [cast if isinstance(cast, int) else cast[0] for cast in self.incasts + self.outcasts]

    @property
    def is_root(self) -> bool:
        return self.graphtype == ROOT_GRAPH or (self.graphtype is None and self.topo is not None)


class Document(msgspec.Struct):
    functions: list[Function]
