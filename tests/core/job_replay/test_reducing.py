"""A rank's paths between its collectives, against a replay of its whole network."""

import numpy as np
import pytest

import viewer
from tests.simulated.training import TrainingJob
from viewer.core.cluster.records import record_of
from viewer.core.job_replay.longest_paths import longest_paths
from viewer.core.job_replay.rank_to_replay import RankToReplay
from viewer.core.whatif.changes import ScaleHost
from viewer.core.whatif.predicting import predict
from viewer.core.whatif.scenario import Scaling, Scenario


def first_rank(folder, **fields):
    part = viewer.load(TrainingJob(tp=2, dp=2, **fields).write(folder, ranks=[0])).part()
    return RankToReplay(record_of(part, 0), part)


def span_alone_ns(paths):
    """With no other rank, a collective takes its scaled duration. The edges are followed until nothing moves."""
    stretches, durations_ns = paths.stretches, np.rint(paths.duration_ns * paths.transfer_factor).tolist()
    edges = [*zip(stretches.source.tolist(), stretches.target.tolist(), stretches.length_ns.tolist(), strict=True)]
    edges += [(2 + 2 * row, 3 + 2 * row, duration_ns) for row, duration_ns in enumerate(durations_ns)]
    time_ns, before = {0: 0}, None
    while time_ns != before:
        before = dict(time_ns)
        for source, target, length_ns in edges:
            if source in time_ns:
                time_ns[target] = max(time_ns.get(target, -np.inf), time_ns[source] + length_ns)
    return time_ns[1] - paths.begin_ns


@pytest.mark.parametrize("largest_reach", [1, 2, 4])
@pytest.mark.parametrize("cuda", [False, True])
def test_any_changes_give_the_same_span(tmp_path, monkeypatch, largest_reach, cuda):
    monkeypatch.setattr("viewer.core.job_replay.reaches._LARGEST_REACH", largest_reach)
    rank, random = first_rank(tmp_path, layers=3, kernel_us=40, cuda=cuda), np.random.default_rng(1)
    tasks = np.arange(len(rank.analyses.part.tasks))
    for _ in range(10):
        factors = np.exp(random.normal(0, 1, len(tasks)))
        changes = [Scaling(tasks, factors), ScaleHost(float(random.uniform(0.2, 5)))]
        assert span_alone_ns(rank.paths(changes)) == predict(Scenario(rank.analyses, changes)).predicted_ns


def test_overlapping_collectives_leave_it_sparse(tmp_path):
    paths = first_rank(tmp_path, layers=20, steps=3).measured
    assert len(paths.arrival_ns) > 300
    assert len(paths.stretches) < 4 * len(paths.arrival_ns)


def test_collectives_matched_in_an_impossible_order_do_not_hang():
    """Two ranks, 0→1→2→3 and 4→5→6→7, come to the meetings 8 and 9 in opposite orders."""
    along = [(node, node + 1, 10) for node in (0, 1, 2, 4, 5, 6)]
    meetings = [(0, 8, 0), (6, 8, -20), (8, 1, 10), (8, 7, 30), (4, 9, 0), (2, 9, -20), (9, 5, 10), (9, 3, 30)]
    time_ns, _cause, unmet = longest_paths(*np.array(along + meetings).T, 10, 8)
    assert (time_ns.tolist(), unmet) == ([0, 10, 20, 30, 0, 10, 20, 30, 0, 0], 2)
