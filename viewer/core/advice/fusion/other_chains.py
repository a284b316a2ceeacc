"""Recurring chains of elementwise kernels, for which no fused operator is known."""

from collections.abc import Iterator

import numpy as np

from viewer.core.advice.fusion import calls, head, known_chains, optimizer, repeated_work
from viewer.core.advice.fusion.pricing import OPERAND_SHARE, cost_of, estimate, how_often, is_longest
from viewer.core.advice.fusion.sequence import StreamOrder
from viewer.core.advice.rule import AdviceContext, Suggestion
from viewer.core.analysis.arrow import number_by_first_use
from viewer.core.analysis.structure.labels import Phase
from viewer.core.messages import N_, Message
from viewer.core.model.arrays import Flags, Ints, ranks_within, run_starts, sum_by
from viewer.core.model.columns import Ragged
from viewer.core.model.traits import FUSIBLE, Primitive

_SHORTEST, _LONGEST, _LEAST_COUNT, _MOST_KINDS, _MOST_NAMES = 3, 32, 3, 2, 4
_MORE_SPECIFIC = head.suggest, repeated_work.suggest, known_chains.suggest, optimizer.suggest


def suggest(context: AdviceContext) -> Iterator[Suggestion]:
    sequence = context.once(StreamOrder.of)
    is_free = ~context.advised_on(*_MORE_SPECIFIC)[sequence.task] & (sequence.phase != Phase.OPTIMIZER)
    begins = sequence.is_cut | sequence.starts_iteration | ~sequence.may_read_previous
    begins |= run_starts(sequence.phase, sequence.labels.module.ids[sequence.task])
    chains = sequence.runs(sequence.does(*FUSIBLE) & is_free, begins)
    chains = chains.take((chains.counts >= _SHORTEST) & (chains.counts <= _LONGEST) & _is_varied(sequence, chains))
    if not len(chains):
        return
    kind = _kinds(sequence, chains)
    time_ns = sum_by(kind[chains.owners], sequence.time_ns[chains.values], kind.max() + 1)
    time_ns[np.bincount(kind) < _LEAST_COUNT] = 0
    for costly in np.argsort(-time_ns, kind="stable")[:_MOST_KINDS]:
        if time_ns[costly]:
            yield from _fused(context, sequence, chains.take(kind == costly))


def fused_tasks(context: AdviceContext) -> Flags:
    """The kernels whose time some advice on fusion counts, and that other advice must not count again."""
    return context.advised_on(*_MORE_SPECIFIC, suggest)


def _is_varied(sequence: StreamOrder, chains: Ragged) -> Flags:
    """One operation over and over is a loop over separate tensors."""
    changes = run_starts(chains.owners, sequence.operation.ids[chains.values])
    return np.bincount(chains.owners[changes], minlength=len(chains)) > 1


def _kinds(sequence: StreamOrder, chains: Ragged) -> Ints:
    """One number for the chains that have the same operators in the same order."""
    operator = sequence.part.traits.operator.ids[sequence.task[chains.values]].astype(np.int64)
    table = np.full((int(chains.counts.max()), len(chains)), -1, np.int32)
    table[ranks_within(chains.counts), chains.owners] = (
        operator * len(sequence.operation.values) + sequence.operation.ids[chains.values]
    )
    return number_by_first_use(*table)[0]


def _fused(context: AdviceContext, sequence: StreamOrder, chains: Ragged) -> Iterator[Suggestion]:
    names = [_name(sequence, row) for row in chains[0].tolist()]
    chain = " → ".join(names if len(names) <= _MOST_NAMES else [*names[:_MOST_NAMES], "…"])
    cause = N_("These {kernels} kernels each write their result to memory; they run {how_often}, and take {time}.")
    time = cost_of(context, chains.values)
    yield from estimate(
        context,
        chains.values,
        np.where(is_longest(sequence, chains), 1, OPERAND_SHARE),
        Message(cause, kernels=len(names), how_often=how_often(sequence, chains), time=time),
        calls.fix_for(context, Message("Fuse {chain}", chain=chain), calls.BY_HAND),
        Message("each chain takes its longest kernel's time and a third of the others'"),
    )


def _name(sequence: StreamOrder, row: int) -> str:
    """A GPU's elementwise kernels share one template, so their operation says more than their name."""
    if sequence.part.capture.is_ascend:
        return sequence.part.traits.operator[int(sequence.task[row])]
    return "elementwise" if sequence.operation[row] == Primitive.POINTWISE else sequence.operation[row]
