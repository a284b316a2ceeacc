import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from viewer.core.model import arrays


@given(st.lists(st.tuples(st.integers(-9, 9), st.integers(0, 4))), st.integers(1, 5))
def test_ranges_are_the_same_in_pieces_of_any_size(monkeypatch, pairs, at_once):
    monkeypatch.setattr(arrays, "_ROWS_AT_ONCE", at_once)
    starts, counts = np.array(pairs, np.int64).reshape(-1, 2).T
    assert arrays.ranges(starts, counts).tolist() == [n for start, count in pairs for n in range(start, start + count)]


@given(st.lists(st.sampled_from([0, 1, 254, 255, 256, 65_534, 65_535, 65_536])))
def test_the_order_is_stable_at_the_edges_of_narrow_types(ids):
    assert arrays.stable_order(np.array(ids, np.int64)).tolist() == sorted(range(len(ids)), key=ids.__getitem__)
