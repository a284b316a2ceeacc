"""Iterations, phases and microbatches of synthetic traces."""

import pytest

from tests.core.analysis.structure.recording import Recording, phases_of
from viewer.core.analysis.structure.labels import Iteration, Tier

LAYER = ("Zed", ["RMSNorm", "Linear"])
MODEL = ("Model", [LAYER, LAYER])
LINKS = pytest.mark.parametrize("links", ["flows", "numbers"])


@LINKS
def test_backward_goes_to_its_forward_module(tmp_path, links):
    recording = Recording(links)
    with recording.range("ProfilerStep#7"):
        recording.backward([*recording.forward(MODEL), recording.operator("loss")])
        recording.launch("clip")
        recording.update()
    labels = recording.labels(tmp_path)
    assert (phases_of(labels), labels.iterations) == ("FFFFFBBBBB-O", (Iteration(7),))
    assert labels.layer.tolist() == [0, 0, 1, 1, -1, -1, 1, 1, 0, 0, -1, -1]
    assert labels.path.tolist()[6:10] == labels.path.tolist()[3::-1]


def test_a_stored_gradient_goes_to_its_module_and_a_bucket_to_none(tmp_path):
    recording = Recording()
    for made in reversed(recording.forward(MODEL)[1::2]):
        with recording.node(made):
            recording.launch("mm")
        with recording.on_autograds_thread("autograd::engine::evaluate_function: torch::autograd::AccumulateGrad"):
            recording.launch("add", "ncclDevKernel_AllReduce")
    labels = recording.labels(tmp_path)
    assert (phases_of(labels), labels.layer.tolist()[4:]) == ("FFFFBBBBBB", [1, 1, -1, 0, 0, -1])


@LINKS
def test_recomputation_with_a_backward_pass_of_its_own(tmp_path, links):
    """Autograd's thread numbers its operators from 0, as the main thread does."""
    recording = Recording(links)
    with recording.range("nn.Module: Model_0", "python_function"):
        checkpoints = [recording.forward(LAYER, (number,))[0] for number in range(3)]
    for number in (2, 1, 0):
        with recording.node(checkpoints[number]):
            recording.backward([*recording.forward(LAYER, (number,)), recording.operator("add")])
    labels = recording.labels(tmp_path)
    assert (labels.stacks, phases_of(labels)) == ((3,), "F" * 6 + "RRRBBB" * 3)
    assert labels.layer[6:].reshape(3, 6)[:, [0, 1, 4, 5]].tolist() == [[2] * 4, [1] * 4, [0] * 4]
    assert labels.module.tolist()[10:12] == ["Linear", "RMSNorm"]
    assert not labels.microbatch.any()


@pytest.mark.parametrize("has_modules", [True, False])
@pytest.mark.parametrize("schedule", ["F0 B0 F1 B1", "F0 F1 B0 B1", "F0 F1 B0 F2 B1 B2"])
def test_microbatches(tmp_path, schedule, has_modules):
    recording, made = Recording(), {}
    for step in range(2):
        with recording.range(f"ProfilerStep#{step}"):
            for phase, number in schedule.split():
                if phase == "B":
                    recording.backward(made[number])
                else:
                    made[number] = recording.forward(MODEL) if has_modules else list(map(recording.operator, "abcd"))
    labels = recording.labels(tmp_path)
    found = [f"{phase}{number}" for phase, number in zip(phases_of(labels), labels.microbatch.tolist(), strict=True)]
    assert found == [own for own in schedule.split() * 2 for _ in range(4)]


def test_without_steps_an_update_ends_an_iteration(tmp_path):
    recording = Recording()
    for _ in range(2):
        for _ in range(2):
            recording.backward(recording.forward(MODEL))
        recording.update()
    recording.forward(MODEL)
    labels = recording.labels(tmp_path)
    assert labels.iteration.tolist() == [0] * 17 + [1] * 17 + [2] * 4
    assert [(own.is_whole, own.is_inferred) for own in labels.iterations] == [(True, True)] * 2 + [(False, True)]
    assert labels.inferred == {Tier.ITERATION}


