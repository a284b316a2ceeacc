"""The shape that a source line's tiles were cut from.

The program keeps only the tiles, and the compiler cuts the tensors between two lines into pieces. So a shape is put
together from the boxes that the calls touch, and is trusted if it gives as many tiles as there are.
"""

from collections.abc import Collection, Iterable, Sequence
from math import prod
from typing import NamedTuple

from viewer.core.model.program import Region

Shape = tuple[int, ...]
BLOCK_BITS = 256
"""On the chip, the last side of a tensor is padded to 32 bytes."""


class Extent(NamedTuple):
    shape: Shape
    """The likeliest."""
    limit: Shape
    """No side is longer than this. It is `shape` where that is certain."""
    repeats: int = 1
    """How many tensors of this shape one loop step tiles, as in a batched matmul."""
    splits_k: bool = False
    """A matmul's K is shared out among tasks, in pieces as deep as its tile in L1."""


class TouchedBox(NamedTuple):
    """The part of one tensor that some calls touch."""

    shape: Shape
    piece: Shape
    """The most that one copy moves."""
    element_bits: int
    is_whole: bool
    """The tensor enters or leaves the loop body, so the compiler has not cut it up."""


def pieces(length: int, side: int) -> int:
    return -(-length // side)


def tile_count(shape: Shape, sides: Shape) -> int:
    return prod(map(pieces, shape, sides))


def padded(side: int, element_bits: int) -> int:
    block = max(1, BLOCK_BITS // (element_bits or BLOCK_BITS))
    return pieces(side, block) * block


def boxes_touched(regions: Iterable[Region], whole: Collection[int]) -> list[TouchedBox]:
    """One for each tensor, in the order of first use. `whole` has raw magics."""
    lengths: dict[tuple[int, int, int], list[dict[int, int]]] = {}
    for region in regions:
        sides = [side[0] for side in region.shape if len(side) == 1 and isinstance(side[0], int) and side[0] > 0]
        if sides and len(sides) == len(region.corner):
            key = region.tensor.raw_magic, region.tensor.element_bits, len(sides)
            axes = lengths.setdefault(key, [{} for _side in sides])
            for axis, corner, side in zip(axes, region.corner, sides, strict=True):
                axis[corner] = max(side, axis.get(corner, 0))
    return [
        TouchedBox(tuple(sum(a.values()) for a in axes), tuple(max(a.values()) for a in axes), bits, raw in whole)
        for (raw, bits, _rank), axes in lengths.items()
    ]


def vector_extent(sides: Shape, counts: Collection[int], own: Sequence[TouchedBox], nearby: Iterable[Shape]) -> Extent:
    """`counts` says how often each opcode of the line occurs, and `nearby` has other shapes of the loop body."""

    def seen_by_the_line(box: TouchedBox) -> Shape:
        piece = (*box.piece[:-1], padded(box.piece[-1], box.element_bits))
        is_cut = [
            moved == side or stored == side or (axis == len(sides) - 1 and box.piece[-1] < side < moved)
            for axis, (moved, stored, side) in enumerate(zip(piece, box.piece, sides, strict=True))
        ]
        return tuple(length if cut else side for length, cut, side in zip(box.shape, is_cut, sides, strict=True))

    boxes = [seen_by_the_line(box) for box in own if len(box.shape) == len(sides)]
    largest = max(boxes, key=lambda shape: tile_count(shape, sides), default=sides)
    likely = [shape for shape in boxes if tile_count(shape, sides) in counts] or [
        shape
        for shape in nearby
        if len(shape) == len(sides) and tile_count(shape, sides) in counts and all(map(int.__ge__, shape, largest))
    ]
    if likely:
        shape = max(likely, key=lambda shape: tile_count(shape, sides))
        return Extent(shape, tuple(map(max, zip(*likely, strict=True))))
    fewest, most = (pieces(choose(counts), tile_count(largest, sides)) for choose in (min, max))
    limit = tuple(length * most for length in largest)
    if boxes and all(box.is_whole for box in own):  # then the line has one opcode several times
        return Extent(largest, limit)
    return Extent((largest[0] * fewest, *largest[1:]), limit)


def cube_extent(
    starts: Sequence[tuple[Shape, int]], depth: int, loads: Shape, share_a_tensor: bool, own: Sequence[TouchedBox]
) -> Extent:
    """M, K and N, padded as the cube pads them.

    `starts` has the m, k and n of the matmuls that begin an output tile, with how often each occurs, and `depth` is K.
    `loads` says how many different strips of A and of B are loaded, each as deep as K.
    """
    outputs = sum(count for _sides, count in starts)
    heights, widths = (sum(sides[axis] * count for sides, count in starts) for axis in (0, 2))
    if any(loads):  # an operand that an earlier matmul left on the chip is never loaded
        loads = tuple(strips or outputs // max(loads) for strips in loads)
    if all(loads) and not any(outputs % strips for strips in loads):
        across, down = (outputs // strips for strips in loads)
        repeats, spare = divmod(outputs, across * down)
        if not spare and (repeats == 1 or not share_a_tensor):
            m, n = heights // (across * repeats), widths // (down * repeats)
            limit = m, depth * repeats, n  # a split K looks like a batch, but for the shapes of A and B
            if repeats > 1 and all(any(_is_about(box.shape, two) for box in own) for two in (limit[:2], limit[1:])):
                return Extent(limit, limit, splits_k=True)
            return Extent((m, depth, n), limit, repeats)
    widest = max(sides[2] for sides, _count in starts)
    return Extent((heights, depth, widest), (heights, depth * outputs, widths))


def _is_about(shape: Shape, matrix: Shape) -> bool:
    """Whether a shape is that of a matrix or of its transpose, but for padding."""
    return len(shape) == 2 and all(0 <= b - a < 64 for a, b in zip(sorted(shape), sorted(matrix), strict=True))
