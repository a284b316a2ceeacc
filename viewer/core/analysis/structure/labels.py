"""Where in the model each task belongs."""

from __future__ import annotations

from dataclasses import dataclass
from enum import IntEnum

import numpy as np

from viewer.core.messages import Term, _
from viewer.core.model.arrays import NONE, Ints
from viewer.core.model.columns import Text

MOST_ITERATIONS = 100_000
"""A loop without layers that goes round more often is only counted."""


class Tier(IntEnum):
    """What a group of tasks is, from the outermost in."""

    ITERATION = 0
    PHASE = 1
    LAYER = 2
    MODULE = 3


class Phase(IntEnum):
    FORWARD = 0
    BACKWARD = 1
    RECOMPUTE = 2
    OPTIMIZER = 3
    PREFILL = 4
    DECODE = 5
    MIXED = 6

    @property
    def key(self) -> str:
        return self.name.lower()

    @property
    def label(self) -> str:
        training = _(Term("Forward", "a pass")), _("Backward"), _("Recompute"), _("Optimizer")
        return (*training, _("Prefill"), _("Decode"), _(Term("Mixed", "prefill and decode")))[self]


@dataclass(frozen=True)
class Iteration:
    number: int
    """As the trace marks it, or else counted from 1."""
    is_whole: bool = True
    is_inferred: bool = False
    tokens: int | None = None
    """How many it processes, where an annotation says."""


@dataclass(frozen=True, eq=False)
class Labels:
    """Each task's iteration, phase, layer and module. What is unknown is NONE, or empty."""

    iteration: Ints
    """A place in `iterations`."""
    phase: Ints
    microbatch: Ints
    """Which pass of its phase within the iteration, from 0."""
    layer: Ints
    """From 0 in the order of a forward pass, counting on from one stack to the next."""
    module: Text
    """The modules below its layer, or below its phase, with `/` between them. Peers in other layers have the same."""
    path: Text
    """Its module's whole path, as the trace records it, or else its inferred module."""
    iterations: tuple[Iteration, ...] = ()
    stacks: tuple[int, ...] = ()
    """How many layers each stack has in one forward pass."""
    inferred: frozenset[Tier] = frozenset()
    unlisted_iterations: int = 0
    """How many there are, if that is too many to list."""

    @staticmethod
    def none(count: int) -> Labels:
        unknown, no_text = np.full(count, NONE), Text.repeat("", count)
        return Labels(unknown, unknown, np.zeros(count, np.int64), unknown, no_text, no_text)
