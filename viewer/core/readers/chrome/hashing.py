"""Turns opaque ids of any length into numbers that sort fast, and that are the same in every process."""

from collections.abc import Sequence
from hashlib import blake2b

import numpy as np

from viewer.core.model.arrays import Ints

_LONGEST_BYTES = 128
_ODD_CONSTANT = np.uint64(0x9E3779B97F4A7C15)


def hashes(keys: Sequence[str]) -> Ints:
    """64 bits each: among ten million keys, two collide in about one trace out of 400,000."""
    encoded = list(map(str.encode, keys))
    longest = max(map(len, encoded), default=0)
    if longest > _LONGEST_BYTES:
        encoded = [key if len(key) <= _LONGEST_BYTES else blake2b(key).digest() for key in encoded]
    word_count = min(longest, _LONGEST_BYTES) // 8 + 1
    words = np.array(encoded, f"S{8 * word_count}").view(np.uint64).reshape(-1, word_count)
    # A word of zeros mixes to zero, so the padding, which differs from block to block, adds nothing.
    words = words * (np.arange(1, 2 * word_count, 2, dtype=np.uint64) * _ODD_CONSTANT)
    for _ in range(3):
        words ^= words >> np.uint64(31)
        words *= _ODD_CONSTANT
    total: Ints = (words ^ words >> np.uint64(31)).sum(axis=1).view(np.int64)
    return total
