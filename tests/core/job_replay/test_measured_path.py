"""The job's critical path as users get it, and following a wait, against the simulator's truth."""

import numpy as np
import pytest

import viewer
from tests.simulated.training import TrainingJob
from viewer.core.cluster.following import is_for_absent, waits_behind
from viewer.core.job_replay.measured_path import CAUSES, MeasuredPath
from viewer.core.pages.cluster import cluster_page
from viewer.core.pages.following import follow_wait
from viewer.core.pages.job_path import path_rows
from viewer.core.tables.job_path import JOB_PATH
from viewer.core.workspace.job import Job, WorkerOptions
from viewer.core.workspace.source import Source


def cluster_of(folder):
    return Job.at(Source(folder)).cluster(WorkerOptions())


def rows_of(cluster, member, role):
    """A member's collectives in one group, the longest wait first."""
    groups = [name for name, group in cluster.numbering.groups.items() if group.role.startswith(role)]
    rows = np.flatnonzero((cluster.matched.member == member) & cluster.matched.rows.group.where(groups.__contains__))
    return rows[np.argsort(-cluster.waits.wait_ns[rows])].tolist()


def awaited(cluster, row):
    return [int(cluster.matched.member[cluster.matched.last[wait]]) for wait in waits_behind(cluster, row)]


@pytest.mark.parametrize(
    "job",
    [
        TrainingJob(dp=3, device={1: 1.5}, clocks_us={1: 9e7}),
        TrainingJob(tp=2, pp=2, microbatches=2, device={3: 1.4}),
        TrainingJob(pp=3, microbatches=3, layers=1, head=2),
        TrainingJob(dp=2, host={0: 25}),
    ],
)
def test_the_legs_add_up_to_the_longest_rank(tmp_path, job):
    legs = JOB_PATH.rows(cluster_of(job.write(tmp_path)), None).table.to_pydict()
    assert sum(legs["duration_ns"]) == pytest.approx(max(job.spans_ns), abs=2000)
    assert np.sum([legs[cause] for cause in CAUSES], axis=0).tolist() == legs["duration_ns"]
    assert min(min(legs[cause]) for cause in CAUSES) >= 0
    assert legs["offset_ns"][1:] == np.cumsum(legs["duration_ns"])[:-1].tolist()
    assert not any(legs["from_summaries"])


@pytest.mark.parametrize(("fault", "cause"), [({"device": {2: 1.5}}, "computing_ns"), ({"host": {2: 40}}, "host_ns")])
def test_it_runs_through_the_slow_rank_and_its_cause(tmp_path, fault, cause):
    folder = TrainingJob(dp=4, clocks_us={2: -5e6}, **fault).write(tmp_path)
    path = viewer.cluster(folder)["critical_path"]
    assert path["ranks"][0]["part"] == "rank2"
    assert path["ranks"][0][cause] > 0.6 * path["total_ns"]
    assert sum(rank[key] for rank in path["ranks"] for key in CAUSES) == path["total_ns"]
    assert viewer.cluster(folder)["critical_path"] == path  # from the cache


def test_it_says_where_it_has_only_summaries(tmp_path):
    folder = TrainingJob(dp=3, device={1: 1.5}).write(tmp_path, timeline=False, table=False)
    path = viewer.cluster(folder)["critical_path"]
    assert path["ranks"][0]["part"] == "rank1"
    assert "rank1" in path["from_summaries"]
    assert any(
        "Only the summaries of" in str(getattr(block, "text", "")) for block in cluster_page(cluster_of(folder)).blocks
    )


def test_ranks_with_least_time_share_a_row(tmp_path):
    path = MeasuredPath.of(cluster_of(TrainingJob(pp=4, layers=(1, 1, 4, 1), head=0).write(tmp_path, timeline=False)))
    (heavy, one), (others, rest) = path_rows(path, 2)
    assert (heavy, one.label, sorted(others), rest.label) == ([2], "rank2", [0, 1, 3], "3 others")
    assert one.fraction + rest.fraction == pytest.approx(1)


@pytest.mark.parametrize("overlap", [False, True])
def test_a_wait_is_followed_past_a_rank_that_was_itself_held_up(tmp_path, overlap):
    """Rank 0 shares a group with rank 2, and only rank 2 shares one with the slow rank 3."""
    job = TrainingJob(tp=2, dp=2, device={3: 1.5}, overlap=overlap, clocks_us={2: 9e7, 3: -4e6})
    cluster = cluster_of(job.write(tmp_path, timeline=False))
    assert awaited(cluster, rows_of(cluster, 0, "dp")[0]) == [2, 3]
    assert awaited(cluster, rows_of(cluster, 1, "dp")[0]) == [3]
    assert awaited(cluster, rows_of(cluster, 3, "tp")[-1]) == []


def test_a_wait_is_followed_down_a_pipeline(tmp_path):
    cluster = cluster_of(TrainingJob(pp=3, layers=1, head=6).write(tmp_path, timeline=False))
    assert awaited(cluster, rows_of(cluster, 0, "pp")[0]) == [1, 2]


def test_a_wait_for_a_rank_that_was_not_profiled_says_so(tmp_path):
    cluster = cluster_of(TrainingJob(dp=3, device={2: 1.6}, overlap=False).write(tmp_path, ranks=[0, 1]))
    row = rows_of(cluster, 0, "dp")[0]
    assert is_for_absent(cluster, row)
    words, target = follow_wait(cluster, row, None)
    assert target is None
    assert words.endswith("whose profile is not open.")
    (members, share), *_ = sorted(path_rows(MeasuredPath.of(cluster), 4), key=lambda row: -row[1].fraction)
    assert (members, share.label) == ([-1], "Absent ranks")
