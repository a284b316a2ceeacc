"""What each line of a kernel's source was tiled into, read from its operators' operands."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from viewer.core.analysis.pipes.buffers import BufferUse
from viewer.core.analysis.tiling.extents import (
    Extent,
    Shape,
    TouchedBox,
    boxes_touched,
    cube_extent,
    padded,
    pieces,
    tile_count,
    vector_extent,
)
from viewer.core.model.arrays import NONE, Ints, gather, number_rows
from viewer.core.model.columns import Ragged
from viewer.core.model.part import Part
from viewer.core.model.program import DEVICE_MEMORY, Call, Leaf, Operator, Program, Tile, TileRole
from viewer.core.progress import checkpoint

REDUCTIONS = (TileRole.REDUCE_LAST, TileRole.REDUCE_OTHER)
MOST_SIDES = 5


class LeafUse(NamedTuple):
    """A leaf that holds some of a line's operators."""

    place: int
    leaf: Leaf
    buffers: Sequence[BufferUse]


@dataclass(frozen=True, eq=False)
class TiledLine:
    """The cube or the vector operators that one source line became, under one label in one loop body."""

    source: str
    label: str
    tile: Tile
    """The largest that its operands show. The tile that was set is larger if it overhangs the tensor."""
    stamp: Tile | None
    whole: Extent | None
    """None, like a `tile` that is only the stamp, if the file gives no shapes."""
    operators: tuple[Operator, ...]
    """One of each opcode and size."""
    leaves: tuple[LeafUse, ...]
    tasks: Ints
    steps: int
    """How often the loop body ran."""
    root: int
    """The loop body, as a place in the program's roots."""
    narrowest_bits: int
    """Of an element of any tensor that enters or leaves the loop body, or 0."""
    kernel: str
    """`file:line` of the kernel's own function, or empty."""

    @property
    def extent(self) -> Shape:
        return self.whole.shape if self.whole else self.tile.sides

    @property
    def tile_count(self) -> int:
        return self.tile_count_with(self.tile)

    def tile_count_with(self, tile: Tile) -> int:
        """In the whole run. The cube's are tiles of the result."""
        repeats = self.whole.repeats if self.whole else 1
        if not tile.is_cube:
            return self.steps * repeats * tile_count(self.extent, tile.sides)
        if self.whole and self.whole.splits_k:
            repeats = pieces(self.extent[1], min(depths_in_l1(tile)))
        return self.steps * repeats * tile_count(self.extent[::2], tile.sides[::2])

    def could_come_from(self, tile: Tile) -> bool:
        """Whether setting this tile gives the operands that the line has."""
        if self.whole is None or tile.is_cube != self.tile.is_cube:
            return tile == self.tile
        if len(tile.sides) < len(self.tile.sides) or min(min(shape) for shape in tile.shapes) <= 0:
            return False
        bits = {tensor.element_bits for operator in self.operators for tensor in operator.inputs + operator.outputs}
        sides = list(zip(tile.sides, self.tile.sides, self.whole.shape, strict=False))
        if tile.is_cube:
            depths = zip(depths_in_l1(tile), depths_in_l1(self.tile), strict=True)
            sides += [(given, used, self.whole.shape[1]) for given, used in depths]
        return all(
            given == used
            or given > used >= length
            or (tile.is_cube and used == padded(given, 16))
            or (not tile.is_cube and axis == len(sides) - 1 and any(used == padded(given, each) for each in bits))
            for axis, (given, used, length) in enumerate(sides)
        )


def sides_of(operator: Operator) -> Shape:
    """The tile that an operator works on: a matmul's m, k and n, or a vector operand's shape. Empty if unknown."""
    sides: Shape
    if operator.is_matmul:
        shapes = {tensor.memory: tensor.shape for tensor in operator.inputs}
        left, right = shapes.get("L0A", ()), shapes.get("L0B", ())
        sides = (*left, right[1]) if len(left) == len(right) == 2 else ()
    elif operator.role is TileRole.TRANSPOSE and operator.inputs:
        sides = operator.inputs[0].shape
    else:
        by_result = operator.role in (TileRole.ELEMENTWISE, TileRole.NONE)
        operands = operator.outputs + operator.inputs if by_result else operator.inputs + operator.outputs
        sides = next((tensor.shape for tensor in operands if tensor.memory == "UB"), ())
    return sides if min(sides, default=0) > 0 else ()


