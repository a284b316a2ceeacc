"""What a case's description says about its kernel."""

import re
from typing import NamedTuple

_KIND = re.compile(r"catlass_gemm_(.+)(?:_[^_]*x[^_]*){5}_[^_]*")
_TILE = re.compile(r"(\d{1,9})x(\d{1,9})x(\d{1,9})")


class Tiling(NamedTuple):
    """A kernel's tiles and swizzle, named and ordered as the tuner prints them and not as the description does."""

    l0_tile_shape: str = ""
    l1_tile_shape: str = ""
    swizzle: str = ""


def tiling_of(description: str) -> Tiling:
    """The tuner's own rule: cut at the last three underscores, and check nothing."""
    rest, _, swizzle = description.rpartition("_")
    if not rest:
        return Tiling()
    rest, _, l0_tile = rest.rpartition("_")
    if not rest:
        return Tiling(swizzle=swizzle)
    _, underscore, l1_tile = rest.rpartition("_")
    return Tiling(l0_tile, l1_tile if underscore else "", swizzle)


def kind_of(description: str) -> str:
    """A kernel's kind, such as `00_basic_matmul`. Empty unless the CATLASS generator wrote the description."""
    match = _KIND.fullmatch(description)
    return match[1] if match else ""


def tile_side(tile: str, axis: int) -> str:
    """M, N or K of a tile like `64x128x32`. Empty for any other text."""
    match = _TILE.fullmatch(tile)
    return match[axis + 1] if match else ""