def test_without_steps_each_call_of_the_model_is_an_iteration(tmp_path):
    recording = Recording()
    for _ in range(3):
        for place, module in enumerate(["Embedding", MODEL]):
            recording.forward(module, (place,))
        recording.launch("argmax")
    labels = recording.labels(tmp_path)
    assert (labels.iteration.tolist(), phases_of(labels)) == ([0] * 6 + [1] * 6 + [2] * 6, "FFFFF-" * 3)


def test_ranges_that_name_a_phase(tmp_path):
    recording = Recording()
    for _ in range(2):
        for name in ("forward", "Backward", "optimizer.step"):
            with recording.range(name):
                recording.launch(name)
    labels = recording.labels(tmp_path)
    assert (phases_of(labels), labels.iteration.tolist()) == ("FBOFBO", [0, 0, 0, 1, 1, 1])


@pytest.mark.parametrize(
    ("steps", "whole"),
    [
        (["abcdef", "abcdef", "abc"], [True, True, False]),
        (["def", "abcdef", "abcdef"], [False, True, True]),
        (["xxabcdef", "abcdef"], [True, True]),  # a warm-up does more
        (["abbbbcdef", "abbbcdef", "abbbbbcdef", "abbcdef"], [True] * 4),  # as experts do
        (["aaaa", "aaaa", "aaaa", "aa"], [True, True, True, False]),
    ],
)
def test_a_step_that_the_capture_cut_is_not_whole(tmp_path, steps, whole):
    recording = Recording()
    for number, kernels in enumerate(steps):
        with recording.range(f"ProfilerStep#{number}"):
            recording.launch(*kernels)
    assert [own.is_whole for own in recording.labels(tmp_path).iterations] == whole


@pytest.mark.parametrize(("marked", "numbers"), [([4, 5, 6], [4, 5, 6]), ([0, 1, 0], [1, 2, 3])])
def test_a_users_steps(tmp_path, marked, numbers):
    recording = Recording()
    for number in marked:
        with recording.range(f"step {number}"):
            recording.launch("a")
    assert [own.number for own in recording.labels(tmp_path).iterations] == numbers


@pytest.mark.parametrize(
    ("annotations", "phase", "tokens"),
    [
        (["execute_context_2(6144)_generation_0(0)"], "P", 6144),
        (["execute_context_0(0)_generation_3(3)"], "D", 3),
        (["execute_context_2(6144)_generation_3(3)"], "M", 6147),
        (["execute_32_context_0(sq0sk0sqsq0sqsk0)_generation_32(sq32sk55086sqsq32sqsk55086)"], "D", 32),
        (["step[EXTEND bs=15 toks=15360]"], "P", 15360),
        (["step[DECODE bs=32 g_sk=99]"], "D", 32),
        (["step[MIXED bs=2]"], "M", None),
        (["execute_new_0_cached_8", "step[DECODE bs=8]"], "D", 8),
        (["prepare input"], "-", None),
        (["decode"], "D", None),
    ],
)
def test_a_servers_steps(tmp_path, annotations, phase, tokens):
    recording = Recording()
    for _ in range(2):
        with recording.range(annotations[0]), recording.range(annotations[-1]):
            recording.launch("a", "b")
    labels = recording.labels(tmp_path)
    assert (labels.iteration.tolist(), phases_of(labels)) == ([0, 0, 1, 1], phase * 4)
    assert [(own.number, own.tokens) for own in labels.iterations] == [(1, tokens), (2, tokens)]


def test_a_profilers_step_may_hold_a_servers_steps_and_their_sampling(tmp_path):
    recording = Recording()
    with recording.range("ProfilerStep#3"):
        for annotation, kernels in [("1(9)_generation_0(0)", "abc"), ("0(0)_generation_1(1)", "d")]:
            with recording.range(f"execute_context_{annotation}"):
                recording.launch(*kernels)
            recording.launch("sample")
        with recording.range("execute_context_0(0)_generation_0(0)"):
            pass
    labels = recording.labels(tmp_path)
    assert (phases_of(labels), labels.iterations) == ("PPPPDD", (Iteration(1, tokens=9), Iteration(2, tokens=1)))