def tiled_lines(part: Part, buffers_of_leaf: Sequence[Sequence[BufferUse]]) -> list[TiledLine]:
    """The lines that ran, loop body by loop body."""
    if (program := part.program) is None:
        return []
    ran = np.flatnonzero(program.call_of_task >= 0)
    tasks_of_call = Ragged.grouped(program.call_of_task[ran], ran, len(program.calls))
    calls_of_root: dict[int, dict[int, list[int]]] = {}
    for number, (call, count) in enumerate(zip(program.calls, tasks_of_call.counts.tolist(), strict=True)):
        if count and call.leaf is not None:
            calls_of_root.setdefault(call.root, {}).setdefault(call.leaf, []).append(number)
    return [
        line
        for root, calls_of_leaf in calls_of_root.items()
        for line in _LoopBody(program, root, calls_of_leaf, tasks_of_call, buffers_of_leaf).lines()
    ]


@dataclass
class _Draft:
    counts: Counter[tuple[object, ...]] = field(default_factory=Counter)
    """How often each kind of operator occurs in one loop step."""
    operators: dict[tuple[object, ...], Operator] = field(default_factory=dict)
    leaves: dict[int, None] = field(default_factory=dict)

    def counted(self) -> list[tuple[Operator, Shape, int]]:
        found = ((operator, sides_of(operator), self.counts[kind]) for kind, operator in self.operators.items())
        return [(operator, sides, count) for operator, sides, count in found if sides]


