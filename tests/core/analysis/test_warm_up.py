import pytest

from viewer.core.analysis.structure.warm_up import warm_up_count


@pytest.mark.parametrize(
    ("times", "count"),
    [
        ([], 0),
        ([900], 0),
        ([476, 154, 153, 154, 175, 155, 154, 165, 151, 163], 1),
        ([476, 154], 1),
        ([900, 400, 100, 100, 100], 2),
        ([400, 900, 100, 100, 100], 2),
        ([900, 110, 100, 100, 100], 1),
        ([130, 100, 100, 100], 1),
        ([130, 100, 100], 0),
        ([110, 100, 100, 100], 0),
        ([500, 100, 100, 500, 100, 100], 0),
        ([500, 500, 500, 100, 100], 0),
        ([100, 900, 100, 100], 0),
    ],
)
def test_a_warm_up_is_a_slow_start_that_does_not_recur(times, count):
    assert warm_up_count(times) == count


def test_more_tokens_are_no_warm_up():
    assert [warm_up_count([800, 100, 100], tokens) for tokens in ([8000, 1000, 1000], [1000] * 3)] == [0, 1]
