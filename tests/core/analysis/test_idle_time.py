"""Idle cores by root cause, and an idle device by what the host was doing."""

import random
from collections import Counter

import numpy as np
import pytest

import viewer
from tests.builders import analyses_of, span, write_graph
from tests.core.readers.profiles import kernel, launch, write_trace
from tests.core.whatif.simulators import AscendJob, GraphRun
from viewer.core.analysis.breakdown.host_time import HostGrouping, call_times, host_table
from viewer.core.analysis.host.flames import flames_of
from viewer.core.analysis.lookup.search import search
from viewer.core.analysis.waiting.idle_cores import IdleFor


def test_a_short_producer_gets_only_its_own_time(tmp_path):
    """Core 1 waits 205 for task 3, of which task 2 ran 1. Tasks 0 and 1 took turns on core 0."""
    times = {0: (0, 0, 100), 1: (0, 101, 201), 2: (0, 202, 203), 3: (1, 205, 206)}
    analyses = analyses_of(write_graph(tmp_path, 4, [(1, 2), (2, 3)], times=times))
    blame = analyses.hold_ups.blame(analyses.part.tasks.first_slice[[3]], np.array([0]), np.array([205]))
    assert (blame.task_ns.tolist(), blame.dispatch_ns.tolist()) == ([100, 100, 1, 0, 0], [0, 1, 1, 2, 0])
    causes = analyses.idle_causes_in((50, 150))["AIV"]
    assert [(cause.what, cause.idle_ns) for cause in causes] == [(IdleFor.WAVES, 99), (IdleFor.DISPATCH, 2)]


def test_blame_against_walking_back_from_each_instant(tmp_path):
    run, draw = GraphRun(), random.Random(0)
    analyses = analyses_of(run.write(tmp_path))

    def held_up_by(task):
        core, start, _ = run.runs[task]
        before = [one for one, other in run.edges if other == task]
        before += [other for other in range(task) if run.runs[other][0] == core and run.runs[other][2] <= start]
        return max(before, key=lambda other: run.runs[other][2], default=None)

    waits = [(task, draw.randrange(run.runs[task][1])) for task in range(20, len(run.runs))]
    expected = Counter()
    for task, instant in waits:
        while task is not None and run.runs[task][1] > instant:
            task = held_up_by(task)
        expected[task if task is not None and instant < run.runs[task][2] else "dispatch"] += 1
    tasks, instants = np.array(waits).T
    blame = analyses.hold_ups.blame(analyses.part.tasks.first_slice[tasks], instants, instants + 1)
    assert +Counter({**dict(enumerate(blame.task_ns.tolist())), "dispatch": blame.dispatch_ns.sum()}) == expected


def test_the_prolog_has_24_long_tasks_on_20_cores(samples):
    verdict = viewer.summary(viewer.load(samples / "pypto/device-mla-prolog"))["verdict"]
    assert verdict.endswith("it waits for a core: there are 24 tasks of leaf3 on 20 cores.")


@pytest.fixture
def model(tmp_path):
    """The device idles from 13 to 103 µs. The host works for all but the last 2 of them."""

    def call(name, start, end, cat="python_function"):
        return span(name, start, end - start, 100, 100, cat=cat)

    events = [
        *(launch(1, 0), kernel(1, 3, 10), launch(2, 100), kernel(2, 103, 10)),
        call("train.py(5): step", 0, 120),
        call("torch/nn/modules/module.py(9): _call_impl", 30, 110),
        call("nn.Module: Linear_0", 31, 109),
        call("aten::linear", 40, 105, "cpu_op"),
        call("aten::t", 41, 61, "cpu_op"),
    ]
    return analyses_of(write_trace(tmp_path / "t.json", events))


def in_us(analyses, grouping=HostGrouping.CALL, time_range=None, matching=None):
    table = host_table(analyses.host_calls, call_times(analyses, time_range), grouping, matching).table
    columns = ("total_ns", "self_ns", "idle_ns")
    return {row["name"]: tuple(row[column] and row[column] // 1000 for column in columns) for row in table.to_pylist()}


def test_each_call_has_its_self_time_and_the_idle_time_in_that(model):
    assert in_us(model) == {
        "aten::linear": (65, 44, 40),
        "aten::t": (20, 20, 20),
        "train.py(5): step": (120, 39, 17),
        "nn.Module: Linear_0": (78, 13, 9),
        "cudaLaunchKernel": (2, 2, 1),
        "torch/nn/modules/module.py(9): _call_impl": (80, 2, 1),
    }


def test_idle_time_by_framework_call_module_and_frame(model):
    def idle_us(grouping):
        return {name: idle for name, (_, _, idle) in in_us(model, grouping).items() if idle}

    assert idle_us(HostGrouping.FRAMEWORK_CALL) == {"aten::linear": 61, "(between framework calls)": 27}
    assert idle_us(HostGrouping.MODULE) == {"nn.Module: Linear_0": 70, "(outside any module)": 18}
    assert idle_us(HostGrouping.PYTHON_FRAME) == {"train.py(5): step": 88}


def test_the_host_table_obeys_range_and_search(model):
    matching = search(model.part, "aten::").slice_mask
    assert in_us(model, time_range=(50_000, 70_000), matching=matching) == {
        "aten::t": (11, 11, 11),
        "aten::linear": (20, 9, 9),
    }


def test_flames_stack_calls_on_their_callers(model):
    flames = flames_of(model.host_calls, call_times(model).self_ns)
    boxes = zip(flames.depth, flames.name.tolist(), flames.left_ns // 1000, flames.width_ns // 1000, strict=True)
    assert [box for box in boxes if "module" not in box[1].lower()] == [
        (0, "Thread 100", 0, 120),
        (1, "train.py(5): step", 0, 120),
        (2, "cudaLaunchKernel", 80, 1),
        (4, "aten::linear", 0, 65),
        (5, "aten::t", 0, 20),
        (5, "cudaLaunchKernel", 20, 1),
    ]


def test_a_mark_that_straddles_calls_counts_no_instant_twice(tmp_path):
    calls = (("begin", 0, 10), ("ProfilerStep#1", 8, 95), ("work", 20, 60), ("end", 90, 120))
    events = [span(name, start, end - start, 100, 100, cat="cpu_op") for name, start, end in calls]
    analyses = analyses_of(write_trace(tmp_path / "t.json", [*events, launch(1, 30), kernel(1, 35, 1)]))
    selves = {name: self_us for name, (_, self_us, _) in in_us(analyses).items()}
    assert selves == {"begin": 8, "ProfilerStep#1": 42, "work": 39, "cudaLaunchKernel": 1, "end": 30}


def test_a_stack_climbs_through_the_task_queue(tmp_path):
    host = analyses_of(AscendJob(8).write(tmp_path)).host_calls
    stack = host.stack(int(host.named("Node@launch").argmax()))
    assert [host.name[call] for call in stack] == ["Node@launch", "Dequeue", "Enqueue", "aten::matmul"]


def test_the_launch_call_is_not_what_a_slow_host_is_blamed_on(samples):
    analyses = analyses_of(samples / "msprof/pt-cann91")
    idle_us = {name: idle for name, (_, _, idle) in in_us(analyses).items()}
    free_us = viewer.summary(viewer.load(samples / "msprof/pt-cann91"))["overlap"]["free_ns"] / 1000
    assert idle_us["Node@launch"] < 0.05 * free_us
    assert 0.8 * free_us < sum(idle_us.values()) <= free_us
