"""Chains of kernels that spell out what a well-known fused operator does."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from viewer.core.advice.fusion import calls
from viewer.core.advice.fusion.calls import FusedCall, fix_for
from viewer.core.advice.fusion.pricing import OPERAND_SHARE, cost_of, estimate, how_often, is_longest
from viewer.core.advice.fusion.sequence import StreamOrder
from viewer.core.advice.rule import AdviceContext, Suggestion
from viewer.core.analysis.structure.labels import Phase
from viewer.core.errors import as_message
from viewer.core.messages import N_, Message
from viewer.core.model.arrays import Flags, mask_of, run_starts
from viewer.core.model.columns import Ragged
from viewer.core.model.traits import FUSIBLE, Primitive


class _Fusion(NamedTuple):
    action: str
    pattern: str
    on_ascend: FusedCall
    on_a_gpu: FusedCall = calls.COMPILE


# A subtraction before the square makes it a layer norm.
_RMS_NORM = _Fusion(
    N_("Fuse RMSNorm"),
    "cast? (?<! sub) power mean add? (rsqrt mul | sqrt div) cast{0,2} mul?",
    calls.RMS_NORM,
)
_ADD_RMS_NORM = _Fusion(N_("Fuse the residual add into RMSNorm"), "add rms_norm", calls.ADD_RMS_NORM)
_ROTARY = _Fusion(N_("Fuse the rotary embedding"), "mul copy{0,2} neg copy{0,2} concat mul add", calls.ROTARY)
_SWIGLU = _Fusion(N_("Fuse SwiGLU"), "copy{0,2} silu (matmul | copy)? mul", calls.SWIGLU)
_ATTENTION = _Fusion(
    N_("Use fused attention"),
    "matmul (mul | div | add | mask | cast | copy | fill | pointwise){0,8} softmax (cast | dropout | copy){0,4} matmul",
    calls.ATTENTION,
    calls.GPU_ATTENTION,
)


def suggest(context: AdviceContext) -> Iterator[Suggestion]:
    sequence = context.once(StreamOrder.of)
    for fusion in (_RMS_NORM, _ROTARY, _SWIGLU, _ATTENTION):
        yield from _fused(context, fusion, sequence.matches(fusion.pattern))
    if not sequence.is_training:
        chains = sequence.matches(_ADD_RMS_NORM.pattern)
        sizes = sequence.input_sizes[chains.firsts]
        is_residual = (sizes[:, 0] == sizes[:, 1]) & sequence.may_read_previous[chains.firsts + 1]
        yield from _fused(context, _ADD_RMS_NORM, chains.take(is_residual))


def _fused(context: AdviceContext, fusion: _Fusion, chains: Ragged) -> Iterator[Suggestion]:
    """A fused kernel passes over the data once, as the chain's longest did. Matmuls keep their time."""
    if not len(chains):
        return
    sequence = context.once(StreamOrder.of)
    is_vector = ~sequence.does(Primitive.MATMUL)[chains.values]
    kept = is_longest(sequence, chains, is_vector).astype(float)
    if fusion is _ADD_RMS_NORM:  # the residual is still read, and the sum still written
        kept = np.where(sequence.does(Primitive.ADD)[chains.values], 2 * OPERAND_SHARE, 1)
    counted = is_vector | (fusion is _ATTENTION)
    rows, kept = chains.values[counted], np.where(is_vector, kept, 1)[counted]

    gradients = _gradients(sequence, mask_of(rows, len(sequence)))
    cause = (
        N_("It runs as {kernels} kernels, {how_often}, and takes {time} with its gradient.")
        if len(gradients)
        else N_("It runs as {kernels} kernels, {how_often}, and takes {time}.")
    )
    kernels = round(len(rows) / len(chains))
    rows = np.append(rows, gradients.values)
    kept = np.append(kept, np.where(is_longest(sequence, gradients), 1, OPERAND_SHARE))
    time = cost_of(context, rows)
    yield from estimate(
        context,
        rows,
        kept,
        Message(cause, kernels=kernels, how_often=how_often(sequence, chains), time=time),
        fix_for(context, as_message(fusion.action), fusion.on_ascend, fusion.on_a_gpu),
        Message("one pass over the data is left of each chain, and any matmuls"),
    )


def _gradients(sequence: StreamOrder, is_fused: Flags) -> Ragged:
    """The backward chains of the modules that do nothing else."""
    path, is_backward = sequence.labels.path.take(sequence.task), sequence.phase == Phase.BACKWARD
    is_replaced = mask_of(path.ids[is_fused], len(path.values))
    is_replaced[path.ids[~is_fused & ~is_backward]] = False
    among = is_replaced[path.ids] & ~path.equals("") & is_backward & ~is_fused & sequence.does(*FUSIBLE, Primitive.COPY)
    return sequence.runs(among, sequence.is_cut | run_starts(path.ids))
