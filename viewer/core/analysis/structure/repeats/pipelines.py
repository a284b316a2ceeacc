"""Parts the passes of a pipeline's middle stage, where only a send or a receive lies between one and the next."""

from collections.abc import Iterator
from itertools import pairwise

import numpy as np

from viewer.core.analysis.structure.repeats.copies import LayerStack
from viewer.core.model.arrays import Flags, Ints, distinct
from viewer.core.model.part import Part
from viewer.core.model.traits import Family, Trait


def sends_and_receives(part: Part) -> Flags:
    return part.tasks.is_work & (part.traits.has(Trait.PAIR) | part.traits.exchange.equals(Family.SEND_RECV))


def cut_at_sends(stacks: list[LayerStack], sends: Ints) -> list[LayerStack]:
    """`sends` are rising: the place of the kernel that follows each send or receive."""
    return [piece for stack in stacks for piece in _pieces(stack, sends)] if len(sends) else stacks


def _pieces(stack: LayerStack, sends: Ints) -> Iterator[LayerStack]:
    """Only equal pieces are passes. Ring attention sends in every layer, and so cuts nothing."""
    bounds = stack.bounds
    inside = sends[np.searchsorted(sends, stack.start, "right") : np.searchsorted(sends, stack.stop)]
    nearest = np.rint(np.interp(inside, bounds, np.arange(len(bounds)))).astype(np.int64)
    cuts = distinct(np.concatenate([[0], nearest, [len(stack)]]))
    sizes = np.diff(cuts)
    if 2 * np.count_nonzero(nearest % len(stack)) >= len(stack) or np.ptp(sizes):
        yield stack
        return
    for first, stop in pairwise(cuts.tolist()):
        yield LayerStack(stack.unit, bounds[first:stop], bounds[stop], stack.edits // len(sizes))
