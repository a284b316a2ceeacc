"""One training step of a little transformer: the operators that it calls, and the kernel behind each."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from math import prod
from typing import NamedTuple

Shape = tuple[int, ...]

LAYERS, BATCH, LENGTH, HEADS, WIDTH, INNER, VOCABULARY = 4, 2, 2048, 16, 2048, 8192, 4096
CUBE, VECTOR, MIXED, COLLECTIVE = "AI_CORE", "AI_VECTOR_CORE", "MIX_AIC", "COMMUNICATION"
_TOKENS = BATCH * LENGTH
_HIDDEN, _WIDE, _PER_TOKEN, _WEIGHT = (_TOKENS, WIDTH), (_TOKENS, INNER), (_TOKENS, 1), (WIDTH,)
_TABLE = (VOCABULARY, WIDTH)
_QKV, _BY_HEAD = (_TOKENS, 3 * WIDTH), (BATCH, HEADS, LENGTH, WIDTH // HEADS)
_PROJECTIONS = {"qkv": (WIDTH, 3 * WIDTH), "out": (WIDTH, WIDTH), "up": (WIDTH, INNER), "down": (INNER, WIDTH)}

# About what an Atlas 800 A2 reaches.
_OPERATIONS_PER_NS, _ATTENTION_OPERATIONS_PER_NS, _BYTES_PER_NS, _LINK_BYTES_PER_NS = 290_000, 150_000, 1200, 110
_START_UP_NS = 3000
ELEMENT_BYTES = 2


@dataclass(frozen=True)
class Kernel:
    call: str
    """The framework's operator."""
    api: str
    op_type: str
    engine: str
    inputs: tuple[Shape, ...]
    outputs: tuple[Shape, ...]
    duration_ns: int
    """At the full clock. For a collective, from the last rank's arrival."""
    ratios: Mapping[str, float] = field(default_factory=dict)
    """How busy each pipe is."""


@dataclass(frozen=True)
class Variant:
    fuses_norm: bool = True
    down_slowdown: float = 1
    """Of the forward matmul that ends each layer."""
    is_parallel: bool = False
    """Each half of a layer ends in an all-reduce."""


class ForwardCall(NamedTuple):
    """A call of the forward pass, and what autograd does for it."""

    kernel: Kernel
    node: str = ""
    gradients: tuple[Kernel, ...] = ()
    modules: tuple[str, ...] = ()
    """Those that it is called in, outermost first."""


def forward(variant: Variant) -> Iterator[ForwardCall]:
    yield from _inside("Transformer_0", _model(variant))
    gradient = _vector("aten::mse_loss_backward", "MseLossGrad", (_HIDDEN, _HIDDEN), _HIDDEN)
    loss = _vector("aten::mse_loss", "MseLoss", (_HIDDEN, _HIDDEN), (1,))
    yield ForwardCall(loss, "MseLossBackward0", (gradient,), ("MSELoss_0",))


def update() -> Iterator[Kernel]:
    for weight in [_TABLE, *[*_PROJECTIONS.values()] * LAYERS]:
        yield _vector("npu::npu_apply_adam_w", "ApplyAdamW", (weight,) * 4, weight)


def _inside(module: str, operators: Iterable[ForwardCall]) -> Iterator[ForwardCall]:
    return (operator._replace(modules=(module, *operator.modules)) for operator in operators)


def _model(variant: Variant) -> Iterator[ForwardCall]:
    gradient = _vector("aten::embedding_dense_backward", "EmbeddingDenseGrad", (_HIDDEN, _PER_TOKEN), _TABLE)
    embedding = _vector("aten::embedding", "GatherV2", (_TABLE, _PER_TOKEN), _HIDDEN)
    yield ForwardCall(embedding, "EmbeddingBackward0", (gradient,), ("Embedding_0",))
    for layer in range(LAYERS):
        yield from _inside(f"DecoderLayer_{layer}", _layer(variant, layer))


def _layer(variant: Variant, layer: int) -> Iterator[ForwardCall]:
    halves = {f"Attention_{layer}": _self_attention(layer), f"MLP_{layer}": _mlp(variant, layer)}
    for half, (module, operators) in enumerate(halves.items()):
        first, *rest = _norm(variant)
        # Autograd adds the gradient of the residual to that of the norm's input.
        first = first._replace(gradients=(*first.gradients, *_residual(variant)))
        yield from _inside(f"RMSNorm_{2 * layer + half}", (first, *rest))
        yield from _inside(module, operators)
        yield from map(ForwardCall, _residual(variant))


def _self_attention(layer: int) -> Iterator[ForwardCall]:
    yield _linear("qkv", layer)
    gradient = _vector("aten::contiguous", "Transpose", ((3, *_BY_HEAD),), _QKV)
    yield ForwardCall(_vector("aten::contiguous", "Transpose", (_QKV,), (3, *_BY_HEAD)), "CloneBackward0", (gradient,))
    gradient = _attention("npu::npu_fusion_attention_grad", "FlashAttentionScoreGrad", matmuls=5, outputs=3)
    attention = _attention("npu::npu_fusion_attention", "FlashAttentionScore", matmuls=2, outputs=1)
    yield ForwardCall(attention, "NpuFusionAttentionBackward0", (gradient,))
    yield _linear("out", layer)


