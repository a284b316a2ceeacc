"""Real models, with all that their markers say taken away. The expected figures are from the samples' notes."""

import pytest

import viewer
from tests.core.analysis.structure.synthetic import counts
from viewer.core.analysis.analyses import Analyses
from viewer.core.analysis.structure.labels import Labels, Phase
from viewer.core.analysis.structure.repeats.inferring import with_inferred
from viewer.core.model.tasks import Role


def unmarked(path, name=None):
    part = viewer.load(path, lazy=True).part(name)
    return part, with_inferred(part, Labels.none(len(part.tasks)))


@pytest.mark.parametrize(
    ("sample", "iterations", "stacks", "layers_ns"),
    [
        ("models/sglang-qwen3-8b/prefill.json.gz", 1, [36], 491_972_778),
        ("models/sglang-qwen3-8b/decode.json.gz", 1, [36], 9_232_896),
        ("models/vllm-gptoss/mixed.json.gz", 1, [24], 155_541_674),
        ("models/vllm-gptoss/decode.json.gz", 1, [24], 10_372_085),
        ("models/hf-qwen1.5-0.5b.json.gz", 1, [24], 31_531_131),
        ("models/mindspore-alexnet-graph", 10, [], 0),
        ("models/resnet18-ddp-recompute.json.gz", 4, [], 0),
        ("msprof/prof-pypto-add", 300, [], 0),
        ("msprof/pt-cann91", 5, [], 0),
    ],
)
def test_iterations_and_layers(samples, sample, iterations, stacks, layers_ns):
    part, labels = unmarked(samples / sample)
    assert counts(labels) == (iterations, stacks)
    in_last = (labels.layer >= 0) & (labels.iteration == len(labels.iterations) - 1) & (part.tasks.role == Role.COMPUTE)
    # The notes leave out another stream's kernel that falls within a layer.
    assert part.tasks.busy_ns[in_last].sum() == pytest.approx(layers_ns, abs=6_000 if "sglang" in sample else 0)


def test_alexnet_has_no_layers_although_its_backward_repeats(samples):
    assert unmarked(samples / "models/pt-alexnet-memory")[1].stacks == ()


@pytest.mark.parametrize(("rank", "order"), [("rank0", "FFBB"), ("rank2", "FBFB")])
def test_a_pipeline_stage_has_two_microbatches_of_14_layers(samples, rank, order):
    part, labels = unmarked(samples / "msprof/pt-pipeline-4rank", rank)
    assert counts(labels) == (1, [14])
    assert ((labels.layer >= 0) & (part.tasks.role == Role.COMPUTE)).sum() == 1_876
    attends = part.tasks.op_type.equals("FlashAttentionScore", "FlashAttentionScoreGrad")
    passes = {"F": (Phase.FORWARD, range(14)), "B": (Phase.BACKWARD, range(13, -1, -1))}
    expected = [
        (passes[kind][0], order[:turn].count(kind), layer)
        for turn, kind in enumerate(order)
        for layer in passes[kind][1]
    ]
    assert list(zip(labels.phase[attends], labels.microbatch[attends], labels.layer[attends], strict=True)) == expected
    assert set(labels.phase[part.tasks.op_type.where(lambda name: name.startswith("ApplyAdamW"))].tolist()) == {
        Phase.OPTIMIZER
    }


def test_the_iteration_before_the_marked_ones_is_labelled_like_them(samples):
    part = viewer.load(samples / "models/resnet18-ddp-recompute.json.gz").part()
    labels = Analyses(part).structure.labels
    assert [one.number for one in labels.iterations if one.is_whole] == [14, 15, 16, 17]
    recomputes = (labels.phase == Phase.RECOMPUTE) & (part.tasks.role == Role.COMPUTE)
    assert recomputes.sum() == 591 // 3 * 4


def test_without_types_an_operator_is_backward_only_in_a_backward_call(samples):
    part = viewer.load(samples / "msprof/pt-level0").part()
    labels = Analyses(part).structure.labels
    for call, phase in (
        ("aclnnMaxPool2dWithMask_", Phase.FORWARD),
        ("aclnnMaxPool2dWithMaskBackward_", Phase.BACKWARD),
    ):
        assert set(labels.phase[part.tasks.name.where(lambda name, call=call: name.startswith(call))].tolist()) == {
            phase
        }
