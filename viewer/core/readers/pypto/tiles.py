"""Tiles in `program.json`: the settings that an operator is stamped with, and what its opcode does with a tile."""

import re
from functools import lru_cache

import msgspec

from viewer.core.model.program import Tile, TileRole

_CUBE_WORDS = 14
_ROLES = {
    r"A[tT]?_MULACC_.*": TileRole.ACCUMULATE,
    r"A[tT]?_MUL.*": TileRole.MATMUL,
    r"L1_TO_L0At": TileRole.TRANSPOSED_LOAD,
    r"PAIR.*": TileRole.PAIR,
    r"ROW.*LINE": TileRole.REDUCE_OTHER,
    r"ROW.*": TileRole.REDUCE_LAST,
    r"TRANSPOSE_.*": TileRole.TRANSPOSE,
    r".*SORT.*|TOPK.*|EXTRACT.*|GATHER.*|SCATTER.*|INDEX_.*|ONEHOT|CUM_.*|COMP_SWAP|MERGE": TileRole.WHOLE_AXIS,
    r"(.*COPY(?!SIGN)|.*_TO_|VIEW|ASSEMBLE|RESHAPE|.*ALLOC|.*SYNC|BAR\b|PHASE|.*_FLAG|NOP|HUB).*|": TileRole.NONE,
}


class _Settings(msgspec.Struct):
    vec: tuple[int, ...] = ()
    cube: tuple[int, ...] = ()
    """Seven 64-bit numbers as 32-bit words, low word first: two for m, three for k and two for n."""


@lru_cache(maxsize=256)
def tiles_in(stored: bytes) -> tuple[Tile | None, Tile | None]:
    """The cube's tile and the vector's. None for one that is unset, or laid out as no known version writes it."""
    try:
        settings = msgspec.json.decode(stored, type=_Settings)
    except msgspec.ValidationError:
        return None, None
    vector = Tile(False, (settings.vec,)) if min(settings.vec, default=0) > 0 else None
    sizes, high_words = settings.cube[:_CUBE_WORDS:2], settings.cube[1:_CUBE_WORDS:2]
    if len(settings.cube) < _CUBE_WORDS or any(high_words) or min(sizes) <= 0:
        return None, vector
    k = sizes[2:4] if sizes[3] == sizes[4] else sizes[2:5]  # the third is B's own, and by default the same as A's
    return Tile(True, (sizes[:2], k, sizes[5:])), vector


@lru_cache(maxsize=1024)
def role_of(opcode: str) -> TileRole:
    return next((role for pattern, role in _ROLES.items() if re.fullmatch(pattern, opcode)), TileRole.ELEMENTWISE)
