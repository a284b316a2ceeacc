"""What a reader knows about each task from its producer's names. Analyses ask for these, and never test a name."""

from __future__ import annotations

from dataclasses import dataclass
from enum import IntEnum, IntFlag, auto
from itertools import takewhile

import numpy as np
from strenum import StrEnum

from viewer.core.model.arrays import Flags, Ints, no_rows
from viewer.core.model.columns import Text


class Engine(IntEnum):
    OTHER = 0
    CUBE = 1
    VECTOR = 2
    """A mixed kernel counts as the one of these two that leads it."""
    CPU = 3
    """The device's, not the host's."""
    UNRECORDED = 4
    """The profiler would have said, with other options."""


class Family(StrEnum):
    """Operators that do like work, whatever the device and the tool."""

    ATTENTION = "attention"
    CONVOLUTION = "convolution"
    MATMUL = "matmul"
    NORMALISATION = "normalisation"
    CONVERSION = "conversion"
    ELEMENTWISE = "elementwise"
    OTHER = "other"
    REDUCE_SCATTER = "reduce_scatter"
    ALL_REDUCE = "all_reduce"
    ALL_GATHER = "all_gather"
    ALL_TO_ALL = "all_to_all"
    BROADCAST = "broadcast"
    SEND_RECV = "send_recv"
    OTHER_COLLECTIVE = "other collective"
    ROOTED = "rooted"
    """A reduce, gather or scatter. Only an exchange is told apart so finely."""


class Purpose(IntEnum):
    """What a kernel does in a model, where its name says more than its family."""

    UNKNOWN = 0
    LOOKUP = 1
    """It picks rows by their index, as an embedding does."""
    SOFTMAX = 2
    ROUTING = 3
    """It shares tokens out among experts."""
    PREFILL = 4
    DECODE = 5
    """Both are attention, made for that phase alone."""
    SAMPLING = 6
    LOSS = 7
    FILL = 8
    """It fills a tensor with one value, as the first gradient is filled with ones."""
    OPTIMIZER = 9


class Primitive(StrEnum):
    """What a simple kernel computes: the steps that a fused operator takes at once."""

    ADD = "add"
    SUB = "sub"
    MUL = "mul"
    DIV = "div"
    NEG = "neg"
    POWER = "power"
    SQRT = "sqrt"
    RSQRT = "rsqrt"
    EXP = "exp"
    LOG = "log"
    SIN = "sin"
    COS = "cos"
    SILU = "silu"
    MASK = "mask"
    CAST = "cast"
    POINTWISE = "pointwise"
    """Any other function of each element."""
    MEAN = "mean"
    SUM = "sum"
    MAX = "max"
    COPY = "copy"
    CONCAT = "concat"
    FILL = "fill"
    TRIANGLE = "triangle"
    DROPOUT = "dropout"
    SOFTMAX = "softmax"
    LOG_SOFTMAX = "log_softmax"
    NLL_LOSS = "nll_loss"
    RMS_NORM = "rms_norm"
    MATMUL = "matmul"


FUSIBLE = tuple(takewhile(lambda operation: operation is not Primitive.COPY, Primitive))
"""Functions of each element, and reductions. They are listed first."""


class Trait(IntFlag):
    MATMUL = auto()
    """Its first two inputs are the matrices that it multiplies."""
    BIAS_FIRST = auto()
    """A bias comes before those two."""
    BACKWARD = auto()
    FULL_BLOCK_TABLE = auto()
    """Attention whose fourth input lists just the blocks of keys that it reads."""
    PARTIAL_ACCESS = auto()
    """It touches only a part of its operands."""
    WITH_COLLECTIVE = auto()
    PAIR = auto()
    """A send or a receive."""
    CONVERTS_FORMAT = auto()
    CONVERTS_DTYPE = auto()
    CONVERTS_AXES = auto()
    SETS_MEMORY = auto()
    RUNTIME = auto()
    """The runtime's own work on the device's CPU, as opposed to an operator that fell back to it."""


@dataclass(frozen=True, eq=False)
class Traits:
    """One row per task."""

    engine: Ints
    flags: Ints
    purpose: Ints
    family: Text
    exchange: Text
    """The `Family` of the collective that it is or holds, and empty for any other task."""
    name: Text
    op_type: Text
    """Both are the task's, without the numbers that tell one call or one compilation from the next."""
    operator: Text
    """The type; or where none was recorded, the one that the name ends in."""
    operation: Text
    """An `Primitive`, or empty. Matmuls are known by their family."""

    @staticmethod
    def none() -> Traits:
        no_text = Text.of([])
        return Traits(no_rows(), no_rows(), no_rows(), no_text, no_text, no_text, no_text, no_text, no_text)

    def has(self, trait: Trait) -> Flags:
        return (self.flags & int(trait)).astype(np.bool_)

    def of(self, task: int) -> Trait:
        return Trait(int(self.flags[task]))

    def runs_on(self, *engines: Engine) -> Flags:
        return np.isin(self.engine, engines)
