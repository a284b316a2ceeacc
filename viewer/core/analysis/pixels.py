"""Which slice each pixel of a track shows: the longest of those that touch it.

Where a track has more slices in view than pixels, time is cut into buckets of a power of two nanoseconds, no wider
than a pixel, and only the longest slice that starts in each is looked at. Which that is, is worked out once.
"""

from collections.abc import Sequence

import numpy as np

from viewer.core.model.arrays import NONE, Ints, ranges, run_starts
from viewer.core.model.timeline import Slices
from viewer.core.progress import blocks

_NEVER_OUTDONE = 64
_SLICES_AT_ONCE = 1 << 16


class SlicesByPixel:
    def __init__(self, slices: Slices) -> None:
        self._slices = slices
        self._outdone_at = np.empty(len(slices), np.uint8)
        """For each slice, the k from which its bucket of 2^k ns holds a longer one."""
        for block in blocks(len(slices), _SLICES_AT_ONCE):
            rows = slice(block.start, block.stop)
            track = np.cumsum(run_starts(slices.lane[rows], slices.depth[rows]), dtype=np.int32)
            self._outdone_at[rows] = _outdone_at(track, slices.start_ns[rows], slices.end_ns[rows])

    def in_view(self, tracks: Sequence[range], begin_ns: int, end_ns: int, width_px: int) -> Ints:
        """The slice or NONE for each pixel, track after track. However short, a slice touches one."""
        found = [self._worth_a_look(track, begin_ns, end_ns, width_px) for track in tracks]
        rows, placed_ns = (np.concatenate(column) for column in zip(*found, strict=True))
        start_ns, stop_ns = self._slices.start_ns[rows], self._slices.end_ns[rows]
        track_px = np.repeat(width_px * np.arange(len(tracks)), [len(own) for own, _ in found])

        px_per_ns = width_px / (end_ns - begin_ns)
        first = track_px + ((placed_ns - begin_ns) * px_per_ns).clip(0, width_px - 1).astype(np.int64)
        last = track_px + np.ceil(((stop_ns - begin_ns) * px_per_ns).clip(1, width_px)).astype(np.int64) - 1
        np.minimum(last[:-1], first[1:], out=last[:-1])  # on a flat lane, the next may begin before one ends
        return _longest_by_pixel(rows, stop_ns - start_ns, first, last, width_px * len(tracks))

    def _worth_a_look(self, track: range, begin_ns: int, end_ns: int, width_px: int) -> tuple[Ints, Ints]:
        """The slices, and the time at which to draw each: its start, or the middle of its bucket."""
        start_ns = self._slices.start_ns
        first, stop = (track.start + start_ns[track.start : track.stop].searchsorted((begin_ns, end_ns))).tolist()
        if first > track.start and self._slices.end_ns[first - 1] > begin_ns:
            first -= 1
        scale = ((end_ns - begin_ns) // width_px).bit_length() - 1
        if stop - first <= width_px or scale <= 0:
            return np.arange(first, stop), start_ns[first:stop]
        # Its rival may be out of view, so one that is outdone at the very edge leaves a pixel empty.
        rows = first + np.flatnonzero(self._outdone_at[first:stop] > scale)
        return rows, start_ns[rows] >> scale << scale | 1 << scale - 1


def _outdone_at(track: Ints, start_ns: Ints, end_ns: Ints) -> Ints:
    """A knock-out: at each scale, neighbours that have come into one bucket meet, and the shorter drops out."""
    outdone_at = np.full(len(track), _NEVER_OUTDONE, np.uint8)
    rows, length_ns = np.arange(len(track)), end_ns - start_ns
    scale = 0
    while len(pairs := np.flatnonzero(track[:-1] == track[1:])):
        differing_bits = (start_ns[:-1] ^ start_ns[1:]).view(np.uint64)[pairs]
        scale = max(scale, int(differing_bits.min()).bit_length())
        if scale >= _NEVER_OUTDONE:  # they lie on either side of time 0
            break
        left = pairs[differing_bits < 1 << scale]
        losers = left + (length_ns[left] >= length_ns[left + 1])
        outdone_at[rows[losers]] = scale
        stays = np.flatnonzero(outdone_at[rows] == _NEVER_OUTDONE)
        rows, track, start_ns, length_ns = rows[stays], track[stays], start_ns[stays], length_ns[stays]
    return outdone_at


def _longest_by_pixel(rows: Ints, length_ns: Ints, first: Ints, last: Ints, pixel_count: int) -> Ints:
    """Each slice covers the pixels from `first` to `last`, and has those between to itself."""
    last = np.maximum(first, last)
    longest_ns = np.zeros(pixel_count, np.int64)
    for end in (first, last):
        np.maximum.at(longest_ns, end, length_ns)
    shown = np.full(pixel_count, NONE)
    wide = np.flatnonzero(last - first > 1)
    between = last[wide] - first[wide] - 1
    shown[ranges(first[wide] + 1, between)] = np.repeat(rows[wide], between)
    for end in (last, first):
        wins = np.flatnonzero(length_ns == longest_ns[end])
        shown[end[wins]] = rows[wins]
    return shown
