import csv
import json

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import viewer
from tests.builders import analyses_of, key, label, span, write_batches, write_graph, write_json, write_kernels
from tests.core.readers.profiles import kernel, launch, process, write_trace
from tests.core.whatif.simulators import AscendJob, CudaJob
from viewer.core.whatif.changes import ScaleCommunication, ScaleDispatch, ScaleHost, SetCores
from viewer.core.whatif.predicting import predict
from viewer.core.whatif.scenario import Scaling, Scenario
from viewer.core.workspace.what_if import open_prediction, what_if

REAL = (
    *(f"pypto/{name}" for name in ("device-mla-prolog", "sim-attention", "sim-batches", "simpler-decode")),
    *(f"msprof/{name}" for name in ("prof-matmul", "prof-pypto-add", "pt-cann91", "pt-level2", "pt-db-level2")),
    "msprof/pt-level0",
    *(f"chrome/kineto-{name}.json.gz" for name in ("a100-alexnet", "a100-nccl", "event-sync", "mi250", "mtia")),
)


@pytest.fixture
def fork(tmp_path):
    """Task 0 feeds 1 and 2, which share a core, and 3, which has its own. Every delay is 10."""
    times = {0: (0, 0, 100), 1: (0, 110, 210), 2: (0, 220, 320), 3: (1, 110, 160)}
    return viewer.load(write_graph(tmp_path / "run", 4, [(0, 1), (0, 2), (0, 3)], times=times), ticks_per_us=1000)


def exported(trace, what, folder):
    viewer.export(trace, what, folder / "out.csv")
    with (folder / "out.csv").open() as file:
        return list(csv.DictReader(file))


@pytest.mark.parametrize(
    ("change", "expected_ns"),
    [
        ({}, 320),
        ({"scale": {"root 0 leaf0": 0.5}}, 50 + 10 + 50 + 10 + 50),
        ({"dispatch": 0}, 300),
        ({"cores": {"AIV": 3}}, 210),
        ({"cores": {"AIV": 1}}, 320 + 10 + 50),
        ({"add_edges": [(key(2), key(3))]}, 320 + 10 + 50),
        ({"add_edges": [(label(3), label(1))]}, 160 + 10 + 210),
        ({"add_edges": [(key(2), key(1))]}, 320),
        ({"add_edges": [(key(3), key(0))], "remove_edges": [(key(0), key(3))]}, 50 + 10 + 320),
    ],
)
def test_a_worked_graph(fork, change, expected_ns):
    answer = viewer.whatif(fork, **change)
    assert (answer["measured_ns"], answer["predicted_ns"]) == (320, expected_ns)


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"scale": {"leaf9": 2}}, "run: no timed task has the type 'leaf9'; it has root 0 leaf0"),
        ({"add_edges": [(key(3), key(0))]}, "run: the edge from 0-3-0 to 0-0-0 would make a cycle"),
        ({"add_edges": [(key(3), key(3))]}, "would make a cycle"),
        ({"add_edges": [(key(1), key(2)), (key(2), key(1))]}, "would make a cycle"),
        ({"add_edges": [(key(1), "7:7")]}, "no task has the key '7:7'"),
        ({"remove_edges": [(key(1), key(2))]}, "is not recorded"),
        ({"cores": {"AIC": 2}}, "no cores of the type 'AIC'; it has AIV"),
        ({"cores": {"AIV": 0}}, "0 is not a number of cores"),
        ({"host": -1}, "-1 is not a factor"),
        ({"dispatch": float("nan")}, "nan is not a factor"),
    ],
)
def test_what_cannot_be_replayed_says_why(fork, change, cause):
    with pytest.raises(viewer.NpuscopeError, match=cause):
        viewer.whatif(fork, **change)


def test_a_batch_waits_for_the_one_before(tmp_path):
    trace = viewer.load(write_batches(tmp_path, 130), ticks_per_us=1000)
    assert viewer.whatif(trace, scale={"root 0 leaf0": 2})["predicted_ns"] == 200 + 30 + 200
    with pytest.raises(viewer.NpuscopeError, match="cycle"):
        viewer.whatif(trace, add_edges=[("1:0", "0:0")])


