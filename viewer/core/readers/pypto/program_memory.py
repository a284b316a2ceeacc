"""Where the tensors of a leaf of `program.json` lie, and the allocations that they share."""

from dataclasses import dataclass
from itertools import chain

import numpy as np

from viewer.core.model.arrays import NONE, Flags, Ints, max_by, min_by, number_rows
from viewer.core.model.columns import Text
from viewer.core.model.kernel_code import BufferAllocations
from viewer.core.model.program import TensorColumns
from viewer.core.readers.pypto import program_json as stored
from viewer.core.readers.pypto.program_pipes import OFF_CHIP

_BUFFERS = stored.MEMORIES | {number: f"FIX{number - 5}" for number in range(6, 12)}
"""The fix pipe's small buffers share a name, but not their addresses."""
WILD = 1 << 48
"""No address, id or cycle is this large, but an unset one may be written as an unsigned -1."""


@dataclass(frozen=True, eq=False)
class TensorPlaces:
    """A row for each tensor. `ByteAccesses` explains the columns."""

    buffer: Text
    begin: Ints
    end: Ints
    allocation: Ints
    storage: Ints
    is_unplaced: Flags
    """It should have an address on the chip, and has none."""


def places_of(function: stored.Function, columns: TensorColumns) -> tuple[TensorPlaces, BufferAllocations]:
    tensors = function.tensors
    subgraph = str(next((op.subgraphid for op in function.operations if op.subgraphid >= 0), -1))
    buffer = Text.of([_BUFFERS.get(tensor.memory, "") for tensor in tensors])
    begin, end = _spans([_range_of(tensor, subgraph) for tensor in tensors], unset=0)
    mem_id = np.array([tensor.mem_id if 0 <= tensor.mem_id < WILD else NONE for tensor in tensors], np.int64)

    is_off_chip, is_known = buffer.equals(*OFF_CHIP), buffer.where(bool)
    is_empty = np.bincount(columns.shape.owners[columns.shape.values == 0], minlength=len(tensors)) > 0
    is_unplaced = ~is_off_chip & (~is_known | ((begin == end) & ~is_empty))
    begin, end = begin * ~is_unplaced, end * ~is_unplaced
    has_no_range = is_off_chip & (begin == 0) & (end == 0)
    storage = np.where(has_no_range, np.where(mem_id >= 0, mem_id, columns.raw_magic.clip(min=0)), NONE)
    places = TensorPlaces(buffer, begin, end, np.full(len(tensors), NONE, np.int32), storage, is_unplaced)

    # Views and results made in place share an allocation. Old files have no `mem_id` to tell it by.
    rows = np.flatnonzero(~is_off_chip & (begin < end))
    otherwise = [column[rows] * (mem_id[rows] < 0) for column in (begin, end, columns.raw_magic)]
    numbers, firsts = number_rows(buffer.ids[rows], mem_id[rows], *otherwise)
    places.allocation[rows] = np.argsort(np.argsort(firsts))[numbers]
    return places, _allocations(function, columns, places, np.sort(rows[firsts]))


def _allocations(
    function: stored.Function, columns: TensorColumns, places: TensorPlaces, firsts: Ints
) -> BufferAllocations:
    """`firsts` has each one's first tensor. Only the tensor that it was made for has a life."""
    born, freed = _spans([tensor.life_range for tensor in function.tensors], unset=NONE)
    rows, count = np.flatnonzero(places.allocation >= 0), len(firsts)
    has_life = (born >= 0) & (born <= freed)
    living = rows[has_life[rows]]
    owner = min_by(places.allocation[living], living, count, len(born))
    owner = np.where(owner < len(born), owner, firsts)
    shapes = [function.tensors[row].shape for row in owner.tolist()]
    tensors = list(zip(columns.name.take(owner).tolist(), shapes, columns.dtype.take(owner).tolist(), strict=True))
    described = {tensor: _described(*tensor) for tensor in set(tensors)}
    return BufferAllocations(
        buffer=places.buffer.take(firsts).compact(),
        begin=min_by(places.allocation[rows], places.begin[rows], count),
        end=max_by(places.allocation[rows], places.end[rows], count),
        born=np.where(has_life, born, NONE)[owner],
        freed=np.where(has_life, freed, NONE)[owner],
        tensor=Text.of(map(described.__getitem__, tensors)),
        spilled_bytes=np.zeros(count, np.int64),
    )


def _range_of(tensor: stored.JsonTensor, subgraph: str) -> stored.Span:
    stated = tensor.mem_range or tensor.oldest_mem_range or (0, 0)
    if isinstance(stated, dict):
        return next(iter(stated.values())) if len(stated) == 1 else stated.get(subgraph, (0, 0))
    return stated


def _spans(spans: list[stored.Span], unset: int) -> tuple[Ints, Ints]:
    """Their begins and their ends. Both are `unset` where one is wild."""
    sound = [span if 0 <= span[0] < WILD and 0 <= span[1] < WILD else (unset, unset) for span in spans]
    begin, end = np.fromiter(chain.from_iterable(sound), np.int64).reshape(-1, 2).T
    return begin, end


def _described(name: str, shape: tuple[int, ...], dtype: str) -> str:
    return " ".join(filter(None, [name, "×".join(map(str, shape)), dtype]))
