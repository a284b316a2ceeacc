"""The tiles that are worth pricing for a setting."""

from collections.abc import Iterator, Sequence
from itertools import product
from math import isqrt, lcm, prod

from viewer.core.analysis.tiling.extents import Shape, padded, pieces
from viewer.core.analysis.tiling.settings import TileSetting
from viewer.core.model.program import Tile

_MOST_CANDIDATES = 1500
_LONGEST_SIDE, _LONGEST_CUBE_SIDE = 1 << 17, 1024
_SHORTEST_ROW_BYTES = 256
"""What the vector unit handles at once."""
_DEPTHS_IN_L1 = 3


def tiles_to_try(setting: TileSetting) -> Iterator[Tile]:
    """Those that cut the tensors evenly, or by powers of two, and fit the buffers without spilling."""
    return _cube_tiles(setting) if setting.is_cube else _vector_tiles(setting)


def in_step(setting: TileSetting, tile: Tile, other: TileSetting) -> Tile | None:
    """The tile that keeps another setting's lines in the same tasks as this one's, if there plainly is one."""
    if other.tile == setting.tile:
        return tile
    if setting.is_cube:  # matmuls that follow each other share their rows
        rows = tile.shapes[0]
        return Tile(True, (rows, *other.tile.shapes[1:])) if other.extent[0] == setting.extent[0] else None
    sides = list(other.sides)
    for axis, (old, new, length) in enumerate(zip(setting.sides, tile.sides, setting.extent, strict=False)):
        if min(old, length) != min(new, length):
            places = (place for place in (axis, axis + len(sides) - len(tile.sides)) if 0 <= place < len(sides))
            alike = [place for place in places if (other.sides[place], other.extent[place]) == (old, length)]
            if not alike:
                return None
            sides[alike[0]] = new
    return other.with_sides(sides)


def _sides(length: int, step: int, today: int, longest: int) -> list[int]:
    whole = pieces(length, step) * step
    divisors = (
        side for low in range(1, min(isqrt(whole), longest) + 1) if whole % low == 0 for side in (low, whole // low)
    )
    powers = (step << shift for shift in range(longest.bit_length()))
    sides = {side for side in (*divisors, *powers) if side % step == 0 and side <= min(whole, longest)}
    return sorted(sides - {whole} | {today} if today >= length else sides | {today})


def _vector_tiles(setting: TileSetting) -> Iterator[Tile]:
    bits, today = setting.element_bits or 32, setting.sides
    steps = [*setting.steps[:-1], lcm(setting.steps[-1], padded(1, min(bits, 16)))]
    choices = [_sides(*axis, _LONGEST_SIDE) for axis in zip(setting.extent, steps, today, strict=False)]
    shortest = min(today[-1], setting.extent[-1], _SHORTEST_ROW_BYTES * 8 // bits)
    choices[-1] = [side for side in choices[-1] if side >= shortest]
    while prod(map(len, choices)) > _MOST_CANDIDATES:
        axis = max(range(len(choices)), key=lambda axis: len(choices[axis]))
        choices[axis] = sorted({*choices[axis][::-2], today[axis]}) if len(choices[axis]) > 3 else [today[axis]]
    for sides in product(*choices):
        if _keeps_reductions_whole(setting, sides) and setting.fit(tile := setting.with_sides(sides)).fits:
            yield tile


def _keeps_reductions_whole(setting: TileSetting, sides: Shape) -> bool:
    """PyPTO turns a reduction that is cut into a chain of tasks, whose times the model does not know."""
    whole = (axis for axis in setting.reduced_axes if setting.sides[axis] >= setting.extent[axis])
    return setting.spills or all(sides[axis] >= setting.extent[axis] for axis in whole)


def _cube_tiles(setting: TileSetting) -> Iterator[Tile]:
    axes = zip(setting.extent, setting.steps, setting.sides, strict=True)
    rows, depths, columns = (_sides(*axis, _LONGEST_CUBE_SIDE) for axis in axes)
    depth = setting.extent[1]
    even = [k for k in reversed(depths) if depth % k == 0 or k >= depth] or depths[::-1]
    for m, n in product(rows, columns):
        # Today's k in L0 is kept if it fits, as the number of loads depends only on k in L1.
        if k := next((k for k in (setting.sides[1], *even) if setting.fit(setting.with_sides((m, k, n))).fits), None):
            tiles = (Tile(True, ((m, m), (k, in_l1), (n, n))) for in_l1 in _depths_in_l1(depth, k))
            yield from [tile for tile in tiles if setting.fit(tile).fits][-_DEPTHS_IN_L1:]


def _depths_in_l1(depth: int, k: int) -> Sequence[int]:
    return _sides(depth, k, k, _LONGEST_SIDE)
