"""Time, MFU and standouts of groups that are labelled by the test, so that no inference bears on them."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import viewer
from tests.builders import write
from viewer.core.analysis.analyses import Analyses
from viewer.core.analysis.efficiency.devices import device_named
from viewer.core.analysis.efficiency.rates import NO_HINTS, UserHints
from viewer.core.analysis.structure.labels import Iteration, Labels, Phase
from viewer.core.analysis.structure.standouts import kernels_that_differ
from viewer.core.analysis.structure.time_tree import TimeTree
from viewer.core.analysis.structure.times import peer_waits_by_group_ns
from viewer.core.analysis.structure.titles import group_title, group_titles, trail_title
from viewer.core.analysis.structure.tree import Structure
from viewer.core.compare.timing import Timing
from viewer.core.model.arrays import NONE
from viewer.core.model.columns import Text
from viewer.core.model.tasks import Role
from viewer.core.tables.spec import Request
from viewer.core.tables.structure import STRUCTURE

HEADER = "Task ID,Stream ID,Name,Type,Accelerator Core,Start Time(us),Duration(us),Input Shapes,Input Data Types,"
HEADER += "Input Formats,Output Shapes,Output Data Types,Output Formats"
CORES = {"MatMulV2": "AI_CORE", "Conv2D": "AI_CORE", "hcom_allReduce_": "HCCL"}
MATMUL = '"1000,1000;1000,1000",FLOAT16;FLOAT16,ND;ND,"1000,1000",FLOAT16,ND'


class Ran(NamedTuple):
    start_us: int
    duration_us: int
    iteration: int = 0
    phase: int = NONE
    layer: int = NONE
    module: str = ""
    type: str = "Add"
    microbatch: int = 0


def labelled(folder, kernels, iterations=(), stacks=()):
    kernels = sorted(kernels, key=lambda kernel: kernel.start_us)
    rows = (
        f"{task},{task},{one.type}_{task},{one.type},{CORES.get(one.type, 'AI_VECTOR_CORE')},{1000 + one.start_us},"
        f"{one.duration_us},{MATMUL if one.type == 'MatMulV2' else ',,,,,'}"
        for task, one in enumerate(kernels)
    )
    analyses = Analyses(viewer.load(write(folder / "kernel_details.csv", HEADER, *rows)).part())
    kernels = [kernels[int(name.rpartition("_")[2])] for name in analyses.part.tasks.name.tolist()]
    columns = {name: [getattr(one, name) for one in kernels] for name in Ran._fields}
    numbers = (np.array(columns[name], np.int64) for name in ("iteration", "phase", "microbatch", "layer"))
    iterations = iterations or map(Iteration, range(1, max(columns["iteration"]) + 2))
    module = Text.of(columns["module"])
    analyses.structure = Structure.of(analyses.part.tasks, Labels(*numbers, module, module, tuple(iterations), stacks))
    return analyses


def spent_us(analyses):
    times = analyses.group_times
    columns = times.computing_ns, times.communication_ns, times.idle_ns
    titles = {trail_title(analyses.structure, group): group for group in range(len(analyses.structure))}
    return {title: tuple(column[group] / 1000 for column in columns) for title, group in titles.items()}


def test_each_instant_goes_to_one_group(tmp_path):
    kernels = [
        Ran(0, 10, 0, Phase.FORWARD, 0),
        Ran(13, 10, 0, Phase.FORWARD, 0),
        Ran(28, 10, 0, Phase.FORWARD, 1),
        Ran(30, 20, 0, Phase.BACKWARD, type="hcom_allReduce_"),
        Ran(34, 10, 0, Phase.BACKWARD),
        Ran(70, 10, 1),
    ]
    assert spent_us(labelled(tmp_path, kernels, stacks=(2,))) == {
        "Step 1": (36, 6, 28),
        "Step 1 › Forward": (30, 0, 8),
        "Step 1 › Forward › Layer 0": (20, 0, 3),
        "Step 1 › Forward › Layer 1": (10, 0, 0),
        "Step 1 › Backward": (6, 6, 0),
        "Step 2": (10, 0, 0),
    }


ANY_KERNEL = st.builds(
    Ran,
    st.integers(0, 60),
    st.integers(1, 12),
    st.integers(-1, 2),
    st.sampled_from([NONE, Phase.FORWARD, Phase.BACKWARD]),
    st.integers(-1, 2),
    st.sampled_from(["", "a", "a/b", "c"]),
    st.sampled_from(["Add", "Add", "hcom_allReduce_"]),
    st.integers(0, 1),
)


@given(st.lists(ANY_KERNEL, min_size=1, max_size=14), st.booleans())
def test_rows_add_up_to_their_parent_and_the_whole_to_the_clock(tmp_path, kernels, merges_peers):
    analyses = labelled(tmp_path, [Ran(0, 1, 2), *kernels], stacks=(2, 1))
    busy = {True: {0}, False: set()}
    for one in kernels:
        busy[one.type == "Add"] |= set(range(one.start_us, one.start_us + one.duration_us))
    either = busy[True] | busy[False]
    whole = TimeTree(analyses.peers, analyses.group_times, (), merges_peers).whole
    expected_us = len(busy[True]), len(busy[False] - busy[True]), max(either) + 1 - len(either)
    assert whole.spent_ns == tuple(1000 * time_us for time_us in expected_us)
    branches, reached = [whole], []
    for branch in branches:
        assert min(branch.spent_ns) >= 0
        if branch.children:
            assert np.sum([child.spent_ns for child in branch.children], axis=0).tolist() == list(branch.spent_ns)
        branches += branch.children
        reached += [] if branch.rest else branch.groups.tolist()
    structure = analyses.structure
    assert sorted(reached) == [NONE, *range(len(structure))]
    assert group_titles(structure).tolist() == [group_title(structure, group) for group in range(len(structure))]


def test_peers_keep_stacks_and_kinds_of_step_apart(tmp_path):
    phases = [Phase.PREFILL, Phase.DECODE, Phase.DECODE, Phase.DECODE]
    kernels = [
        Ran(100 * step + 10 * layer, 10, step, phase, layer) for step, phase in enumerate(phases) for layer in range(5)
    ]
    steps = [Iteration(1, tokens=500), Iteration(2, tokens=4), Iteration(3, tokens=6), Iteration(4, is_whole=False)]
    analyses = labelled(tmp_path, kernels, steps, (3, 2))
    prefill, decode, cut = TimeTree(analyses.peers, analyses.group_times, ()).top()
    assert [row.title for row in (prefill, decode, cut)] == ["Step 1", "Decode steps", "Step 4 (incomplete)"]
    stacks = [(row.title, len(row.groups)) for row in decode.children[0].children]
    assert stacks == [("Layers 0 to 2", 6), ("Layers 3 to 4", 4)]
    figures = [(kind.phase, kind.mean_ns, kind.tokens_per_s) for kind in analyses.iterations]
    assert figures == [(Phase.PREFILL, 100_000, 500 / 100e-6), (Phase.DECODE, 100_000, pytest.approx(10 / 200e-6))]


def mfu_by_name(analyses, hints):
    rows = STRUCTURE.rows(Request(analyses, hints)).table.to_pylist()
    return {row["name"]: (row["mfu"], row["known_share"]) for row in rows}


def test_mfu_counts_idle_time_and_no_recomputation(tmp_path):
    kernels = [
        Ran(0, 20, 0, Phase.FORWARD, type="MatMulV2"),
        Ran(30, 10, 0, Phase.FORWARD),
        Ran(40, 20, 0, Phase.RECOMPUTE, type="MatMulV2"),
        Ran(60, 20, 0, Phase.BACKWARD, type="MatMulV2"),
        Ran(90, 10, 0, Phase.BACKWARD, type="Conv2D"),
    ]
    analyses, at_peak_us = labelled(tmp_path, kernels), 2 * 1000**3 / 313e6
    assert mfu_by_name(analyses, UserHints(device_named("313T"))) == {
        "Step 1": pytest.approx((2 * at_peak_us / 100, 70 / 80)),
        "Forward": pytest.approx((at_peak_us / 40, 1)),
        "Recompute": (None, 1),
        "Backward": pytest.approx((at_peak_us / 40, 20 / 30)),
    }
    assert analyses.mfu(NO_HINTS).is_peak_assumed
    assert mfu_by_name(analyses, NO_HINTS)["Forward"][0] == pytest.approx(2 * 1000**3 / 376e6 / 40)


def test_no_peak_is_assumed_for_another_makers_device(tmp_path):
    analyses = labelled(tmp_path, [Ran(0, 20, type="MatMulV2")])
    analyses.part = replace(analyses.part, capture=replace(analyses.part.capture, is_ascend=False))
    assert mfu_by_name(analyses, NO_HINTS)["Step 1"][0] is None


def model(steps=4, layers=24, slowed=lambda _step, _layer: 1, stalled_us=lambda _step, _layer: 0, phase=Phase.FORWARD):
    """Each layer is an Add of 100 µs and a matmul of 400, within 3%."""
    noise, time_us = np.random.default_rng(0), 0
    for step in range(steps):
        for layer in range(layers):
            yield Ran(time_us, 100, step, phase, layer)
            time_us += 102 + stalled_us(step, layer)
            duration_us = round(400 * slowed(step, layer) * noise.uniform(0.97, 1.03))
            yield Ran(time_us, duration_us, step, phase, layer, type="MatMulV2")
            time_us += duration_us + 2


def standouts(folder, kernels, iterations=()):
    analyses = labelled(folder, kernels, iterations, (24,))
    part, structure = analyses.part, analyses.structure
    return [
        (
            group_title(structure, one.worst),
            len(one.groups),
            [k.name for k in kernels_that_differ(part, structure, one)],
        )
        for one in analyses.standouts
    ]


@pytest.mark.parametrize(
    ("how", "expected"),
    [
        ({}, []),
        ({"slowed": lambda _step, layer: 1 + layer % 2}, []),
        ({"slowed": lambda _step, layer: 3 if layer % 6 == 5 else 1}, []),
        ({"slowed": lambda _step, layer: 1.2 if layer == 7 else 1}, []),
        ({"slowed": lambda _step, layer: 2 if layer == 7 else 1}, [("Layer 7", 4, ["MatMulV2"])]),
        ({"slowed": lambda step, _layer: 2 if step == 2 else 1}, [("Step 3", 1, ["MatMulV2"])]),
        ({"steps": 1, "stalled_us": lambda _step, layer: 5000 * (layer == 9)}, [("Layer 9", 1, [])]),
    ],
    ids=["healthy", "alternating", "every sixth", "slightly slow", "slow layer", "slow step", "stall"],
)
def test_what_stands_out(tmp_path, how, expected):
    assert standouts(tmp_path, model(**how)) == expected


@pytest.mark.parametrize(("tokens", "count"), [([None] * 4, 0), ([9, 9, 18, 9], 0), ([9] * 4, 1)])
def test_a_prefill_is_judged_only_against_those_of_its_length(tmp_path, tokens, count):
    kernels = model(slowed=lambda step, _layer: 2 if step == 2 else 1, phase=Phase.PREFILL)
    steps = [Iteration(number, tokens=told) for number, told in enumerate(tokens)]
    assert len(standouts(tmp_path, kernels, steps)) == count


def test_a_serving_step_leaves_out_work_from_before_the_capture(samples):
    """Its first kernel runs at once on a side stream. The main stream is then busy for 463 ms with an earlier step."""
    summary = viewer.summary(viewer.load(samples / "models/sglang-qwen3-8b/decode.json.gz"))
    (decode,) = summary["step_times"]
    assert (decode["phase"], summary["mfu"]) == ("decode", None)
    assert 9_765_437 <= decode["mean_ns"] < 11_000_000
    assert decode["tokens_per_s"] == pytest.approx(32e9 / decode["mean_ns"])


def test_a_real_warm_up_stands_out_by_its_collective(samples):
    trace = viewer.load(samples / "models/mindspore-alexnet-graph")
    summary = viewer.summary(trace)
    assert summary["structure"] == {"iterations": 10, "layers": [], "coverage": 1, "inferred": False}
    assert [(one["name"], one["kernels"][0]["name"]) for one in summary["standouts"]] == [("Step 1", "AllReduce")]
    steps = [row for row in viewer.table(trace, "structure").to_pylist() if row["level"] == "iteration"]
    assert [row["time_ns"] for row in steps] == viewer.table(trace, "steps")["duration_ns"].to_pylist()


def test_the_tables_of_a_real_model_have_its_known_figures(samples):
    trace = viewer.load(samples / "models/hf-qwen1.5-0.5b.json.gz")
    layers = "FROM structure WHERE level = 'layer' AND iteration = 6"
    assert viewer.query(trace, f"SELECT count(*) n, sum(kernel_time_ns)::BIGINT ns {layers}").to_pylist() == [
        {"n": 24, "ns": 31_531_131}
    ]
    mlp = "FROM tasks WHERE iteration = 6 AND phase = 'forward' AND layer >= 0 AND module LIKE '%Qwen2MLP%'"
    assert viewer.query(trace, f"SELECT sum(duration_ns)::BIGINT ns {mlp} AND kind ILIKE 'kernel'").to_pylist() == [
        {"ns": 7_982_521}
    ]
    assert viewer.summary(trace)["standouts"] == []


def test_the_headline_and_a_comparison_are_about_the_step_and_not_the_wait_before_it(samples):
    trace = viewer.load(samples / "models/sglang-qwen3-8b/decode.json.gz")
    summary, analyses = viewer.summary(trace), trace.analysed().analyses
    (decode,) = summary["step_times"]
    assert summary["verdict"].startswith("10.45 ms a decode step")
    assert "The device mostly computes" in summary["verdict"]
    assert "A first wait of 463.3 ms is left out" in summary["verdict"]
    assert sum(summary["time_spent_ns"].values()) == summary["span_ns"]
    assert np.ptp(trace.analysed().home_ns) == decode["mean_ns"]
    assert Timing.of(analyses).per_step().time_ns == decode["mean_ns"]


def test_there_is_no_mfu_where_few_of_the_operations_are_counted(tmp_path):
    analyses = labelled(tmp_path, [Ran(0, 10, type="MatMulV2"), Ran(10, 90, type="Conv2D")])
    assert mfu_by_name(analyses, NO_HINTS) == {"Step 1": (None, pytest.approx(0.1))}
    assert analyses.mfu(NO_HINTS).of_groups(np.array([NONE])) is None


def test_the_optimizer_comes_last_although_it_clears_gradients_early(tmp_path):
    phases = Phase.FORWARD, Phase.OPTIMIZER, Phase.BACKWARD, Phase.OPTIMIZER
    analyses = labelled(tmp_path, [Ran(10 * turn, 10, 0, phase) for turn, phase in enumerate(phases)])
    (step,), structure = TimeTree(analyses.peers, analyses.group_times, ()).top(), analyses.structure
    expected = ["Forward", "Backward", "Optimizer"]
    assert [row.title for row in step.children] == expected
    assert [group_title(structure, group) for group in structure.children(0)] == expected


def test_a_wait_for_peers_counts_only_while_nothing_else_works(tmp_path):
    """The collective waits from 10 to 40 µs, and a kernel hides the first 5 of those."""
    kernels = [Ran(0, 15, 0, Phase.BACKWARD, 0), Ran(10, 50, 0, Phase.BACKWARD, type="hcom_allReduce_")]
    analyses = labelled(tmp_path, kernels, stacks=(1,))
    by_task_ns = np.where(analyses.part.tasks.role == Role.COMMUNICATION, 30_000, 0)
    waits_ns = peer_waits_by_group_ns(analyses.part, analyses.group_times.totals, by_task_ns)
    (step,) = TimeTree(analyses.peers, analyses.group_times, (), waits_ns=waits_ns).top()
    assert step.bar_ns == (15_000, 20_000, 25_000, 0)
    assert [row.bar_ns for row in step.children[0].children] == [(15_000, 0, 0, 0), (0, 20_000, 25_000, 0)]


def test_the_buckets_of_an_unmarked_step_are_in_no_module_either(samples):
    trace = viewer.load(samples / "models/resnet18-ddp-recompute.json.gz")
    inside = "FROM structure WHERE phase = 'backward' AND level IN ('layer', 'module')"
    assert viewer.query(trace, f"SELECT max(communication_ns) ns {inside}").to_pylist() == [{"ns": 0}]
    steps = viewer.query(trace, "SELECT inferred FROM structure WHERE whole ORDER BY iteration")
    assert steps["inferred"].to_pylist() == [True, False, False, False]
