"""Turns the records of a function of `program.json` into columns."""

import re
from collections.abc import Sequence
from dataclasses import replace
from functools import lru_cache
from itertools import chain, repeat
from math import prod

import numpy as np

from viewer.core.model.arrays import NONE, Ints, no_rows, offsets_of
from viewer.core.model.columns import Ragged, Text
from viewer.core.model.program import Leaf, OperatorColumns, TensorColumns, Tile, TileRole
from viewer.core.progress import checkpoint
from viewer.core.readers.pypto import program_json as stored
from viewer.core.readers.pypto.program_memory import WILD
from viewer.core.readers.pypto.tiles import role_of, tiles_in

_is_move = lru_cache(maxsize=1024)(re.compile("COPY|_TO_|VIEW|ASSEMBLE|RESHAPE|ALLOC").search)
_UNLISTED = stored.RawTensor(NONE)


def tensor_columns(function: stored.Function) -> TensorColumns:
    tensors, by_magic = function.tensors, {raw.rawmagic: raw for raw in function.rawtensors}
    raws = [by_magic.get(tensor.rawtensor, _UNLISTED) for tensor in tensors]
    types = [stored.DTYPES.get(raw.datatype, ("", 0)) for raw in raws]
    return TensorColumns(
        magic=_ints([tensor.magic for tensor in tensors]),
        raw_magic=_ints([tensor.rawtensor for tensor in tensors]),
        name=Text.of([raw.symbol for raw in raws]),
        shape=Ragged.of([tensor.shape for tensor in tensors]),
        dtype=Text.of([name for name, _bits in types]),
        element_bits=_ints([bits for _name, bits in types]),
        memory=Text.of([stored.MEMORIES.get(tensor.memory, "") for tensor in tensors]),
        allocation=_ints([tensor.mem_id if 0 <= tensor.mem_id < WILD else NONE for tensor in tensors]),
        raw_size=_ints([_size_of(raw.rawshape) for raw in raws]),
    )


def read_leaf(function: stored.Function) -> Leaf:
    checkpoint()
    operations, tensors = function.operations, tensor_columns(function)
    row_of = {magic: row for row, magic in enumerate(tensors.magic.tolist())}

    def rows(magics: list[tuple[int, ...]]) -> Ragged:
        found = np.fromiter(map(row_of.get, chain.from_iterable(magics), repeat(NONE)), np.int32)
        return Ragged(offsets_of(np.fromiter(map(len, magics), np.int64, len(magics))), found)

    opcode = Text.of([op.opcode for op in operations])
    role = np.array(list(map(role_of, opcode.values)), np.int8)[opcode.ids]
    columns = OperatorColumns(
        magic=_ints([op.opmagic for op in operations]),
        opcode=opcode,
        latency=_ints([op.latency for op in operations]),
        inputs=rows([op.ioperands for op in operations]),
        outputs=rows([op.ooperands for op in operations]),
        source=Text.of([op.source if op.file or op.semantic_label else "" for op in operations]),
        label=Text.of([op.label.label if op.semantic_label else "" for op in operations]),
        stamp=no_rows(),
        role=role,
        is_matmul=(role == TileRole.MATMUL) | (role == TileRole.ACCUMULATE),
        is_move=opcode.where(_is_move),
    )
    return _with_stamps(Leaf(function.name, tensors, columns, (), tuple(function.boundary)), operations)


def _with_stamps(leaf: Leaf, operations: Sequence[stored.Operation]) -> Leaf:
    """Of the settings that were in force, a matmul is shaped by the cube's, and what touches UB by the vector's."""
    on_cube = leaf.columns.is_matmul
    on_vector = leaf.touches(leaf.tensors.memory.equals("UB")) & ~on_cube
    tile, places = np.full(len(operations), NONE, np.int32), dict[Tile, int]()
    for kind, is_shaped in enumerate((on_cube, on_vector)):
        rows = np.flatnonzero(is_shaped).tolist()
        texts = [bytes(operations[row].tile) for row in rows]
        tiles = {text: tiles_in(text)[kind] for text in dict.fromkeys(texts)}
        place_of = {text: places.setdefault(each, len(places)) if each else NONE for text, each in tiles.items()}
        tile[is_shaped] = [place_of[text] for text in texts]
    return replace(leaf, columns=replace(leaf.columns, stamp=tile), stamps=tuple(places))


@lru_cache(maxsize=1024)
def _size_of(shape: tuple[int, ...]) -> int:
    """0 for one with a side that only a run decides."""
    return min(prod(shape), WILD) if min(shape, default=0) > 0 else 0


def _ints(values: list[int]) -> Ints:
    return np.fromiter(values, np.int64, len(values))
