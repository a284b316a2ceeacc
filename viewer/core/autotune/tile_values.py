"""The tiles that are worth a trial at one tile call."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import product
from math import gcd, inf, lcm, prod

import numpy as np

from viewer.core.analysis.tiling.settings import TileSetting
from viewer.core.autotune.trial import Setting, SettingKind, Value
from viewer.core.model.program import Tile
from viewer.core.progress import checkpoint

_CUTS = (*range(1, 9), 10, 12, 16, 20, 24, 32, 40, 48, 64, 96, 128, 192, 256, 512, 1024)
"""Into how many equal parts a side may be cut. Their products include those that fill 20, 24, 40 or 48 cores."""
_MOST_TILES, _MOST_DEPTHS = 800, 3
_MOST_SPILL = 1.2
"""What is alive at once is only modelled, and the best tile is often at the limit. So this much of a buffer may do."""
_LARGEST_BUFFER_BITS, _SUM_BITS = 8 * 256 * 1024, 32
"""No chip's UB or L0C holds more. It spares asking whether far larger tiles fit."""
_FINEST_CUT, _QUICK_PIECES = 16, 512
"""The compiler's time grows faster than the pieces in a loop step. So no tile makes more than this multiple of the
fewest that fit, nor more than both this many and the base, unless it must."""
_CUBE_STEP = 16
_ROW_STEP = 16
"""A row of so many elements fills whole blocks of 32 bytes, in half or single precision."""


def as_tile(setting: Setting, value: Value) -> Tile:
    assert isinstance(value, tuple)
    is_cube = setting.kind is SettingKind.CUBE_TILE
    return Tile(is_cube, value if is_cube else (value,))  # type: ignore[arg-type]


def as_value(tile: Tile) -> Value:
    return tile.shapes if tile.is_cube else tile.shapes[0]


def loaded_sides(tile: Tile) -> tuple[int, ...]:
    """The sides of what is loaded at once. For the cube those are m, k and n, with k's L1 side."""
    if not tile.is_cube:
        return tile.shapes[0]
    m, k, n = tile.shapes
    return m[0], k[1], n[0]


def parts(tiling: TileSetting, sides: Sequence[int]) -> list[int]:
    """Into how many parts each side of the extent is cut."""
    return [-(-whole // side) for whole, side in zip(tiling.extent, sides, strict=False)]


def tiles_that_fit(tiling: TileSetting, *, with_wider_l1: bool) -> list[Tile]:
    """Aligned tiles that cut the extent evenly and compile, from the largest down. One that barely spills is kept."""
    tiles: list[Tile] = []
    most_pieces, quick_pieces = inf, max(_QUICK_PIECES, prod(parts(tiling, loaded_sides(tiling.tile))))
    for pieces, tile in _cube_tiles(tiling, with_wider_l1) if tiling.is_cube else _vector_tiles(tiling):
        if pieces > most_pieces or len(tiles) == _MOST_TILES:
            break
        fit = tiling.fit(tile)
        if fit.compiles and fit.share <= _MOST_SPILL:
            tiles.append(tile)
        if fit.fits and most_pieces == inf:
            most_pieces = max(2 * pieces, min(_FINEST_CUT * max(pieces, 4), quick_pieces))
    return tiles


def tiles_near(tile: Tile) -> list[Tile]:
    """For a capture that holds no program: each side from half to four times itself. Trials must show what fits."""
    if not tile.is_cube:
        *rows, columns = tile.shapes[0]
        choices = [*(_scaled(side, 1) for side in rows), _scaled(columns, 2 * _ROW_STEP)]
        shapes = [sides for sides in product(*choices) if 1 <= 2 * prod(sides) / prod(tile.shapes[0]) <= 64]
        return [Tile(False, (sides,)) for sides in shapes]
    levels = [
        [tuple(side * l0 // axis[0] for side in axis) for l0 in _scaled(axis[0], _CUBE_STEP)] for axis in tile.shapes
    ]
    return [Tile(True, shapes) for shapes in product(*levels)]


def _scaled(side: int, step: int) -> list[int]:
    return [side // 2] * (side % (2 * step) == 0) + [side, 2 * side, 4 * side]


def _sides(whole: int, step: int, given: int) -> list[int]:
    """For each number of parts, the least side that makes so few. Powers of two keep copies aligned, so they stay."""
    even = {-(-whole // (cuts * step)) * step for cuts in _CUTS}
    powers = {2**power for power in range(whole.bit_length()) if 2**power % step == 0}
    return sorted(even | powers | ({given} if given < whole else set()))


def _shapes(tiling: TileSetting, most_elements: float) -> Iterator[tuple[int, tuple[int, ...]]]:
    """Sides for a tile, with the pieces that they cut a loop step into: the fewest first, then the longest rows."""
    *steps, last_step = tiling.steps
    if tiling.extent[-1] > _ROW_STEP:
        last_step = lcm(last_step, _ROW_STEP)
    shapes = np.ones((1, 0), np.int64)
    for sides in map(_sides, tiling.extent, (*steps, last_step), loaded_sides(tiling.tile)):
        shapes = np.column_stack([shapes.repeat(len(sides), axis=0), np.tile(sides, len(shapes))])
        shapes = shapes[shapes.prod(axis=1, dtype=float) <= most_elements]
    pieces = np.ceil(tiling.extent / shapes).prod(axis=1)
    for row in np.lexsort((-shapes[:, -1], pieces)):
        checkpoint()
        yield int(pieces[row]), tuple(shapes[row].tolist())


def _vector_tiles(tiling: TileSetting) -> Iterator[tuple[int, Tile]]:
    for pieces, sides in _shapes(tiling, _LARGEST_BUFFER_BITS / max(tiling.element_bits, 8)):
        yield pieces, Tile(False, (sides,))


def _cube_tiles(tiling: TileSetting, with_wider_l1: bool) -> Iterator[tuple[int, Tile]]:
    """L0 takes the largest share of L1's k that fits it, or half of that, which leaves room to load the next.

    Cutting k makes no more tasks, so each m and n gets only a few depths: the deepest that are round, and well apart.
    """
    step, whole_k = tiling.steps[1], tiling.extent[1]
    depths = defaultdict[tuple[int, int], list[int]](list)
    for pieces, (m, k, n) in _shapes(tiling, inf):
        is_round = k >= whole_k or whole_k % k == 0 or k.bit_count() == 1
        is_new = len(depths[m, n]) < _MOST_DEPTHS and all(3 * k <= 2 * depth for depth in depths[m, n])
        if not (is_round and is_new) or m * n * _SUM_BITS > _LARGEST_BUFFER_BITS:
            continue
        if tiling.fit(Tile(True, ((m, m), (gcd(step, k), k), (n, n)))).fits:
            depths[m, n].append(k)
            shares = (Tile(True, ((m, m), (share, k), (n, n))) for share in range(k, 0, -step) if k % share == 0)
            l0_k = next((tile.sides[1] for tile in shares if tiling.fit(tile).compiles), step)
            yield pieces, Tile(True, ((m, m), (l0_k, k), (n, n)))
            if l0_k % (2 * step) == 0:
                yield pieces, Tile(True, ((m, m), (l0_k // 2, k), (n, n)))
            if with_wider_l1 and 2 * m <= tiling.extent[0]:
                yield pieces, Tile(True, ((m, 2 * m), (l0_k, k), (n, n)))
            if with_wider_l1 and 2 * n <= tiling.extent[2]:
                yield pieces, Tile(True, ((m, m), (l0_k, k), (n, 2 * n)))
