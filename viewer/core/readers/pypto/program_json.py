"""The records of `program.json`. Ids are looked up within their own function."""

from typing import Any

import msgspec

from viewer.core.readers.pypto.json_types import Id, Number

ROOT_GRAPH = 2
STATIC_FUNCTION = 1


class Label(msgspec.Struct):
    label: str = ""
    filename: str = ""
    lineno: int = 0


class Operation(msgspec.Struct, gc=False):
    opmagic: Number = -1
    opcode: str = ""
    ioperands: list[int] = []
    ooperands: list[int] = []
    latency: Number = 0
    subgraphid: int = -1
    semantic_label: Label | str | None = None
    file: str = ""
    line: int = 0
    calleehash: int | str | None = None
    op_attr: dict[str, Any] | None = None
    attr: msgspec.Raw = msgspec.Raw(b"null")
    tile: msgspec.Raw = msgspec.Raw(b"null")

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

    @property
    def boundary(self) -> list[int]:
        return [cast if isinstance(cast, int) else cast[0] for cast in self.incasts + self.outcasts]

    @property
    def is_root(self) -> bool:
        return self.graphtype == ROOT_GRAPH or (self.graphtype is None and self.topo is not None)


class Document(msgspec.Struct):
    functions: list[Function]