def test_the_command_is_the_function(fork, cli):
    words = ("whatif", fork.path, "--ticks-per-us", 1000, "--cores", "AIV=3", "--scale", "root 0 leaf0=2")
    status, out, _ = cli(*words, "--json")
    assert (status, json.loads(out)) == (0, viewer.whatif(fork, cores={"AIV": 3}, scale={"root 0 leaf0": 2}))
    assert json.loads(out)["predicted_ns"] == 410
    assert "predicted to be" in cli(*words)[1]
    for flag, value in (("--scale", "2"), ("--host", "fast"), ("--cores", "AIV=0"), ("--add-edge", "0:0")):
        status, out, err = cli("whatif", fork.path, flag, value)
        assert (status, out, flag in err) == (2, "", True)


def test_slack_counts_the_order_on_a_core_and_the_released_slack_does_not(fork, tmp_path):
    rows = {row["key"]: row for row in exported(fork, "tasks", tmp_path)}
    assert [int(rows[key(task)]["replay_slack_ns"]) for task in range(4)] == [0, 0, 0, 160]
    assert [int(rows[key(task)]["slack_ns"]) for task in range(4)] == [0, 0, 0, 50]


def test_a_large_total_off_the_path_saves_nothing(tmp_path):
    events = [launch(1, 0), kernel(1, 5, 100, "long"), launch(2, 2), kernel(2, 7, 90, "beside", tid=8)]
    rows = exported(viewer.load(write_trace(tmp_path / "t.json", events)), "operators", tmp_path)
    assert {row["name"]: int(row["saving_if_twice_as_fast_ns"]) for row in rows} == {"long": 8000, "beside": 0}


def test_the_path_leads_through_the_host(tmp_path):
    events = [launch(1, 0), kernel(1, 3, 10, "a"), launch(2, 50), kernel(2, 53, 10, "b")]
    rows = exported(viewer.load(write_trace(tmp_path / "t.json", events)), "critical-path", tmp_path)
    assert [(row["kind"], row["name"], int(row["duration_ns"]), row["inferred"]) for row in rows] == [
        ("host", "host work", 48_000, "True"),
        ("wait", "launch", 2000, "True"),
        ("task", "b", 10_000, "True"),
    ]


def test_both_kernels_of_a_graph_launch_are_on_the_path(tmp_path):
    events = [launch(9, 0, name="cudaGraphLaunch"), kernel(9, 3, 10, "first"), kernel(9, 14, 10, "second")]
    rows = exported(viewer.load(write_trace(tmp_path / "t.json", events)), "critical-path", tmp_path)
    assert [row["name"] for row in rows if row["key"]] == ["first", "second"]


def test_each_run_of_an_ascend_graph_waits_for_its_own_launch(tmp_path):
    """The host is far ahead, and still is at a fifth of its speed: its third launch ends at 45 + 4 * 44 µs."""
    events = [process(1, "Ascend Hardware"), process(2, "CANN")]
    for turn in range(3):
        events.append(span("AscendCL@aclmdlRIExecuteAsync", 1 + 20 * turn, 4, pid=2))
        events.append(span("k", 10 + 151 * turn, 150, args={"Task Type": "AI_CORE", "Task Id": 1}))
    events += [span("AscendCL@aclmdlRIExecuteAsync", 61, 4, pid=2)]
    events += [span("k", 463, 150, args={"Task Type": "AI_CORE", "Task Id": 1})]
    assert viewer.whatif(viewer.load(write_json(tmp_path / "msprof_1.json", events)), host=5)["predicted_ns"] == 603_000


def test_a_wait_for_an_event_that_did_not_block_is_for_the_kernel_before_its_record(tmp_path):
    events = [launch(1, 0), launch(2, 2, name="cudaEventRecord"), launch(3, 4), kernel(1, 5, 100, "a")]
    events += [
        kernel(3, 106, 10, "b"),
        launch(4, 200, name="cudaEventSynchronize"),
        launch(5, 1201),
        kernel(5, 1206, 10),
    ]
    trace = viewer.load(write_trace(tmp_path / "t.json", events))
    gains_ns = [
        viewer.whatif(trace, scale={name: 5 if name == "a" else 41})["predicted_ns"] - 1_211_000 for name in "ab"
    ]
    assert gains_ns == pytest.approx([505_000 - 200_000, 0], abs=3000)


