import collections
import json
import re

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import viewer
from tests.builders import analyses_of, write_graph
from tests.oracles import all_paths, graphs
from viewer.core.analysis.analyses import Analyses
from viewer.core.analysis.task_graph.dag import Dag
from viewer.core.model.tasks import Edges

TIMED = [
    "sim-softmax",
    "sim-attention",
    "sim-pipeline",
    "sim-batches",
    "sim-overlap",
    "device-mla-prolog",
    "simpler-decode",
]


def test_statistics_equal_the_compilers_report_on_every_key(samples, tmp_path):
    source = samples / "pypto/static-attention"
    for name in ("program.json", "topo.json"):  # without the report, so that it cannot be read
        (tmp_path / name).write_bytes((source / name).read_bytes())
    report = json.loads(next(source.glob("Pass_27*/*.json")).read_text())["execution_graph_analysis"]
    ours = viewer.graph_stats(viewer.load(tmp_path))
    assert {key: ours[key] for key in report} == report


@pytest.mark.parametrize(
    ("name", "depth"), [("sim-softmax", 3), ("sim-attention", 8), ("sim-pipeline", 5), ("sim-batches", 3)]
)
def test_depth_of_the_samples(samples, name, depth):
    assert viewer.graph_stats(viewer.load(samples / "pypto" / name))["maxSubgraphDepth"] == depth


@given(graphs(most=9), st.data())
def test_depth_width_floors_and_slack_equal_brute_force(tmp_path, graph, data):
    count, edges = graph
    durations = data.draw(st.lists(st.integers(1, 50), min_size=count, max_size=count))
    hubs = data.draw(st.sets(st.integers(1, count - 1)))
    times = {task: (task % 3, 100 * task, 100 * task + durations[task]) for task in range(count) if task not in hubs}
    analyses = analyses_of(write_graph(tmp_path, count, edges, hubs=hubs, times=times))
    paths = all_paths(count, edges)

    def length(path):
        return sum(durations[task] for task in path if task not in hubs)

    levels = [max(len(path) for path in paths if path[-1] == task) for task in range(count)]
    assert (analyses.graph_stats.depth, analyses.graph_stats.width) == (
        max(levels),
        max(collections.Counter(levels).values()),
    )
    floor = max(map(length, paths))
    assert analyses.dependency_floor.floor_ns == floor
    assert analyses.dependency_floor.slack_ns.tolist() == [
        floor - max(length(p) for p in paths if t in p) for t in range(count)
    ]
    assert analyses.work_floor_ns == round(length(range(count)) / len({core for core, _, _ in times.values()}))


@given(graphs(cyclic=True), st.data())
def test_the_chain_adds_up_to_the_span_whatever_the_graph_and_times(tmp_path, graph, data):
    count, edges = graph
    runs = data.draw(
        st.lists(st.tuples(st.integers(0, 2), st.integers(0, 30), st.integers(0, 9)), min_size=count, max_size=count)
    )
    analyses = analyses_of(
        write_graph(tmp_path, count, edges, times={t: (c, s, s + d) for t, (c, s, d) in enumerate(runs)})
    )
    assert analyses.chain.run_ns.sum() + analyses.chain.wait_ns.sum() == max(s + d for _, s, d in runs) - min(
        s for _, s, _ in runs
    )
    assert min(analyses.chain.run_ns.min(), analyses.chain.wait_ns.min()) >= 0


def test_a_worked_schedule(tmp_path):
    """Task 3 waits on core 1 from 10 to 40 for task 0, behind hub 2, and 5 more for dispatch. Task 4 follows it."""
    times = {0: (0, 0, 40), 1: (1, 0, 10), 3: (1, 45, 60), 4: (1, 62, 70)}
    analyses = analyses_of(write_graph(tmp_path, 5, [(0, 2), (2, 3), (1, 4)], hubs=[2], times=times))
    waits, chain = analyses.waits, analyses.chain
    place = waits.place_of(analyses.part.tasks.first_slice[3])
    assert (waits.producer[3], waits.producer_wait_ns[place], waits.dispatch_wait_ns[place]) == (0, 30, 5)
    assert (chain.tasks.tolist(), chain.wait_ns.tolist(), chain.by_core.tolist()) == ([0, 3, 4], [0, 5, 2], [4])
    # Core 1 idles 30 for task 0. Core 0 then idles 15 + 8 for tasks 3 and 4, and both idle 5 + 2 for dispatch.
    assert [cause.idle_ns for cause in analyses.idle_causes["AIV"]] == [53, 14]
    (ready,) = analyses.ready_counters
    assert (ready.time_ns.tolist(), ready.value.tolist()) == ([10, 40, 45, 62], [1, 2, 1, 0])


@pytest.mark.parametrize("name", TIMED)
def test_the_chain_and_the_idle_causes_add_up_on_the_samples(samples, name):
    analyses = Analyses(viewer.load(samples / "pypto" / name).part())
    begin_ns, end_ns = analyses.part.tasks.span_ns
    assert analyses.chain.run_ns.sum() + analyses.chain.wait_ns.sum() == end_ns - begin_ns
    for load in analyses.core_loads:
        idle_ns = load.cores * (end_ns - begin_ns) - load.busy_ns
        assert sum(cause.idle_ns for cause in analyses.idle_causes[load.core_type]) == idle_ns


def test_the_chain_crosses_batches(samples):
    analyses = Analyses(viewer.load(samples / "pypto/sim-batches").part())
    assert set(analyses.part.tasks.batch[analyses.chain.tasks].tolist()) == {0, 1, 2}


@pytest.mark.parametrize("name", ["sim-softmax", "sim-attention", "sim-pipeline", "sim-overlap"])
def test_waits_agree_with_the_bubble_log(samples, name):
    analyses = Analyses(viewer.load(samples / "pypto" / name).part())
    log = (samples / "pypto" / name / "CostModelSimulationOutput/bubble_analysis.log").read_text()
    cores = re.findall(r"\[(AI[CV]_\d+)\].*?Wait Schedule Time: (\S+)\s+Wait Predecessor Time: (\S+)", log, re.S)
    assert len(cores) == 72
    lane_names = np.array([lane.name for lane in analyses.part.lanes])[analyses.part.slices.lane[analyses.waits.slice]]
    for core, dispatch_us, producer_us in cores:
        assert analyses.waits.dispatch_wait_ns[lane_names == core].sum() == pytest.approx(
            1000 * float(dispatch_us), abs=10
        )
        assert analyses.waits.producer_wait_ns[lane_names == core].sum() == pytest.approx(
            1000 * float(producer_us), abs=10
        )


def test_utilisation_of_the_device_run(samples):
    loads = Analyses(viewer.load(samples / "pypto/device-mla-prolog").part()).core_loads
    assert [(load.core_type, load.cores) for load in loads] == [("AIC", 20), ("AIV", 40)]
    # PyPTO's own figure counts only the 52 cores that ran.
    assert sum(load.busy_ns for load in loads) / (52 * 2_386_500) == pytest.approx(0.2542, abs=5e-5)


def test_a_long_chain_against_row_order_does_not_recurse():
    count = 200_000
    dag = Dag.of(Edges.between(np.arange(1, count), np.arange(count - 1), count))
    assert dag.longest_before(np.ones(count, np.int64))[0] == count - 1
