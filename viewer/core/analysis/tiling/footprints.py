"""How many bytes of an on-chip buffer one operator would take under another tile."""

from itertools import permutations
from math import prod

from viewer.core.analysis.tiling.extents import BLOCK_BITS, Shape, padded, pieces
from viewer.core.analysis.tiling.lines import MOST_SIDES, REDUCTIONS, TiledLine, depths_in_l1, sides_of
from viewer.core.model.program import Operator, Tensor, Tile, TileRole

FRACTAL = 16
"""The cube works on blocks of 16 rows."""
_REPEAT_BYTES = 256
"""What the vector unit handles at once."""
_MOST_IN_SCRATCH = 8


def clipped(sides: Shape, line: TiledLine) -> Shape:
    """A tile never overhangs its tensor."""
    sides = (*sides, *line.tile.sides[len(sides) :])
    return tuple(map(min, sides, line.whole.limit if line.whole else sides))


def regrown(old: Shape, line: TiledLine, sides: Shape) -> Shape:
    """An operator's sides under another tile. One that is shorter than its line's is an edge, or all there is."""
    if len(old) != len(line.tile.sides):
        return (*sides, *old[len(sides) :])[: len(old)]
    triples = zip(old, line.tile.sides, clipped(sides, line), strict=True)
    return tuple(new if side >= full else min(side, new) for side, full, new in triples)


def loaded_bytes(tile: Tile, line: TiledLine, matmul: Operator) -> tuple[int, int]:
    """What A and B take of L1. Of the sides in L1, PyPTO heeds only k."""
    m, _k, n = clipped(tile.sides, line)
    bits = {tensor.memory: tensor.element_bits for tensor in matmul.inputs}
    depth_a, depth_b = (clipped((m, depth, n), line)[1] for depth in depths_in_l1(tile))
    return m * depth_a * bits["L0A"] // 8, n * depth_b * bits["L0B"] // 8


def reduced_axis(reduction: Operator) -> int:
    before, after = sides_of(reduction), reduction.outputs[0].shape if reduction.outputs else ()
    if reduction.role is TileRole.REDUCE_LAST:
        return len(before) - 1
    ones = [axis for axis, side in enumerate(after[: len(before)]) if side == 1]
    return max(ones, key=before.__getitem__, default=0)


def cuts_of(line: TiledLine, reduction: Operator, sides: Shape) -> int:
    """Into how many tiles the reduced axis falls."""
    axis = reduced_axis(reduction)
    is_cut_today = any(operator.role is TileRole.PAIR for operator in line.operators)
    lengths = line.whole.limit if line.whole and is_cut_today else line.extent
    return pieces(lengths[axis], sides[axis]) if axis < min(len(lengths), len(sides)) else 1


def ub_bytes(shape: Shape, element_bits: int) -> int:
    return prod(shape[:-1]) * padded(shape[-1], element_bits) * element_bits // 8 if shape else 0


def operand_bytes(operator: Operator, old: Shape, new: Shape, in_place: bool) -> int:
    """What an operator's inputs, results and scratch space take of UB together."""
    in_ub = [tensor for tensor in operator.inputs + operator.outputs[:1] if tensor.memory == "UB"]
    operands = {tensor.storage if in_place else tensor.magic: tensor for tensor in in_ub}
    scratch = [tensor for tensor in operator.outputs[1:] if tensor.memory == "UB"]
    if operator.role in REDUCTIONS and operator.inputs and operator.outputs:
        axis, bits = reduced_axis(operator), operator.inputs[0].element_bits
        result = (*new[:axis], 1, *new[axis + 1 :])
        total = ub_bytes(new, bits) + ub_bytes(result, operator.outputs[0].element_bits)
        is_usual = sum(tensor.size_bytes for tensor in scratch) <= _reduction_scratch(old, axis, bits)
        return total + (_reduction_scratch(new, axis, bits) if is_usual else ub_bytes(new, bits)) * bool(scratch)
    return sum(_scaled_bytes(tensor, old, new) for tensor in [*operands.values(), *scratch])


def pair_bytes(reduction: Operator, line: TiledLine, sides: Shape) -> int:
    """Two tiles of the reduced axis, the second of which may be its edge, and their result."""
    axis, bits = reduced_axis(reduction), (reduction.inputs + reduction.outputs)[0].element_bits
    rest = min(sides[axis], line.whole.limit[axis] - sides[axis]) if line.whole else sides[axis]
    return 2 * ub_bytes(sides, bits) + ub_bytes((*sides[:axis], rest, *sides[axis + 1 :]), bits)


def _reduction_scratch(sides: Shape, axis: int, bits: int) -> int:
    """Half of one plane of the tile."""
    row_bytes = ub_bytes(sides[-1:], bits)
    if axis < len(sides) - 1:
        return pieces(sides[axis], 2) * padded(sides[-1], 8) * bits // 8
    if row_bytes <= _REPEAT_BYTES:
        return BLOCK_BITS // 8
    return (sides[-2] if len(sides) > 1 else 1) * max(1, row_bytes // (2 * _REPEAT_BYTES)) * _REPEAT_BYTES


def transposed_bytes(operator: Operator, line: TiledLine, sides: Shape) -> int:
    """A copy swaps outer axes on its way. The last two are swapped in UB, with scratch space padded to 16 rows."""
    operands = [tensor for tensor in operator.inputs + operator.outputs if tensor.memory == "UB"]
    is_one_of_several = len({each.opcode for each in line.operators if each.role is TileRole.TRANSPOSE}) > 2
    most = 0
    for *outer, last in permutations(sides[-MOST_SIDES:]) if is_one_of_several else [sides]:
        rows = [pieces(side, FRACTAL) * FRACTAL for side in outer[-1:]]
        shapes = (*outer, last), (*outer[:-1], last, *outer[-1:]), (*outer[:-1], *rows, last)
        most = max(most, sum(ub_bytes(shape, each.element_bits) for each, shape in zip(operands, shapes, strict=False)))
    return most


def _scaled_bytes(tensor: Tensor, old: Shape, new: Shape) -> int:
    block, size = padded(1, tensor.element_bits), max(1, prod(tensor.shape))
    held = max(size, tensor.raw_size)
    if len(tensor.shape) != len(old):  # scratch space, for a few tiles, for a few rows, or of a fixed size
        for before, after in (prod(old), prod(new)), (old[-1], new[-1]):
            if held % before == 0 and held <= _MOST_IN_SCRATCH * before:
                return ub_bytes((held // before * after,), tensor.element_bits)
        return ub_bytes((held,), tensor.element_bits)
    shape = []
    for axis, (side, before, after) in enumerate(zip(tensor.shape, old, new, strict=True)):
        least = block if axis == len(old) - 1 else 1
        is_broadcast = side <= least < before and side < before
        shape.append(side if is_broadcast else after if abs(side - before) < least else pieces(side * after, before))
    return ub_bytes(tuple(shape), tensor.element_bits) * held // size
