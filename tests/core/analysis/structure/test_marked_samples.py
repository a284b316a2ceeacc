"""What the markers of real traces say, against the figures in the samples' own notes."""

import re
from functools import cache

import numpy as np
import pytest

from tests.builders import analyses_of
from viewer.core.analysis.structure.labels import Iteration, Phase
from viewer.core.analysis.structure.markers.labelling import marked_labels
from viewer.core.model.tasks import Role


class Marked:
    def __init__(self, path):
        analyses = analyses_of(path)
        self.tasks, self.labels = analyses.part.tasks, marked_labels(analyses.part, analyses.host_calls)
        self.communicates = self.tasks.role == Role.COMMUNICATION

    def total(self, wanted):
        """How many kernels, and their time."""
        wanted = wanted & (self.tasks.role != Role.COPY)
        return int(wanted.sum()), int(self.tasks.busy_ns[wanted].sum())

    def counts(self, column, wanted=True):
        return np.bincount(column[wanted & (column >= 0) & (self.tasks.role != Role.COPY)]).tolist()

    def phase(self, phase):
        return (self.labels.phase == phase) & ~self.communicates

    def under(self, module):
        return self.labels.path.where(re.compile(rf"(^|/){module}(_\d+)?(/|$)").search)


@pytest.fixture(scope="module")
def marked(samples):
    return cache(lambda name: Marked(samples / "models" / name))


@pytest.mark.parametrize(
    ("name", "phase", "tokens", "total", "stacks"),
    [
        ("sglang-qwen3-8b/prefill", Phase.PREFILL, 15360, (527, 492_773_592), (36,)),
        ("sglang-qwen3-8b/decode", Phase.DECODE, 32, (555, 9_765_437), ()),
        ("vllm-gptoss/mixed", Phase.MIXED, 8155 + 37, (413, 156_008_506), ()),
        ("vllm-gptoss/decode", Phase.DECODE, 32, (425, 10_674_517), ()),
    ],
)
def test_a_servers_step(marked, name, phase, tokens, total, stacks):
    trace = marked(f"{name}.json.gz")
    assert (trace.labels.iterations, trace.labels.stacks) == ((Iteration(1, tokens=tokens),), stacks)
    assert trace.total((trace.labels.iteration == 0) & (trace.labels.phase == phase)) == total


def test_qwen3s_modules(marked):
    trace = marked("sglang-qwen3-8b/prefill.json.gz")
    assert trace.counts(trace.labels.layer) == [14] * 36
    assert trace.total(trace.labels.layer >= 0)[1] == 491_972_778
    expected = {
        "Qwen2MLP": (108, 355_590_207),
        "Qwen3Attention": (324, 127_736_168),
        "RadixAttention": (72, 21_346_378),
        "RMSNorm": (145, 26_258_560),
        "LogitsProcessor": (6, 469_055),
    }
    assert {module: trace.total(trace.under(module)) for module in expected} == expected


def test_an_eager_pass_after_the_end_of_another(marked):
    trace = marked("hf-qwen1.5-0.5b.json.gz")
    labels = trace.labels
    assert (labels.iterations, trace.counts(labels.layer)) == ((Iteration(6),), [42] * 24)
    assert trace.total(labels.iteration == 0) == trace.total(trace.phase(Phase.FORWARD)) == (1029, 31_760_058)
    assert trace.total(labels.iteration < 0) == (436, 13_672_640)
    assert trace.total(labels.layer >= 0)[1] == 31_531_131
    expected = {"Qwen2Attention": (456, 15_465_886), "Qwen2MLP": (120, 7_982_521), "Qwen2RMSNorm": (392, 7_377_993)}
    assert {module: trace.total(trace.under(module)) for module in expected} == expected


