"""Tables that every layer builds anew, although they depend on neither its input nor its weights."""

from collections.abc import Iterator

import numpy as np

from viewer.core import units
from viewer.core.advice.fusion.pricing import cost_of, estimate
from viewer.core.advice.fusion.sequence import StreamOrder
from viewer.core.advice.rule import AdviceContext, Fix, Suggestion, needed
from viewer.core.analysis.arrow import number_by_first_use
from viewer.core.analysis.structure.labels import Phase
from viewer.core.messages import N_, Message
from viewer.core.model.arrays import Flags, Ints, distinct, mask_of, min_by
from viewer.core.model.traits import Primitive

_LEAST_LAYERS, _MOST_STEPS = 3, 3
_NO_LAYERS = N_("no layers were found")


def suggest(context: AdviceContext) -> Iterator[Suggestion]:
    """A profile names no tensors. So only what is known to come from positions or from constants is named."""
    sequence = context.once(StreamOrder.of)
    in_layer = (sequence.layer >= 0) & (sequence.phase != Phase.BACKWARD)
    needed(in_layer.any(), _NO_LAYERS)
    rotary = Fix(
        Message("Compute the rotary tables once"),
        Message("Take the cosines and sines before the first layer, in the layers' dtype, and hand them to each."),
    )
    mask = Fix(Message("Build the mask once"), Message("Build it before the first layer, and hand it to each."))
    for fix, seeds in ((rotary, _rotary_tables(sequence, in_layer)), (mask, _masks(sequence) & in_layer)):
        if seeds.any():
            yield from _once(context, fix, np.flatnonzero(_with_what_follows(sequence, seeds) & in_layer))


def _rotary_tables(sequence: StreamOrder, in_layer: Flags) -> Flags:
    """Cosines and sines in the same layer, of much less than the activations. A sine alone is an activation."""
    multiplies = in_layer & sequence.does(Primitive.MATMUL)
    activations = np.minimum(sequence.input_sizes[:, 0], sequence.output_size)[multiplies].max(initial=0)
    is_table = in_layer & (2 * sequence.output_size <= activations)
    cos, sin = (is_table & sequence.does(operation) for operation in (Primitive.COS, Primitive.SIN))
    has_both: Flags = (cos | sin) & np.isin(sequence.layer, np.intersect1d(sequence.layer[cos], sequence.layer[sin]))
    return has_both


def _masks(sequence: StreamOrder) -> Flags:
    """A triangle of a constant."""
    chains = sequence.matches("fill triangle")
    return mask_of(chains.take(sequence.may_read_previous[chains.firsts + 1]).values, len(sequence))


def _with_what_follows(sequence: StreamOrder, seeds: Flags) -> Flags:
    """Kernels that take nothing but the result of the one before, such as a scaling or a cast."""
    sizes = sequence.input_sizes
    has_one_input = (sizes[:, 0] > 0) & (sizes[:, 1:] <= 1).all(axis=1)
    follows = sequence.does(Primitive.CAST) | (sequence.does(Primitive.MUL, Primitive.POINTWISE) & has_one_input)
    follows &= sequence.may_read_previous & ~sequence.is_cut
    for _ in range(_MOST_STEPS):
        seeds = seeds | (follows & np.roll(seeds, 1))
    return seeds


def _once(context: AdviceContext, fix: Fix, rows: Ints) -> Iterator[Suggestion]:
    """In each pass, the first layer that runs an operator on some shapes keeps it."""
    sequence, kernels = context.once(StreamOrder.of), context.part.kernels
    assert kernels
    task, labels, layer = sequence.task[rows], sequence.labels, sequence.layer[rows]
    of_pass = labels.iteration[task], labels.phase[task], labels.microbatch[task]
    alike, firsts = number_by_first_use(*of_pass, sequence.operation.ids[rows], kernels.input_shapes.ids[task])
    layers = np.bincount(alike[number_by_first_use(alike, layer)[1]])
    recurs = layers[alike] >= _LEAST_LAYERS
    if not recurs.any():
        return
    rows, is_first = rows[recurs], (layer == min_by(alike, layer, len(firsts))[alike])[recurs]
    names = context.part.traits.operator.take(task) if context.part.capture.is_ascend else sequence.operation.take(rows)
    cause = Message(
        "{layers:,} layers each repeat {names} on the same shapes: {count:,} kernels, which take {time}.",
        layers=len(distinct(layer[recurs])),
        names=units.listed(list(dict.fromkeys(names.take(np.arange(min(len(names), 32))).tolist()))),
        count=len(rows),
        time=cost_of(context, rows),
    )
    in_words = Message("only the first layer of each pass runs them, and the gaps before the others go too")
    yield from estimate(context, rows, is_first.astype(float), cause, fix, in_words)
