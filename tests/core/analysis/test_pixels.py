import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from viewer.core.analysis.pixels import SlicesByPixel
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