class _LoopBody:
    def __init__(
        self,
        program: Program,
        root: int,
        calls_of_leaf: dict[int, list[int]],
        tasks_of_call: Ragged,
        buffers_of_leaf: Sequence[Sequence[BufferUse]],
    ) -> None:
        self._program, self._calls_of_leaf, self._tasks_of_call = program, calls_of_leaf, tasks_of_call
        self._buffers_of_leaf, self._whole = buffers_of_leaf, frozenset(program.roots[root].boundary)
        self._root = root
        self._boxes: dict[tuple[int, ...], list[TouchedBox]] = {}
        outer = [box for box in self._boxes_of(tuple(calls_of_leaf)) if box.is_whole]
        self._nearby = [box.shape for box in outer]
        self._narrowest_bits = min((box.element_bits for box in outer if box.element_bits), default=0)

    def lines(self) -> Iterator[TiledLine]:
        # Matmuls come first, as their shapes may be those of the vector lines around them.
        drafts = self._drafts()
        for (is_cube, source, label), draft in sorted(drafts.items(), key=lambda item: not item[0][0]):
            checkpoint()
            only_copies = all(operator.role is TileRole.NONE for operator in draft.operators.values())
            if only_copies and (True, source, label) in drafts:
                continue  # a batched matmul gathers its results, with a tile that PyPTO chooses
            stamp = next((operator.stamp for operator in draft.operators.values() if operator.stamp), None)
            measure = self._cube if is_cube else self._vector
            tile, whole = measure(draft) or (stamp, None)
            if tile is None:
                continue
            tasks = self._tasks_of_call.take(np.array([n for leaf in draft.leaves for n in self._calls_of_leaf[leaf]]))
            leaves = tuple(
                LeafUse(place, self._program.leaves[place], (self._buffers_of_leaf[place : place + 1] or [()])[0])
                for place in draft.leaves
            )
            yield TiledLine(
                source=source,
                label=label,
                tile=tile,
                stamp=stamp,
                whole=whole,
                operators=tuple(draft.operators.values()),
                leaves=leaves,
                tasks=np.sort(tasks.values),
                steps=int(tasks.counts.max()),
                root=self._root,
                narrowest_bits=self._narrowest_bits,
                kernel=self._program.source,
            )

    def _drafts(self) -> dict[tuple[bool, str, str], _Draft]:
        drafts: dict[tuple[bool, str, str], _Draft] = {}
        for place, calls in self._calls_of_leaf.items():
            checkpoint()
            for operator, count in _kinds_of_operator(self._program.leaves[place]):
                if not (operator.stamp or sides_of(operator)):
                    continue
                draft = drafts.setdefault((operator.is_matmul, operator.source, operator.label), _Draft())
                operands = operator.inputs + operator.outputs
                sizes = tuple((tensor.shape, tensor.element_bits) for tensor in operands)
                kind = operator.opcode, sizes, len({tensor.storage for tensor in operands})
                draft.counts[kind] += count * len(calls)
                draft.operators.setdefault(kind, operator)
                draft.leaves[place] = None
        return drafts

    def _calls(self, leaf: int) -> Iterator[Call]:
        return (self._program.calls[number] for number in self._calls_of_leaf[leaf])

    def _boxes_of(self, leaves: tuple[int, ...]) -> list[TouchedBox]:
        if leaves not in self._boxes:
            regions = (region for leaf in leaves for call in self._calls(leaf) for region in call.regions)
            self._boxes[leaves] = boxes_touched(regions, self._whole)
        return self._boxes[leaves]

    def _vector(self, draft: _Draft) -> tuple[Tile, Extent] | None:
        counted = draft.counted()
        # What sorts or gathers has operands of other shapes than the tile, and so has the last word only if alone.
        counted = [entry for entry in counted if entry[0].role is not TileRole.WHOLE_AXIS] or counted[:1]
        # Swapping the first axis and the last takes three transposes, of which only the first has the tile's order.
        later = [*dict.fromkeys(op.opcode for op, _sides, _count in counted if op.role is TileRole.TRANSPOSE)][1:]
        counted = [entry for entry in counted if entry[0].opcode not in later]
        if not counted:
            return None
        rank = max(len(sides) for _operator, sides, _count in counted)
        counted = [entry for entry in counted if len(entry[1]) == rank]
        sides = tuple(map(max, zip(*(sides for _operator, sides, _count in counted), strict=True)))
        counts, full_size = Counter[object](), set[object]()
        for operator, own_sides, count in counted:
            # An axis of n tiles is reduced by n - 1 pairs and one reduction.
            types = tuple(tensor.dtype for tensor in operator.outputs[:1])
            kind = None if operator.role in (TileRole.PAIR, *REDUCTIONS) else (operator.opcode, types)
            counts[kind] += count
            full_size |= {kind} if own_sides == sides else set()
        totals = {counts[kind] for kind in full_size or counts}
        return Tile(False, (sides,)), vector_extent(sides, totals, self._boxes_of(tuple(draft.leaves)), self._nearby)

    def _cube(self, draft: _Draft) -> tuple[Tile, Extent] | None:
        counted = draft.counted()
        starts = [(sides, count) for operator, sides, count in counted if operator.role is TileRole.MATMUL]
        if not starts:
            return None
        m, k, n = map(max, zip(*(sides for _operator, sides, _count in counted), strict=True))
        depth = pieces(sum(sides[1] * count for _op, sides, count in counted), sum(count for _sides, count in starts))
        source, label = counted[0][0].source, counted[0][0].label
        (depth_a, boxes_a), (depth_b, boxes_b) = (
            self._loads(draft, source, label, memory, across) for memory, across in (("L0A", m), ("L0B", n))
        )
        depth_a, depth_b = max(k, depth_a), max(k, depth_b)
        strips = len(boxes_a) // pieces(depth, depth_a), len(boxes_b) // pieces(depth, depth_b)
        share_a_tensor = not {raw for raw, _corner in boxes_a}.isdisjoint(raw for raw, _corner in boxes_b)
        whole = cube_extent(starts, depth, strips, share_a_tensor, self._boxes_of(tuple(draft.leaves)))
        rows, _depth, columns = whole.shape
        self._nearby += [(rows, columns), (rows, depth), (depth, columns), (columns, depth)]
        depths = (k, depth_a) if depth_a == depth_b else (k, depth_a, depth_b)
        return Tile(True, ((m, m), depths, (n, n))), whole

    def _loads(
        self, draft: _Draft, source: str, label: str, memory: str, across: int
    ) -> tuple[int, set[tuple[int, Shape]]]:
        """How deep in k one side's tiles are in L1, and the different boxes that they are loaded from."""
        most, boxes = 0, set()
        for place in draft.leaves:
            leaf = self._program.leaves[place]
            code, tensors = leaf.columns, leaf.tensors
            matmuls = code.is_matmul & code.source.equals(source) & code.label.equals(label)
            operands = code.inputs.take(matmuls).values
            in_l1 = _made_from(leaf, operands[gather(tensors.memory.equals(memory), operands, False)], "L1")
            shapes = tensors.shape.take(in_l1)
            if len(in_l1) and (shapes.counts == 2).all():
                most = max(most, int(shapes.values.reshape(-1, 2).prod(axis=1).max()))
            magics = set(tensors.magic[_made_from(leaf, in_l1, DEVICE_MEMORY)].tolist())
            for call in self._calls(place):
                regions = zip(leaf.boundary, call.regions, strict=False)
                boxes |= {(region.tensor.raw_magic, region.corner) for magic, region in regions if magic in magics}
        return most // across, boxes


