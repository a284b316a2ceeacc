"""A heavy head after the layers: a loss that passes over the logits many times, or logits that nothing needs."""

from collections.abc import Iterator
from functools import reduce

import numpy as np

from viewer.core import units
from viewer.core.advice.fusion import calls
from viewer.core.advice.fusion.pricing import estimate, is_longest
from viewer.core.advice.fusion.sequence import StreamOrder
from viewer.core.advice.rule import AdviceContext, Fix, Suggestion
from viewer.core.analysis.kernels.operands import plain_dtype
from viewer.core.analysis.prose import sentences
from viewer.core.analysis.structure.labels import Phase
from viewer.core.messages import N_, Message
from viewer.core.model.arrays import Flags, mask_of
from viewer.core.model.columns import Ragged
from viewer.core.model.traits import Primitive

_LEAST_PASS, _ALIKE = 0.05, 4
"""Against the time of the exponential: a kernel that passes over all logits, and one that seems to without shapes."""
_WHOLE_SHARE, _NOTABLE_SHARE = 0.9, 0.05
_LEAST_TOKENS, _WIDER = 1024, 4
_TOKENS_FOR_FREE = 256
"""A matmul of fewer rows is bound by reading its weights."""


def suggest(context: AdviceContext) -> Iterator[Suggestion]:
    sequence = context.once(StreamOrder.of)
    is_outside = (sequence.layer < 0) & (sequence.phase != Phase.OPTIMIZER)
    losses = _losses(sequence, is_outside)
    if len(losses):
        yield from _fuse_the_loss(context, losses, is_outside)
    elif not sequence.is_training:
        yield from _keep_the_last_logits(context, is_outside)


def _losses(sequence: StreamOrder, is_outside: Flags) -> Ragged:
    """The kernels of each cross-entropy and its gradient that pass over the logits. They lie between two matmuls."""
    runs = sequence.runs(is_outside & ~sequence.does(Primitive.MATMUL), sequence.starts_iteration)

    def have(*operations: Primitive) -> Flags:
        found = [mask_of(runs.owners[sequence.does(operation)[runs.values]], len(runs)) for operation in operations]
        return reduce(np.logical_and, found)

    is_by_hand = have(Primitive.MAX, Primitive.EXP, Primitive.SUM, Primitive.LOG)
    runs = runs.take(is_by_hand | have(Primitive.LOG_SOFTMAX, Primitive.NLL_LOSS))
    exponentials = sequence.does(Primitive.EXP, Primitive.LOG_SOFTMAX)[runs.values]
    model = runs.values[is_longest(sequence, runs, exponentials)][runs.owners]
    share, logits = sequence.time_ns[runs.values] / sequence.time_ns[model].clip(min=1), sequence.output_size[model]
    fits = np.where(
        logits > 0,
        (sequence.sizes[runs.values] == logits[:, None]).any(axis=1) & (share >= _LEAST_PASS),
        (share >= 1 / _ALIKE) & (share <= _ALIKE),
    )
    return Ragged.grouped(runs.owners[fits], runs.values[fits], len(runs))


def _fuse_the_loss(context: AdviceContext, losses: Ragged, is_outside: Flags) -> Iterator[Suggestion]:
    sequence, kernels = context.once(StreamOrder.of), context.part.kernels
    assert kernels
    head_ns, stays = _head_ns(sequence, losses, is_outside), is_longest(sequence, losses)
    if head_ns < _NOTABLE_SHARE * sequence.time_ns.sum():
        return
    is_fp32 = plain_dtype(kernels.input_dtypes[int(sequence.task[losses.values[stays][0]])].split(";")[0]) == "fp32"
    if sequence.is_training:
        stays |= is_longest(sequence, losses, ~stays)
    what = Message("an unfused fp32 cross-entropy") if is_fp32 else Message("an unfused cross-entropy")
    loss_ns = int(sequence.time_ns[losses.values].sum())
    passes = Message(
        "The loss alone takes {time}, in {count} passes over the logits.",
        time=units.duration(loss_ns),
        count=round(len(losses.values) / len(losses)),
    )
    fix = calls.fix_for(context, Message("Fuse the loss"), calls.CROSS_ENTROPY)
    lead = _lead_over_other_stages(context)
    rest = Message("The logits' matmuls stay, and with them part of the imbalance.") if lead else ""
    yield from estimate(
        context,
        losses.values,
        stays.astype(float),
        _cause(what, head_ns, int(sequence.time_ns.sum()), lead),
        fix._replace(how=sentences(passes, fix.how, rest)),
        Message("the loss and its gradient each take one pass over the logits, and the matmuls stay"),
    )


