import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from viewer.core.analysis.timeline.pixels import SlicesByPixel
from viewer.core.model.builder import arrange, draft_slices
from viewer.core.model.columns import Text
from viewer.core.model.timeline import Lane

EPOCH_NS = 1 << 60


def laid_out(*lanes, origin_ns=0):
    """Each lane is a list of a gap and a length."""
    times = [origin_ns + np.cumsum(lane).reshape(-1, 2) for lane in lanes]
    lane, (start_ns, end_ns) = np.repeat(range(len(lanes)), list(map(len, lanes))), np.concatenate(times).T
    draft = draft_slices(lane, start_ns, end_ns, Text.repeat("x", len(lane)))
    return arrange([Lane("g", str(number), flat=True) for number in range(len(lanes))], draft)[0]


def lengths_shown(slices, tracks, *view):
    shown = SlicesByPixel(slices).in_view(tracks, *view)
    return np.where(shown >= 0, (slices.end_ns - slices.start_ns)[shown], -1).tolist()


lanes = st.lists(st.tuples(st.integers(0, 9), st.sampled_from([0, 1, 2, 3, 4, 5, 70])), min_size=1, max_size=80)


@given(lanes, lanes, st.sampled_from([1, 2, 8, 32]), st.integers(0, 3), st.sampled_from([0, -128, EPOCH_NS]))
def test_a_pixel_shows_the_longest_slice_that_touches_it(one, other, ns_per_px, first_px, origin_ns):
    slices = laid_out(one, other, origin_ns=origin_ns)
    tracks, begin_ns = [*slices.tracks(0), *slices.tracks(1)], origin_ns + first_px * ns_per_px
    shown = lengths_shown(slices, tracks, begin_ns, begin_ns + 6 * ns_per_px, 6)
    for place, length_ns in enumerate(shown):
        left_ns = begin_ns + place % 6 * ns_per_px
        spans = [(int(slices.start_ns[row]), int(slices.end_ns[row])) for row in tracks[place // 6]]
        touching = [
            (start, end - start)
            for start, end in spans
            if start < left_ns + ns_per_px and max(end, start + 1) > left_ns
        ]
        # A slice that is shorter than a pixel need count only in the one where it starts.
        sure = [length for start, length in touching if start >= left_ns or length >= ns_per_px]
        assert length_ns in [-1, *(length for _, length in touching)]
        assert length_ns >= max(sure, default=-1)


@pytest.mark.parametrize("width_px", [97, 130, 1000])
def test_a_busy_track_has_no_holes_and_loses_no_outlier(width_px):
    lengths_ns = np.random.default_rng(1).integers(1, 9, 200_000)
    lengths_ns[[777, 150_001]] = 40, 50
    slices = laid_out([(1, length_ns) for length_ns in lengths_ns.tolist()], origin_ns=EPOCH_NS)
    shown = lengths_shown(slices, slices.tracks(0), EPOCH_NS, int(slices.end_ns[-1]), width_px)
    assert set(shown) == {8, 40, 50}


@pytest.mark.parametrize("length_ns", [30, 49, 50, 63, 64, 65, 99, 100, 140])
@pytest.mark.parametrize("ns_per_px", [64, 100, 127])
def test_slices_of_about_a_pixel_leave_no_hole_between_them(length_ns, ns_per_px):
    slices = laid_out([(0, length_ns)] * 3000, origin_ns=EPOCH_NS)
    begin_ns = EPOCH_NS + 1234
    assert set(lengths_shown(slices, slices.tracks(0), begin_ns, begin_ns + 500 * ns_per_px, 500)) == {length_ns}


@pytest.mark.parametrize("scale", range(4, 17))
def test_every_zoom_shows_the_longest_slice_of_each_pixel(scale):
    """Far views read copies of the winners, and near ones the slices themselves. A slice starts every 16 ns."""
    lengths_ns = np.random.default_rng(scale).integers(0, 5, (2, 1 << 15))
    lengths_ns[:, 5::777] = np.arange(43) % 3 + 5
    lanes = [np.column_stack([16 - np.append(16, lengths[:-1]), lengths]) for lengths in lengths_ns]
    slices, width_px = laid_out(*lanes, origin_ns=EPOCH_NS), 8
    shown = lengths_shown(slices, [*slices.tracks(0), *slices.tracks(1)], EPOCH_NS, EPOCH_NS + (8 << scale), width_px)
    in_view = lengths_ns[:, : width_px << scale - 4]
    assert shown == in_view.reshape(2 * width_px, -1).max(axis=1).tolist()


def test_a_slice_of_years_still_wins_its_pixels():
    slices = laid_out([(0, 5), (0, 1 << 61), (0, 5)])
    assert lengths_shown(slices, slices.tracks(0), 0, (1 << 61) + 10, 4) == [1 << 61] * 4
