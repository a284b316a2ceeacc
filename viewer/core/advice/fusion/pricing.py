"""What is left of a chain's time once it is fused, and the suggestion that says so."""

from collections.abc import Iterator
from functools import partial

import numpy as np

from viewer.core import units
from viewer.core.advice.fusion.sequence import LONGEST_LAUNCH_NS, StreamOrder
from viewer.core.advice.rule import LEAST_SHARE, AdviceContext, Fix, Suggestion
from viewer.core.analysis.replay.network import Network, Wait
from viewer.core.analysis.replay.path import work_of_events
from viewer.core.messages import Message
from viewer.core.model.arrays import Flags, Floats, Ints, distinct, gather, mask_of, max_by, min_by
from viewer.core.model.columns import Ragged
from viewer.core.model.part import Part
from viewer.core.whatif.scenario import Scaling, Trim

OPERAND_SHARE = 1 / 3
"""A kernel that joins two tensors moves three. Fused into a chain, it still reads one."""


def is_longest(sequence: StreamOrder, chains: Ragged, among: Flags | bool = True) -> Flags:
    """For each kernel of the chains, whether it is the first of the longest in its own."""
    time_ns, owners = np.where(among, sequence.time_ns[chains.values], -1), chains.owners
    places = np.flatnonzero((time_ns == max_by(owners, time_ns, len(chains))[owners]) & among)
    firsts = min_by(owners[places], places, len(chains))
    return mask_of(firsts[firsts < len(time_ns)], len(time_ns))


def estimate(
    context: AdviceContext, rows: Ints, kept: Floats, cause: str, fix: Fix, in_words: str
) -> Iterator[Suggestion]:
    """The suggestion that these kernels keep these shares of their time, unless that is too little to replay.

    One that keeps less than all is no longer a kernel of its own, so the gap before it goes too. The host's recorded
    work stays as it was, since the advice on slow launches counts that.
    """
    sequence = context.once(StreamOrder.of)
    changed, gone = sequence.task[rows], sequence.task[rows[kept < 1]]
    most_ns = (sequence.time_ns[rows] * (1 - kept)).sum() + sequence.gap_ns[rows[kept < 1]].sum()
    if most_ns >= LEAST_SHARE * context.length_ns:
        remedy = [Scaling(changed, kept), Trim(partial(_gaps_ns, context.part, gone))]
        yield Suggestion(cause, fix, remedy, in_words, np.sort(changed), is_estimated=True, is_bound=False)


def cost_of(context: AdviceContext, rows: Ints) -> str:
    """The time of these kernels, and of the gaps before them if those are longer and would go too."""
    sequence = context.once(StreamOrder.of)
    time_ns, gaps_ns = int(sequence.time_ns[rows].sum()), int(sequence.gap_ns[rows].sum())
    if gaps_ns <= time_ns or (context.analyses.launching_calls >= 0).any():
        return units.duration(time_ns)
    return Message("{time} plus {gaps} of gaps", time=units.duration(time_ns), gaps=units.duration(gaps_ns))


def how_often(sequence: StreamOrder, chains: Ragged) -> str:
    """Such as `48 times in 24 layers`."""
    layers = len(distinct(np.append(sequence.layer[chains.firsts], -1))) - 1
    if layers > 1:
        return Message("{count:,} times in {layers:,} layers", count=len(chains), layers=layers)
    return Message("{count:,} time", "{count:,} times", count=len(chains))


def _gaps_ns(part: Part, tasks: Ints, network: Network) -> Ints:
    is_before = gather(mask_of(tasks, len(part.tasks)), work_of_events(part, network), False)[network.edges.target]
    is_launch = (network.edges.kind == Wait.STREAM) & (network.delay_ns <= LONGEST_LAUNCH_NS)
    return np.where(is_before & is_launch, network.delay_ns.clip(min=0), 0)