def test_dispatch_leaves_a_long_idle_gap_alone(tmp_path):
    trace = viewer.load(write_kernels(tmp_path / "t.csv", ("a", 1, 10), ("b", 13, 10), ("c", 1023, 10)))
    assert viewer.whatif(trace, dispatch=0)["predicted_ns"] == (30 + 1000 - 25) * 1000


def test_a_wait_for_another_rank_is_pointed_out(samples):
    first = viewer.whatif(viewer.load(samples / "msprof/pt-level2"), communication=0.5)["assumptions"][0]
    assert "is a wait for rank 5" in first


def test_a_table_alone_says_that_it_knows_no_host(tmp_path):
    trace = viewer.load(write_kernels(tmp_path / "kernel_details.csv", ("Add", 0, 10), ("Add", 50, 10)))
    answer = viewer.whatif(trace, host=0.5, scale={"Add": 0.5})
    assert answer["predicted_ns"] == 5000 + 40_000 + 5000
    assert any("scaling the host changes nothing" in sentence for sentence in answer["assumptions"])
    with pytest.raises(viewer.NpuscopeError, match=r"kernel_details\.csv: it records no host calls"):
        viewer.export(trace, "host", tmp_path / "host.csv")


def test_a_predicted_run_is_labelled_and_never_checked(fork):
    analysed = fork.analysed()
    ((derived,),) = open_prediction(analysed, "run", what_if(analysed, [SetCores("AIV", 3)])).part_groups
    assert derived.part.tasks.end_ns.tolist() == [100, 210, 210, 160]
    assert derived.notes[0].what == "Predicted, not measured: a replay of run with 3 AIV."
    assert (derived.report.status, derived.report.races) == ("unchecked", "unchecked")


def end_ns(prediction):
    replay = prediction.replay
    return (replay.start_ns + replay.duration_ns)[replay.network.events.slice >= 0].max()


@pytest.fixture(scope="module")
def jobs(tmp_path_factory):
    return [analyses_of(machine(18).write(tmp_path_factory.mktemp("job"))) for machine in (CudaJob, AscendJob)]


@given(st.lists(st.floats(0, 1), min_size=4, max_size=4), st.integers(0, 1), st.integers(1, 9))
def test_a_speed_up_never_makes_a_run_end_later(jobs, factors, job, every):
    analyses = jobs[job]
    some = Scaling(np.arange(0, len(analyses.part.tasks), every), factors[0])
    changes = [some, ScaleHost(factors[1]), ScaleCommunication(factors[2]), ScaleDispatch(factors[3])]
    assert end_ns(predict(Scenario(analyses, changes))) <= end_ns(predict(Scenario(analyses)))


@pytest.mark.parametrize("name", REAL)
def test_real_runs(samples, name, tmp_path):
    trace = viewer.load(samples / name)
    analyses, span_ns = trace.analysed().analyses, viewer.summary(trace)["span_ns"]
    unchanged = predict(Scenario(analyses))
    assert (unchanged.replay.start_ns == analyses.network.events.time_ns).all()
    assert (unchanged.measured_ns, unchanged.replayed_ns, unchanged.predicted_ns) == (span_ns,) * 3
    halved = Scaling(np.arange(0, len(analyses.part.tasks), 2), 0.5)
    for faster in (halved, ScaleHost(0.5), ScaleCommunication(0.5), ScaleDispatch(0.5)):
        assert end_ns(predict(Scenario(analyses, [faster]))) <= end_ns(unchanged)
    assert sum(int(row["duration_ns"]) for row in exported(trace, "critical-path", tmp_path)) == span_ns
    assert analyses.replay_slack_ns[analyses.chain.tasks].max() == 0


def test_24_cube_cores_for_the_prolog(samples):
    answer = viewer.whatif(viewer.load(samples / "pypto/device-mla-prolog"), cores={"AIC": 24})
    assert answer["predicted_ns"] == pytest.approx(2_040_000, rel=0.01)
    assert answer["replayed_ns"] == pytest.approx(answer["measured_ns"], rel=0.04)


def test_the_fix_of_a_race_has_a_price(samples):
    trace = viewer.load(samples / "pypto/sim-overlap")
    edges = [tuple(edge) for finding in viewer.check(trace)["findings"] for edge in finding["missing_edges"]]
    answer = viewer.whatif(trace, add_missing_edges=True)
    assert answer["predicted_ns"] == viewer.whatif(trace, add_edges=edges)["predicted_ns"] > answer["measured_ns"]
