"""Which slice each pixel of a track shows: the longest of those that touch it.

Where a track has more slices in view than pixels, time is cut into buckets of a power of two nanoseconds, no wider
than a pixel, and only the longest slice that starts in each is looked at. Which that is, is worked out once. The
winners of ever wider buckets are also copied out, side by side, so that a far view reads no more than a near one.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from viewer.core.model.arrays import NONE, Ints, ranges, run_starts
from viewer.core.model.timeline import Slices
from viewer.core.progress import blocks, checkpoint

_NEVER_OUTDONE = 64
_SLICES_AT_ONCE = 1 << 16
_LARGEST_COPY, _NEXT_COPY = 1 / 8, 2 / 3
"""The most that a copy of winners may hold: as a share of all the slices, and of the copy before."""


class _Spans(NamedTuple):
    rows: Ints
    start_ns: Ints
    length_ns: Ints

    def at(self, places: Ints | slice) -> "_Spans":
        return _Spans(self.rows[places], self.start_ns[places], self.length_ns[places])


class _Winners(NamedTuple):
    """The longest slice of each bucket of 2^scale ns."""

    scale: int
    spans: _Spans
    outdone_at: Ints


class SlicesByPixel:
    def __init__(self, slices: Slices) -> None:
        self._slices = slices
        self._outdone_at = np.empty(len(slices), np.uint8)
        """For each slice, the k from which its bucket of 2^k ns holds a longer one."""
        outdone_counts = np.zeros(_NEVER_OUTDONE + 1, np.int64)
        for block in blocks(len(slices), _SLICES_AT_ONCE):
            rows = slice(block.start, block.stop)
            track = np.cumsum(run_starts(slices.lane[rows], slices.depth[rows]), dtype=np.int32)
            self._outdone_at[rows] = _outdone_at(track, slices.start_ns[rows], slices.end_ns[rows])
            outdone_counts += np.bincount(self._outdone_at[rows], minlength=len(outdone_counts))

        self._copies: list[_Winners] = []
        room = _LARGEST_COPY * len(slices)
        for scale, left in enumerate((len(slices) - outdone_counts.cumsum()).tolist()):
            if 0 < left <= room:
                checkpoint()
                winners, room = self._winners_among(range(len(slices)), scale), _NEXT_COPY * left
                self._copies.append(_Winners(scale, winners, self._outdone_at[winners.rows]))

    def in_view(self, tracks: Sequence[range], begin_ns: int, end_ns: int, width_px: int) -> Ints:
        """The slice or NONE for each pixel, track after track. However short, a slice touches one."""
        found = [self._worth_a_look(track, begin_ns, end_ns, width_px) for track in tracks]
        rows, placed_ns, length_ns = (np.concatenate(column) for column in zip(*found, strict=True))
        track_px = np.repeat(width_px * np.arange(len(tracks)), [len(candidates) for candidates, *_ in found])
        px_per_ns = width_px / (end_ns - begin_ns)
        first = track_px + ((placed_ns - begin_ns) * px_per_ns).clip(0, width_px - 1).astype(np.int64)

        # Under half a pixel is less than a bucket, so a track that is busy with such slices starts one in every pixel.
        long = np.flatnonzero(length_ns >= (end_ns - begin_ns) // (2 * width_px))
        stop_px = np.ceil(((self._slices.end_ns[rows[long]] - begin_ns) * px_per_ns).clip(1, width_px))
        last = track_px[long] + stop_px.astype(np.int64) - 1
        following = np.append(first, width_px * len(tracks))[long + 1]
        last = last.clip(first[long], following)  # on a flat lane, the next may begin before one ends
        return _longest_by_pixel(rows, length_ns, first, long, last, width_px * len(tracks))

    def _worth_a_look(self, track: range, begin_ns: int, end_ns: int, width_px: int) -> tuple[Ints, Ints, Ints]:
        """The slices, the time at which to draw each (its start, or the middle of its bucket), and their lengths."""
        starts_ns, ends_ns = self._slices.start_ns, self._slices.end_ns
        first, stop = (track.start + starts_ns[track.start : track.stop].searchsorted((begin_ns, end_ns))).tolist()
        if first > track.start and ends_ns[first - 1] > begin_ns:
            first -= 1
        scale = ((end_ns - begin_ns) // width_px).bit_length() - 1
        if stop - first <= width_px or scale <= 0:
            return np.arange(first, stop), starts_ns[first:stop], ends_ns[first:stop] - starts_ns[first:stop]
        # Its rival may be out of view, so one that is outdone at the very edge leaves a pixel empty.
        winners = self._winners_among(range(first, stop), scale)
        middle_ns = winners.start_ns & -(1 << scale) | 1 << scale - 1
        return winners.rows, middle_ns, winners.length_ns

    def _winners_among(self, rows: range, scale: int) -> _Spans:
        """From the smallest copy that has them all."""
        for copy in reversed(self._copies):
            if copy.scale <= scale:
                first, stop = copy.spans.rows.searchsorted((rows.start, rows.stop)).tolist()
                spans = copy.spans.at(slice(first, stop))
                return spans if copy.scale == scale else spans.at(np.flatnonzero(copy.outdone_at[first:stop] > scale))
        won = rows.start + np.flatnonzero(self._outdone_at[rows.start : rows.stop] > scale)
        start_ns = self._slices.start_ns.take(won)
        return _Spans(won, start_ns, self._slices.end_ns.take(won) - start_ns)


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


def _longest_by_pixel(rows: Ints, length_ns: Ints, first: Ints, long: Ints, last: Ints, pixel_count: int) -> Ints:
    """Each slice touches its `first` pixel. The `long` ones reach to their `last`, and own those between.

    A slice's claim is its length above its place, so that the largest claim on a pixel also says whose it is.
    """
    place_bits = len(rows).bit_length()
    claims = length_ns.clip(max=(1 << 63 - place_bits) - 1) << place_bits | np.arange(1, len(rows) + 1)
    best = np.zeros(pixel_count, np.int64)
    between = (last - first[long] - 1).clip(min=0)
    best[ranges(first[long] + 1, between)] = np.repeat(claims[long], between)
    np.maximum.at(best, first, claims)
    np.maximum.at(best, last, claims[long])
    return np.append(NONE, rows).take(best & (1 << place_bits) - 1)
