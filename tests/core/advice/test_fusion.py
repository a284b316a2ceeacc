"""Advice on fusing: each saving is what arithmetic gives, and a near miss gets none. Times are in µs."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np
import pytest

import viewer
from tests.builders import write
from tests.core.advice.reading import advice_of, savings_us
from tests.core.readers.profiles import kernel, launch, write_trace
from viewer.core.advice.advising import advise, following, remedy_of
from viewer.core.advice.rule import AdviceContext
from viewer.core.analysis.structure.labels import Iteration, Labels, Phase
from viewer.core.analysis.structure.tree import Structure
from viewer.core.model.arrays import NONE
from viewer.core.readers.operations import operation_of
from viewer.core.whatif.predicting import predict
from viewer.core.whatif.scenario import Scenario

X, ROW, TABLE, LOGITS = "2048,512", "2048,1", "2048,64", "2048,32000"
HEADER = "Name,Type,Accelerator Core,Stream ID,Start Time(us),Duration(us),Input Shapes,Input Data Types,Output Shapes"


class Op(NamedTuple):
    type: str
    us: int
    inputs: str = X
    output: str = X
    gap_us: int = 0
    layer: int = NONE
    phase: Phase = Phase.FORWARD


MATMUL = Op("MatMulV3", 100, f"{X};512,512")


def profile(folder, *ops, name="a_ascend_pt"):
    """The kernels run in turn, between two matmuls. Their labels are given, and not inferred."""
    lines, now, ops = [], 1, (MATMUL, *ops, MATMUL)
    for op in ops:
        engine = "COMMUNICATION,N/A" if "hcom" in op.type else "AI_VECTOR_CORE,2"
        lines.append(f'{op.type},{op.type},{engine},{now + op.gap_us},{op.us},"{op.inputs}",FLOAT,"{op.output}"')
        now += op.gap_us + op.us
    write(folder / name / "ASCEND_PROFILER_OUTPUT" / "kernel_details.csv", HEADER, *lines)
    trace = viewer.load(folder / name)
    analyses = trace.analysed().analyses
    turn = np.argsort(np.argsort(analyses.part.tasks.start_ns))
    layer, phase = (np.array([getattr(op, column) for op in ops])[turn] for column in ("layer", "phase"))
    labels = replace(Labels.none(len(ops)), iteration=0 * turn, iterations=(Iteration(1),), layer=layer, phase=phase)
    analyses.structure = Structure.of(analyses.part.tasks, labels)
    return trace


def layers(*ops, count=4, phase=Phase.FORWARD):
    return [op._replace(layer=layer, phase=phase) for layer in range(count) for op in (*ops, MATMUL)]


def everything(trace):
    return {piece["rule"]: round(piece["saving_ns"] / 1000) for piece in viewer.advise(trace)["advice"]}


def code_of(trace):
    return " ".join(advice.suggestion.fix.code for advice in advise(AdviceContext(trace.analysed().analyses)).advice)


VARIANCE = Op("Pows", 20), Op("ReduceMean", 10, output=ROW), Op("Add", 1, ROW, ROW), Op("Rsqrt", 1, ROW, ROW)
RMS_NORM = Op("Cast", 15), *VARIANCE, Op("Mul", 30), Op("Cast", 15), Op("Mul", 20)
ROTARY = Op("Mul", 20), Op("Slice", 5), Op("Neg", 5), Op("Slice", 5), Op("ConcatD", 10), Op("Mul", 20), Op("Add", 30)
SCORES = Op("BatchMatMulV2", 50), Op("Muls", 20), Op("MaskedFill", 25), Op("SoftmaxV2", 40), Op("Cast", 10)
ADD_AND_NORM = Op("Add", 30, f"{X};{X}"), Op("RmsNorm", 20, f"{X};512")


@pytest.mark.parametrize(
    ("ops", "saving_us", "call"),
    [
        (RMS_NORM, 112 - 30, "npu_rms_norm("),
        (ROTARY, 95 - 30, "npu_rotary_mul("),
        ((Op("Swish", 20), MATMUL, Op("Mul", 30)), 20, "npu_swiglu("),
        (SCORES, 20 + 25 + 10, "npu_fusion_attention("),
        (ADD_AND_NORM, 10, "npu_add_rms_norm("),
    ],
)
def test_a_chain_with_a_fused_operator(tmp_path, ops, saving_us, call):
    """Its casts are not counted again as conversions, nor the chain as an elementwise one."""
    trace = profile(tmp_path, *layers(*ops))
    assert everything(trace) == {"fused_operator": 4 * saving_us}
    (advice,) = advice_of(trace, "fused_operator")
    assert "4 times in 4 layers" in advice["title"]
    assert advice["basis"].startswith("An estimate")
    assert call in code_of(trace)


@pytest.mark.parametrize(
    "ops",
    [
        (Op("ReduceMean", 10), Op("Sub", 20), *VARIANCE, Op("Mul", 30)),  # a layer norm
        (*VARIANCE[:2], Op("hcom_allReduce_", 5), *VARIANCE[2:], Op("Mul", 30)),  # across ranks
        (Op("Muls", 20), Op("SoftmaxV2", 40), Op("TopKV2", 5)),  # a router
        (Op("Add", 30, f"{X};512"), ADD_AND_NORM[1]),  # a bias
        (*ADD_AND_NORM, Op("RmsNormGrad", 5)),  # the fused operator has no gradient
    ],
)
def test_near_misses_of_fused_operators(tmp_path, ops):
    assert savings_us(profile(tmp_path, *layers(*ops)), "fused_operator") == []


def test_casts_keep_their_own_advice_if_fusing_is_not_worth_it(tmp_path):
    trace = profile(tmp_path, Op("Cast", 50), *VARIANCE, Op("Mul", 1), MATMUL._replace(us=4000))
    assert everything(trace) == {"conversions": 50}


def test_only_pytorch_on_ascend_is_told_to_call_torch_npu(tmp_path):
    assert code_of(profile(tmp_path, *layers(*RMS_NORM), name="a_ascend_ms")) == ""
    names = "pow_tensor_scalar_kernel_impl", "MeanOps", "CUDAFunctorOnSelf_add", "rsqrt_kernel_cuda", "MulFunctor"
    events = [launch(number, number) for number in range(5)]
    events += [kernel(n, 10 + 20 * n, 20, f"at::native::kernel<4, {name}<float>>") for n, name in enumerate(names)]
    trace = viewer.load(write_trace(tmp_path / "t.json", events))
    assert (savings_us(trace, "fused_operator"), code_of(trace)) == ([80], "function = torch.compile(function)")


@pytest.mark.parametrize(
    ("name", "operation"),
    [
        ("AddRmsNorm", ""),
        ("LogSoftmaxV2", "log_softmax"),
        ("at::native::vectorized_elementwise_kernel<4, at::native::rsqrt_kernel_cuda()>", "rsqrt"),
        ("softmax_warp_forward<float, float, float, 10, true, false>(float*)", "log_softmax"),
        ("softmax_warp_forward<float, float, float, 10, false, true>(float*)", "softmax"),
        ("at::native::index_elementwise_kernel<128, 4, at::native::gpu_index_kernel<float>>", ""),
    ],
)  # fmt: skip
def test_spellings(name, operation):
    assert operation_of(name) == operation


GELU = Op("Mul", 30), Op("Tanh", 30), Op("Add", 60)


@pytest.mark.parametrize(
    ("ops", "expected"),
    [
        (layers(*GELU), [4 * (20 + 20)]),
        (layers(*GELU, count=2), []),
        (layers(*GELU[:2]), []),
        (layers(GELU[0], Op("Tanh", 30, TABLE, TABLE), GELU[2]), []),  # they do not feed each other
        (layers(*[GELU[2]] * 3), []),
    ],
)
def test_other_chains(tmp_path, ops, expected):
    assert savings_us(profile(tmp_path, *ops), "elementwise_chain") == expected


def table(function, shape=TABLE, gap_us=0):
    return [Op(name, 10, shape, shape, gap_us) for name in (function, "Muls", "Cast")]


@pytest.mark.parametrize(
    ("ops", "expected"),
    [
        (layers(*table("Cos"), *table("Sin")), [3 * 60]),
        (layers(*table("Cos", gap_us=50), *table("Sin")), [3 * (60 + 150)]),
        (layers(*table("Cos", gap_us=600), *table("Sin")), [3 * 60]),  # no launch takes so long
        (layers(table("Cos")[0], Op("Mul", 40, f"{TABLE};{X}"), table("Sin")[0]), [3 * 20]),  # Mul reads the input
        (layers(Op("OnesLike", 10), Op("Tril", 20)), [3 * 30]),
        (layers(Op("Tril", 20)), []),  # of the scores
        (layers(*table("Sin")), []),
        (layers(*table("Cos", X), *table("Sin", X)), []),  # of the activations
        (layers(*table("Cos"), *table("Sin"), count=1) + layers(Op("Gelu", 5))[2:], []),
    ],
)
def test_repeated_work(tmp_path, ops, expected):
    assert savings_us(profile(tmp_path, *ops), "repeated_work") == expected


def test_tables_of_another_shape_in_each_layer_are_not_repeated(tmp_path):
    ops = [
        op._replace(layer=layer)
        for layer in range(4)
        for op in (*table("Cos", f"64,{layer + 2}"), *table("Sin", f"64,{layer + 2}"), MATMUL)
    ]
    assert savings_us(profile(tmp_path, *ops), "repeated_work") == []


HEAD = Op("MatMulV3", 300, f"{X};32000,512", LOGITS)
LOSS = (
    Op("Cast", 60, LOGITS, LOGITS),
    Op("ReduceMax", 30, LOGITS, ROW),
    Op("Sub", 70, LOGITS, LOGITS),
    Op("Exp", 80, LOGITS, LOGITS),
    Op("ReduceSum", 30, LOGITS, ROW),
    Op("Log", 1, ROW, ROW),
)
GRADIENT = Op("Mul", 75, LOGITS, LOGITS, phase=Phase.BACKWARD), Op("MatMulV3", 400, LOGITS, phase=Phase.BACKWARD)


def test_the_loss_keeps_one_pass_each_way(tmp_path):
    trace = profile(tmp_path, *layers(), HEAD, *LOSS, *GRADIENT)
    assert everything(trace) == {"heavy_head": 60 + 30 + 70 + 30}
    assert "fp32 cross-entropy take 1.045 ms" in advice_of(trace, "heavy_head")[0]["title"]
    assert "npu_cross_entropy_loss(" in code_of(trace)


def test_large_kernels_after_a_loss_are_not_part_of_it(tmp_path):
    trace = profile(tmp_path, *layers(), HEAD, *LOSS, Op("RealDiv", 900, "99999", "99999"))
    assert savings_us(trace, "heavy_head") == [60 + 30 + 70 + 30]


@pytest.mark.parametrize(
    "ops",
    [
        (*layers(), HEAD, Op("CrossEntropyLoss", 90, LOGITS, LOGITS), *GRADIENT),
        layers(HEAD, *LOSS),
        (*layers(MATMUL._replace(us=3000)), HEAD, *LOSS),
    ],
)
def test_a_loss_that_is_fused_or_in_a_layer_or_light(tmp_path, ops):
    assert savings_us(profile(tmp_path, *ops), "heavy_head") == []


@pytest.mark.parametrize(
    ("phase", "head", "expected"),
    [
        (Phase.PREFILL, HEAD._replace(us=800), [700]),
        (Phase.PREFILL, Op("MatMulV3", 800, "4,512;32000,512", "4,32000"), []),
        (Phase.DECODE, HEAD._replace(us=800), []),
    ],
)
def test_logits_for_every_token_of_a_prefill(tmp_path, phase, head, expected):
    assert savings_us(profile(tmp_path, *layers(phase=phase), head._replace(phase=phase)), "heavy_head") == expected


@pytest.mark.parametrize(
    ("update", "expected"),
    [((Op("Mul", 2), Op("Add", 5)), [60 * 2]), ((Op("Mul", 2), Op("Cast", 2), Op("ApplyAdamW", 9)), [])],
)
def test_an_optimizer_loses_only_its_start_ups(tmp_path, update, expected):
    trace = profile(tmp_path, *[op._replace(phase=Phase.OPTIMIZER) for op in update * 30])
    assert savings_us(trace, "fused_optimizer") == expected
    assert ("NpuFusedSGD" in code_of(trace)) == bool(expected)


def test_a_what_if_replays_the_same_saving(tmp_path):
    analyses = profile(tmp_path, *layers(*RMS_NORM, *ROTARY)).analysed().analyses
    savings_ns = []
    for advice in advise(AdviceContext(analyses)).advice:
        prediction = predict(Scenario(analyses, remedy_of(AdviceContext(analyses), following(analyses.part, advice))))
        savings_ns.append(prediction.replayed_ns - prediction.predicted_ns)
    assert savings_ns == [4 * 82_000, 4 * 65_000]


def test_the_last_stage_of_a_real_pipeline_has_the_heavy_head(samples):
    """The stages compute for 231.3 and 400.4 ms. Each has 14 layers and 2 microbatches."""
    job = viewer.load(samples / "msprof/pt-pipeline-4rank")
    (head,) = advice_of(job, "heavy_head", part="rank2")
    assert "fp32 cross-entropy take 171.1 ms, which explains the whole 169.5 ms imbalance" in head["title"]
    assert advice_of(job, "heavy_head", part="rank0") == []
    for rank in ("rank0", "rank2"):
        (tables,) = advice_of(job, "repeated_work", part=rank)
        assert (
            f"14 layers each repeat Cos, Mul, Cast and Sin on the same shapes: {14 * 2 * 12} kernels" in tables["title"]
        )


def test_a_real_eager_model_spells_out_three_fused_operators(samples):
    advice = advice_of(viewer.load(samples / "models/hf-qwen1.5-0.5b.json.gz"), "fused_operator")
    assert [piece["action"] for piece in advice] == ["Fuse RMSNorm", "Fuse the rotary embedding", "Fuse SwiGLU"]
    assert not any("torch_npu" in piece["fix"] for piece in advice)
