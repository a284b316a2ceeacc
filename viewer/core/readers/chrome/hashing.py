"""Turns opaque ids of any length into numbers that sort fast, and that are the same in every process."""

from collections.abc import Sequence
from hashlib import blake2b

import msgspec
import numpy as np
from numpy.typing import NDArray

from viewer.core.model.arrays import Ints
from viewer.core.model.columns import Text

_LONGEST_BYTES = 128
_ODD_CONSTANT = np.uint64(0x9E3779B97F4A7C15)
_as_lines = msgspec.json.Encoder().encode_lines


def hashes(values: Sequence[object]) -> Ints:
    """64 bits each: among ten million values, two collide in about one trace out of 400,000.

    It is their JSON that is hashed, less its quotes, because writers give one id both as 7 and as "7".
    """
    keys = _as_lines(values).replace(b'"', b"").splitlines()
    longest = max(map(len, keys), default=0)
    if longest > _LONGEST_BYTES:
        keys = [key if len(key) <= _LONGEST_BYTES else blake2b(key).digest() for key in keys]
    word_count = min(longest, _LONGEST_BYTES) // 8 + 1
    return _mixed(np.array(keys, f"S{8 * word_count}").view(np.uint64).reshape(-1, word_count).T)


def text_hashes(text: Text) -> Ints:
    return hashes(text.values)[text.ids]


def combined(*columns: Ints) -> Ints:
    """One hash for each row of several columns of hashes."""
    return _mixed(np.array(columns).view(np.uint64))


def _mixed(columns: NDArray[np.uint64]) -> Ints:
    """A word of zeros mixes to zero, so padding, which differs from block to block, adds nothing."""
    weights = np.arange(1, 2 * len(columns), 2, dtype=np.uint64) * _ODD_CONSTANT
    words = np.multiply(columns, weights[:, None], order="C")
    for _ in range(3):
        words ^= words >> np.uint64(31)
        words *= _ODD_CONSTANT
    total: Ints = (words ^ words >> np.uint64(31)).sum(axis=0).view(np.int64)
    return total