def depths_in_l1(tile: Tile) -> tuple[int, int]:
    """Of A, and of B."""
    depths = tile.shapes[1]
    return depths[min(1, len(depths) - 1)], depths[-1]


def _made_from(leaf: Leaf, rows: Ints, memory: str) -> Ints:
    """The tensors in a memory that these were copied from."""
    code, is_wanted = leaf.columns, np.zeros(len(leaf.tensors.magic), bool)
    is_wanted[rows] = True
    inputs = code.inputs.take(code.outputs.any_of(is_wanted)).values
    return np.extract(gather(leaf.tensors.memory.equals(memory), inputs, False), inputs)


def _kinds_of_operator(leaf: Leaf) -> Iterator[tuple[Operator, int]]:
    """One operator that a tile shapes for each line, opcode and size, with how many like it the leaf has."""
    code, tensors = leaf.columns, leaf.tensors
    on_vector = leaf.touches(tensors.memory.equals("UB"))
    is_shaped = code.is_matmul | (on_vector & (code.role != TileRole.NONE))
    if not is_shaped.any():  # a leaf that only copies is cut into tiles all the same
        is_shaped = code.outputs.any_of(tensors.memory.equals("UB"))
    rows = np.flatnonzero(is_shaped)
    if not len(rows):
        return iter(())
    sides = (_nth(tensors.shape, axis) for axis in range(min(MOST_SIDES, int(tensors.shape.counts.max(initial=0)))))
    size = number_rows(tensors.element_bits, *sides)[0]
    operands = (_nth(code.inputs, 0), _nth(code.inputs, 1), _nth(code.outputs, 0))
    first, second, result = (gather(tensors.allocation, each, NONE) for each in operands)
    sharing = first == second, (first == result) | (second == result)
    sizes = [gather(size, each, NONE) for each in operands]
    columns = code.source.ids, code.label.ids, code.opcode.ids, *sharing, *sizes
    numbers, firsts = number_rows(*(column[rows] for column in columns))
    order = np.argsort(firsts)
    return zip(leaf.operators_at(rows[firsts[order]]), np.bincount(numbers)[order].tolist(), strict=True)


def _nth(lists: Ragged, place: int) -> Ints:
    return gather(lists.values, np.where(lists.counts > place, lists.offsets[:-1] + place, NONE), NONE)