def test_resnet18_with_recomputation(marked):
    trace = marked("resnet18-ddp-recompute.json.gz")
    labels, forward = trace.labels, trace.phase(Phase.FORWARD)
    assert (labels.iterations, labels.stacks) == ((Iteration(15), Iteration(16), Iteration(17)), (8,))
    totals = [(757, 30_821_422), (746, 22_299_043), (746, 22_264_198), (746, 21_871_163)]
    assert [trace.total(labels.iteration == place) for place in range(-1, 3)] == totals
    for phase in (Phase.FORWARD, Phase.RECOMPUTE):
        assert trace.counts(labels.layer, trace.phase(phase)) == [3 * own for own in (21, 21, 28, 21, 30, 23, 30, 23)]
    assert trace.total(forward & labels.path.where(bool)) == (636, 5_534_692)
    in_no_module = (forward | trace.phase(-1)) & ~labels.path.where(bool) & (labels.iteration >= 0)
    assert trace.total(in_no_module) == (9, 51_591)
    assert trace.total(trace.phase(Phase.RECOMPUTE)) == (591, 4_122_223)
    assert trace.total(trace.phase(Phase.BACKWARD)) == (987, 9_434_832)
    assert trace.total(trace.phase(Phase.OPTIMIZER)) == (3, 90_756)
    assert trace.total(trace.communicates & (labels.iteration >= 0)) == (12, 47_200_310)
    assert (
        np.diff(labels.layer[trace.phase(Phase.BACKWARD) & (labels.iteration == 0) & (labels.layer >= 0)]) <= 0
    ).all()


@pytest.mark.parametrize(
    ("name", "per_step", "forward", "backward", "optimizer_ns"),
    [
        ("workers0", 1462, (1680, 196_535_000), (3228, 386_088_000), 1_026_000 + 7_883_000),
        ("workers4", 1478, (1662, 198_641_000), (3342, 387_328_000), 1_025_000 + 7_874_000),
    ],
)
def test_the_format_of_2021(marked, name, per_step, forward, backward, optimizer_ns):
    trace = marked(f"resnet50-workers/{name}.pt.trace.json.gz")
    assert trace.labels.iterations == tuple(map(Iteration, range(5, 11)))
    assert trace.counts(trace.labels.iteration) == [per_step] * 6
    totals = [trace.total(trace.phase(phase)) for phase in (Phase.FORWARD, Phase.BACKWARD, Phase.OPTIMIZER)]
    assert totals == [forward, backward, (966 + 2898, optimizer_ns)]
    assert not trace.labels.microbatch.any()


def test_mindspores_scopes(marked):
    trace = marked("mindspore-alexnet-graph")
    assert (trace.labels.iterations, trace.labels.stacks) == (tuple(map(Iteration, range(1, 11))), ())
    assert trace.counts(trace.labels.iteration, ~trace.communicates) == [139] * 10
    totals = [trace.total(trace.phase(phase)) for phase in (Phase.FORWARD, Phase.BACKWARD, Phase.OPTIMIZER, -1)]
    assert totals == [(480, 25_213_307), (460, 22_378_730), (180, 12_037_730), (30 + 240, 4_998_160 + 2_505_610)]
    convolutions = [trace.total(trace.phase(Phase.FORWARD) & trace.under(f"conv{n}-Conv2d")) for n in range(1, 6)]
    assert convolutions == [(30, time_ns) for time_ns in (2_699_990, 881_760, 369_840, 576_370, 688_760)]


def test_alexnet_on_an_npu(marked):
    trace = marked("pt-alexnet-memory")
    forward = trace.phase(Phase.FORWARD)
    assert (trace.labels.iterations, trace.labels.stacks) == ((Iteration(50),), ())
    totals = [trace.total(trace.phase(phase)) for phase in (Phase.BACKWARD, Phase.OPTIMIZER, -1)]
    assert totals == [(108, 3_642_121), (4, 2_264_945), (25, 597_590)]
    expected = {
        "AlexNet": (46, 2_314_261),
        "CrossEntropyLoss": (4, 54_820),
        "Sequential_0": (34, 1_687_609),
        "AdaptiveAvgPool2d": (3, 67_742),
        "Sequential_1": (9, 558_910),
        **{f"Conv2d_{n}": (4, time_ns) for n, time_ns in enumerate((401_248, 220_823, 157_864, 196_623, 139_882))},
    }
    assert {module: trace.total(forward & trace.under(module)) for module in expected} == expected


def test_a_databases_sequence_numbers_say_what_a_timelines_flows_do(marked):
    """The two are runs of one script."""
    traces = marked("pt-alexnet-memory"), marked("../msprof/pt-db-level2/rank0_ascend_pt")
    flows, numbers = (sorted(trace.labels.path.take(trace.phase(Phase.BACKWARD)).tolist()) for trace in traces)
    assert flows == numbers
    assert all(flows)
