"""Names the modules within a layer, and around the layers, from the classes of their kernels."""

import re
from enum import IntEnum

from viewer.core.analysis.structure.repeats.sequence import (
    ANY_ATTENTION,
    HEAVY,
    LOOKUP,
    MATMUL,
    NORM,
    POINTWISE,
    ROUTING,
    SAMPLING,
    SOFTMAX,
    UNKNOWN,
)


class InferredModule(IntEnum):
    NONE = 0
    NORM = 1
    ATTENTION = 2
    MLP = 3
    MOE = 4
    EMBEDDING = 5
    HEAD = 6
    LOSS = 7
    SAMPLING = 8

    def times(self, count: int) -> bytes:
        return bytes([self]) * count


MODULE_NAMES = ("", *(module.name.lower() for module in InferredModule if module))

_LIGHT = f"[^{HEAVY}{SOFTMAX}]"
_UNFUSED_NORM = f"[{POINTWISE}{UNKNOWN}]{{4,}}"
_INPUT_NORM = re.compile(f"{_LIGHT}*{NORM}|{_UNFUSED_NORM}")
_TO_THE_OUTPUT_PROJECTION = (
    re.compile(f".*[{ANY_ATTENTION}][^{HEAVY}]*{MATMUL}"),
    re.compile(f"[^{SOFTMAX}]*{SOFTMAX}(?:[^{HEAVY}]*{MATMUL}){{1,2}}"),  # the first matmul is with the values
)
_SECOND_NORM = (
    re.compile(f"[^{NORM}]*({NORM}+)"),
    re.compile(f".({_UNFUSED_NORM})"),  # the first adds the residual
    re.compile(f"{_LIGHT}*()"),
)


def modules_in_layer(classes: str) -> bytes:
    """A module for each kernel of a forward layer. Without attention to go by, there are none."""
    attention = _first_match(_TO_THE_OUTPUT_PROJECTION, classes, 0)
    second_norm = _first_match(_SECOND_NORM, classes, attention.end()) if attention else None
    if not second_norm:
        return InferredModule.NONE.times(len(classes))
    input_norm = _INPUT_NORM.match(classes)
    attention_start, (attention_stop, mlp_start) = input_norm.end() if input_norm else 0, second_norm.span(1)
    mlp = classes[mlp_start:].rstrip(NORM)  # a norm may follow its block
    kind = InferredModule.MOE if ROUTING in mlp else InferredModule.MLP if MATMUL in mlp else InferredModule.NONE
    return (
        InferredModule.NORM.times(attention_start)
        + InferredModule.ATTENTION.times(attention_stop - attention_start)
        + InferredModule.NORM.times(mlp_start - attention_stop)
        + kind.times(len(mlp))
        + InferredModule.NORM.times(len(classes) - mlp_start - len(mlp))
    )


def _first_match(patterns: tuple[re.Pattern[str], ...], classes: str, start: int) -> re.Match[str] | None:
    return next(filter(None, (pattern.match(classes, start) for pattern in patterns)), None)


def modules_before_layers(classes: str) -> bytes:
    """The embedding, from its first lookup on."""
    start = classes.find(LOOKUP) if LOOKUP in classes else len(classes)
    return InferredModule.NONE.times(start) + InferredModule.EMBEDDING.times(len(classes) - start)


def modules_after_layers(classes: str, *, is_training: bool) -> bytes:
    """The head, to its last matmul, and then the loss or the sampling."""
    head = classes.rfind(MATMUL) + 1
    if is_training:
        rest = InferredModule.LOSS if head else InferredModule.NONE
    else:
        rest = InferredModule.SAMPLING if SAMPLING in classes[head:] else InferredModule.NONE
    return InferredModule.HEAD.times(head) + rest.times(len(classes) - head)
