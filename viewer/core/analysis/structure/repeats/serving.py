"""Tells prefill from decode, by the attention kernels or else by the number of tokens."""

import numpy as np

from viewer.core.analysis.structure.labels import Phase
from viewer.core.analysis.structure.repeats.modules import InferredModule
from viewer.core.model.arrays import NONE, Flags, Ints, distinct, gather, max_by, min_by
from viewer.core.model.part import Part
from viewer.core.model.traits import Family, Purpose, Trait

_LEAST_JUMP = 8
"""A prefill has at least so many times the tokens of a decode."""


def serving_phases(part: Part, iteration: Ints, count: int, layer: Ints, module: Ints) -> Ints:
    """Each iteration's phase, or NONE. The other columns are by task."""
    traits, is_placed = part.traits, iteration >= 0

    def has(wanted: Flags) -> Flags:
        return np.bincount(iteration[wanted & is_placed], minlength=count) > 0

    prefills, decodes = has(traits.purpose == Purpose.PREFILL), has(traits.purpose == Purpose.DECODE)
    attends = has(traits.family.equals(Family.ATTENTION) | (module == InferredModule.ATTENTION))
    serves = ~has(traits.has(Trait.BACKWARD) | (traits.purpose == Purpose.OPTIMIZER))
    multiplies = is_placed & traits.has(Trait.MATMUL) & ~traits.has(Trait.BIAS_FIRST)
    tokens = _rows_of_first(part, iteration, count, multiplies & (layer >= 0)) * (attends & serves)
    outputs = _rows_of_first(part, iteration, count, multiplies & (module == InferredModule.HEAD))
    phase = _by_tokens(tokens, outputs)
    if decodes.any():  # prefill may then use the attention that training does
        phase[attends & (phase == NONE)] = Phase.PREFILL
    named = np.select([prefills & decodes, prefills, decodes], [Phase.MIXED, Phase.PREFILL, Phase.DECODE], phase)
    return np.where(serves, named, NONE)


def _by_tokens(tokens: Ints, outputs: Ints) -> Ints:
    """One iteration alone does not say: a classifier too has one output for many tokens."""
    sizes = distinct(tokens[tokens > 0])
    if ((outputs > 0) & (outputs < tokens)).any() and (outputs == tokens)[tokens > 0].any():
        is_prefill = outputs < tokens  # the head runs on each request's last token
        tokens = tokens * (outputs > 0)
    elif len(sizes) > 1 and (jumps := sizes[1:] / sizes[:-1]).max() >= _LEAST_JUMP:
        is_prefill = tokens > sizes[jumps.argmax()]
    else:
        return np.full(len(tokens), NONE)
    return np.where(tokens > 0, np.where(is_prefill, Phase.PREFILL, Phase.DECODE), NONE)


def _rows_of_first(part: Part, iteration: Ints, count: int, wanted: Flags) -> Ints:
    """By iteration: how many rows the first of these matmuls multiplies, or 0."""
    if part.kernels is None:
        return np.zeros(count, np.int64)
    task = np.flatnonzero(wanted)
    start_ns = part.tasks.start_ns[task]
    task = task[start_ns == min_by(iteration[task], start_ns, count)[iteration[task]]]
    shapes = part.kernels.input_shapes.take(task).compact()
    rows = gather(np.array(list(map(_rows, shapes.values)), np.int64), shapes.ids, 0)
    return max_by(iteration[task], rows, count, 0)


def _rows(shapes: str) -> int:
    sizes = shapes.partition(";")[0].split(",")
    is_known = 2 <= len(sizes) <= 3 and all(size.isdecimal() and len(size) < 10 for size in sizes)
    return int(np.prod([int(size) for size in sizes[:-1]])) if is_known else 0
