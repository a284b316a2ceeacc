import numpy as np
import pytest

from viewer.core.cluster.outliers import outliers


def found(times):
    return {outlier.row: round(outlier.excess_ns) for outlier in outliers(np.array(times, np.float64), least_ns=3)}


@pytest.mark.parametrize(("ranks", "steps", "noise"), [(4, 3, 4), (8, 3, 4), (4, 10, 8), (64, 2, 2)])
def test_noise_is_rarely_taken_for_a_slow_rank_and_does_not_hide_one(ranks, steps, noise):
    jobs = np.random.default_rng(0).normal(100, noise, (200, ranks, steps))
    assert sum(bool(found(job)) for job in jobs) <= 8
    jobs[:, 1] += 10 * noise
    assert sum(1 in found(job) for job in jobs) >= 192


def test_a_pause_that_hits_each_rank_in_turn_is_nobodys_fault():
    assert found(100 + 40 * np.eye(4)) == {}


def test_pauses_that_keep_hitting_one_rank_are():
    assert found([[100] * 6, [100, 160, 100, 100, 160, 100], *[[100] * 6] * 2]) == {1: 20}


def test_only_shared_steps_count():
    assert found([[160, 100, 100], [np.nan, 120, 120], [160, 100, np.nan]]) == {1: 20}
