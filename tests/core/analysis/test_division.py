"""The portions of a run's time add up to its length, to the nanosecond."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import viewer
from tests.builders import analyses_of, write_graph
from tests.core.whatif.simulators import AscendJob, CudaJob, GraphRun
from viewer.core.analysis.diagnosis.division import Claim, Division, Portion, Spent, first_claims
from viewer.core.analysis.diagnosis.verdict import verdict_of
from viewer.core.analysis.scope import scope_of
from viewer.core.analysis.waiting.idle_cores import behind_most
from viewer.core.cluster.one_rank import waits_by_task_ns

SAMPLES = ("pypto/*/", "msprof/*/", "msprof-op/*/", "kernels/sim-*/", "tensorcast/*.trace.json", "chrome/*.json*")
stretches = st.lists(st.tuples(st.integers(0, 60), st.integers(0, 20)), max_size=6)


def assert_it_adds_up(analyses):
    part, (begin_ns, end_ns) = analyses.part, analyses.part.tasks.span_ns
    third_ns, waits_ns = (end_ns - begin_ns) // 3, waits_by_task_ns(part, None)
    inside, across = (begin_ns + third_ns, end_ns - third_ns), (begin_ns - 7, end_ns - third_ns)
    for time_range in (None, inside, across, (end_ns, end_ns + 9)):
        division = verdict_of(analyses, scope_of(part, time_range), waits_ns).division
        times_ns = [portion.time_ns for portion in division.portions]
        assert sum(times_ns) == np.ptp(time_range or (begin_ns, end_ns))
        assert all(type(time_ns) is int and time_ns > 0 for time_ns in times_ns)


@pytest.mark.parametrize("pattern", SAMPLES)
def test_every_real_sample(samples, pattern):
    parts = [one for path in sorted(samples.glob(pattern)) for one in viewer.load(path).each_analysed()]
    timed = [analysed for analysed in parts if analysed.part.tasks.span_ns]
    assert timed
    for analysed in timed:
        assert_it_adds_up(analysed.analyses)


@pytest.mark.parametrize(
    "run", [lambda: GraphRun(cores=3), lambda: GraphRun(cores=20), lambda: AscendJob(5), lambda: CudaJob(40)]
)
def test_simulated_machines(tmp_path, run):
    assert_it_adds_up(analyses_of(run().write(tmp_path)))


@settings(max_examples=25, deadline=None)
@given(
    st.lists(st.tuples(st.integers(0, 2), st.integers(1, 60), st.integers(0, 30)), min_size=2, max_size=7),
    st.sets(st.tuples(st.integers(0, 6), st.integers(0, 6)), max_size=6),
)
def test_timings_that_may_contradict_their_graph_and_their_cores(tmp_path_factory, runs, edges):
    times = {task: (core, start, start + length) for task, (core, start, length) in enumerate(runs)}
    edges = [(one, other) for one, other in edges if one < other < len(runs)]
    assert_it_adds_up(analyses_of(write_graph(tmp_path_factory.mktemp("run"), len(runs), edges, times=times)))


@given(stretches, stretches)
def test_first_claims_against_counting_instants(first, second):
    def claim(spent, pairs):
        start_ns, length_ns = np.array(pairs, np.int64).reshape(-1, 2).T
        return Claim(spent, np.arange(len(pairs)), start_ns, start_ns + length_ns)

    one, other = ({at for start, length in pairs for at in range(start, start + length)} for pairs in (first, second))
    window = set(range(10, 50))
    division = first_claims([claim(Spent.COMPUTING, first), claim(Spent.COPIES, second)], (10, 50))
    assert [division.time_ns(spent) for spent in (Spent.COMPUTING, Spent.COPIES, Spent.IDLE)] == [
        len(window & one),
        len(window & other - one),
        len(window - one - other),
    ]


@given(st.lists(st.integers(1, 10**15), min_size=1, max_size=8), st.integers(1, 10**15))
def test_scaling_keeps_the_sum_and_each_share(times_ns, length_ns):
    scaled = Division.of(map(Portion, Spent, times_ns)).scaled_to(length_ns)
    assert scaled.length_ns == length_ns
    for spent, time_ns in zip(Spent, times_ns, strict=False):
        assert abs(scaled.time_ns(spent) * sum(times_ns) - time_ns * length_ns) <= sum(times_ns)


@pytest.mark.parametrize(
    ("times_ns", "rows"), [([1, 90, 9], [1]), ([2, 89, 9], [1, 2]), ([5] * 20, list(range(20))), ([0, 0], [])]
)
def test_the_rows_behind_nine_tenths(times_ns, rows):
    assert behind_most(np.array(times_ns)).tolist() == rows