def _head_ns(sequence: StreamOrder, losses: Ragged, is_outside: Flags) -> int:
    """The time of all that writes or reads the logits. Without shapes, of the losses and the matmul before each."""
    matmuls = np.flatnonzero(sequence.does(Primitive.MATMUL))
    before = np.searchsorted(matmuls, losses.firsts) - 1
    in_head = mask_of(np.append(losses.values, matmuls[before[before >= 0]]), len(sequence))
    logits = sequence.output_size[losses.values[sequence.does(Primitive.EXP, Primitive.LOG_SOFTMAX)[losses.values]]]
    in_head |= is_outside & np.isin(sequence.sizes, logits[logits > 0]).any(axis=1)
    return int(sequence.time_ns[in_head].sum())


def _cause(what: str, head_ns: int, computing_ns: int, lead: float) -> str:
    time = units.duration(head_ns)
    if not lead:
        cause = N_("The logits and {what} take {time}, which is {share} of all computing.")
        return Message(cause, what=what, time=time, share=f"{head_ns / computing_ns:.0%}")
    if head_ns >= _WHOLE_SHARE * lead * computing_ns:
        cause = N_("The logits and {what} take {time}, which explains the whole {lead} imbalance between the stages.")
    else:
        cause = N_("The logits and {what} take {time}, which is part of the {lead} imbalance between the stages.")
    return Message(cause, what=what, time=time, lead=units.duration(lead * computing_ns))


def _lead_over_other_stages(context: AdviceContext) -> float:
    """The share of its computing by which this rank's pipeline stage exceeds the next heaviest, if that is notable."""
    cluster = context.cluster
    member = cluster.member_named(context.part.name) if cluster else None
    if cluster is None or member is None:
        return 0
    by_stage_ns = cluster.computing_by_stage_ns
    own_ns = by_stage_ns.pop(int(cluster.stage[member]), 0)
    lead = 1 - max(by_stage_ns.values()) / own_ns if by_stage_ns and own_ns else 0
    return lead if lead >= _NOTABLE_SHARE else 0


def _keep_the_last_logits(context: AdviceContext, is_outside: Flags) -> Iterator[Suggestion]:
    """A prefill's matmul after the layers that widens as many tokens as the layers had."""
    sequence = context.once(StreamOrder.of)
    matmuls = np.flatnonzero(sequence.does(Primitive.MATMUL))
    last, logits = matmuls[:-1], matmuls[1:]
    hidden, weight = sequence.input_sizes[logits, :2].T
    is_head = is_outside[logits] & ~is_outside[last] & (sequence.phase[logits] == Phase.PREFILL)
    is_head &= (hidden > 0) & (hidden == sequence.output_size[last]) & (sequence.output_size[logits] > _WIDER * hidden)
    tokens = np.sqrt(hidden * (sequence.output_size[logits] / weight.clip(min=1))).round()
    rows, tokens = logits[is_head & (tokens >= _LEAST_TOKENS)], tokens[is_head & (tokens >= _LEAST_TOKENS)]
    if not len(rows):
        return
    cause = N_("A prefill computes logits for all of its {count:,} tokens, which takes {time} in all.")
    how = Message("To generate, only the last token of each request needs them. Pick those before the output matmul.")
    yield from estimate(
        context,
        rows,
        _TOKENS_FOR_FREE / tokens,
        Message(cause, count=int(tokens.max()), time=units.duration(int(sequence.time_ns[rows].sum()))),
        Fix(Message("Compute only the last token's logits"), how),
        Message("the matmul takes about as long as reading its weights"),
    )