def _mlp(variant: Variant, layer: int) -> Iterator[ForwardCall]:
    yield _linear("up", layer)
    gradient = _vector("aten::gelu_backward", "GeluGrad", (_WIDE, _WIDE), _WIDE, vec=0.88)
    yield ForwardCall(_vector("aten::gelu", "Gelu", (_WIDE,), _WIDE, vec=0.86), "GeluBackward0", (gradient,))
    down = _linear("down", layer)
    yield down._replace(kernel=_slowed(down.kernel, variant.down_slowdown))


def _norm(variant: Variant) -> Iterator[ForwardCall]:
    if variant.fuses_norm:
        gradient = _vector("npu::npu_rms_norm_backward", "RmsNormGrad", (_HIDDEN, _HIDDEN, _WEIGHT), _HIDDEN, vec=0.74)
        norm = _vector("npu::npu_rms_norm", "RmsNorm", (_HIDDEN, _WEIGHT), _HIDDEN, vec=0.71)
        yield ForwardCall(norm, "NpuRmsNormBackward0", (gradient,))
        return
    gradient = _vector("aten::sub", "Sub", (_HIDDEN, _HIDDEN), _HIDDEN)
    yield ForwardCall(_vector("aten::pow", "Pows", (_HIDDEN,), _HIDDEN), "PowBackward0", (gradient,))
    yield ForwardCall(_vector("aten::mean", "ReduceMean", (_HIDDEN,), _PER_TOKEN))
    yield ForwardCall(_vector("aten::rsqrt", "Rsqrt", (_PER_TOKEN,), _PER_TOKEN))
    for factor in (_PER_TOKEN, _WEIGHT):
        product = _vector("aten::mul", "Mul", (_HIDDEN, factor), _HIDDEN)
        of_factor = _vector("aten::mul", "Mul", (_HIDDEN, _HIDDEN), _HIDDEN)
        yield ForwardCall(
            product, "MulBackward0", (of_factor, _vector("aten::sum", "ReduceSum", (_HIDDEN,), factor), product)
        )


def _residual(variant: Variant) -> Iterator[Kernel]:
    if variant.is_parallel:
        moving_ns = ELEMENT_BYTES * prod(_HIDDEN) // _LINK_BYTES_PER_NS
        yield Kernel("c10d::allreduce_", "HcclAllReduce", "hcom_allReduce_", COLLECTIVE, (_HIDDEN,), (), moving_ns)
    yield _vector("aten::add", "Add", (_HIDDEN, _HIDDEN), _HIDDEN)


def _linear(name: str, layer: int) -> ForwardCall:
    """The gradients of its input and of its weight each take one operand transposed."""
    k, n = _PROJECTIONS[name]
    of_input = replace(_matmul(_TOKENS, n, k), inputs=((_TOKENS, n), (k, n)))
    of_weight = replace(_matmul(k, _TOKENS, n), inputs=((_TOKENS, k), (_TOKENS, n)))
    instance = len(_PROJECTIONS) * layer + list(_PROJECTIONS).index(name)
    return ForwardCall(_matmul(_TOKENS, k, n), "MmBackward0", (of_input, of_weight), (f"Linear_{instance}",))


def _matmul(m: int, k: int, n: int) -> Kernel:
    duration_ns = _START_UP_NS + 2 * m * k * n // _OPERATIONS_PER_NS
    ratios = {"aic_mac": 0.87, "aic_scalar": 0.21, "aic_mte1": 0.58, "aic_mte2": 0.72, "aic_fixpipe": 0.12}
    return Kernel("aten::matmul", "aclnnMatmul", "MatMulV3", CUBE, ((m, k), (k, n)), ((m, n),), duration_ns, ratios)


def _slowed(matmul: Kernel, factor: float) -> Kernel:
    """As by a worse tiling: it computes for as long, and loads for longer."""
    ratios = {pipe: ratio * factor if pipe == "aic_mte2" else ratio / factor for pipe, ratio in matmul.ratios.items()}
    return replace(matmul, duration_ns=round(factor * matmul.duration_ns), ratios=ratios)


def _attention(call: str, op_type: str, matmuls: int, outputs: int) -> Kernel:
    duration_ns = _START_UP_NS + matmuls * 2 * prod(_BY_HEAD) * LENGTH // _ATTENTION_OPERATIONS_PER_NS
    ratios = {"aic_mac": 0.45, "aic_mte2": 0.62, "aic_fixpipe": 0.41, "aiv_vec": 0.83, "aiv_mte2": 0.37}
    return Kernel(call, f"aclnn{op_type}", op_type, MIXED, (_BY_HEAD,) * 3, (_BY_HEAD,) * outputs, duration_ns, ratios)


def _vector(call: str, op_type: str, inputs: tuple[Shape, ...], output: Shape, vec: float = 0.18) -> Kernel:
    moving_ns = ELEMENT_BYTES * sum(map(prod, (*inputs, output))) // _BYTES_PER_NS
    duration_ns = _START_UP_NS + moving_ns
    busy = moving_ns / duration_ns
    ratios = {"aiv_vec": vec * busy, "aiv_scalar": 0.09, "aiv_mte2": 0.98 * busy, "aiv_mte3": 0.4 * busy}
    return Kernel(call, f"aclnn{op_type}", op_type, VECTOR, inputs, (output,), duration_ns, ratios)
