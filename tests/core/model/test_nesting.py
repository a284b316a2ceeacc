import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from viewer.core.model.nesting import depths


def first_free_depth(spans):
    free_at, result = [], []
    for start, end in spans:
        depth = next((depth for depth, time in enumerate(free_at) if time <= start), len(free_at))
        free_at[depth : depth + 1] = [end]
        result.append(depth)
    return result


def nested(spans):
    return depths(*np.array(spans).T).tolist()


@given(st.lists(st.tuples(st.integers(0, 40), st.integers(0, 15)), min_size=1, max_size=40))
def test_each_slice_takes_the_first_free_depth(pairs):
    spans = sorted(((start, start + length) for start, length in pairs), key=lambda span: (span[0], -span[1]))
    assert nested(spans) == first_free_depth(spans)


def test_deep_stacks_and_long_staircases():
    assert nested([(depth, 1000 - depth) for depth in range(300)]) == list(range(300))
    assert nested([(10 * step, 10 * step + 15) for step in range(1000)]) == [0, 1] * 500
