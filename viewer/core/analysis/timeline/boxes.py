"""Which of many rectangles each pixel shows. The cost follows the pixels, however the rectangles overlap."""

import numpy as np

from viewer.core.model.arrays import NONE, Ints


def boxes_by_pixel(left: Ints, right: Ints, top: Ints, bottom: Ints, width: int, height: int) -> Ints:
    """Rows of pixels, each with a rectangle's place or NONE. Where several meet, the one that reaches furthest right.

    The rectangles are half-open, not empty, and within the picture.
    """
    shift = len(left).bit_length()
    kind = np.int32 if (width + 1) << shift < 1 << 31 else np.int64
    key = (right << shift | np.arange(len(left))).astype(kind)
    # Two runs of 2**level rows cover a rectangle's left side. Each level hands its runs down as halves.
    levels = np.log2(bottom - top).astype(np.int64)
    sides = np.zeros((height, width), kind)
    for level in range(int(levels.max(initial=0)), -1, -1):
        own, run = np.flatnonzero(levels == level), 1 << level
        for first in (top[own], bottom[own] - run):
            np.maximum.at(sides.ravel(), first * width + left[own], key[own])
        if half := run // 2:
            sides[half:] = np.maximum(sides[half:], sides[:-half])
    furthest = np.maximum.accumulate(sides, axis=1)
    past_pixel = (np.arange(1, width + 1) << shift).astype(kind)
    return np.where(furthest >= past_pixel, furthest & (1 << shift) - 1, NONE)
