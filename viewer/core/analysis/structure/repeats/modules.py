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
_LIGHT = f"[^{HEAVY}]"
_MULTIPLIES = f"[{MATMUL}{ROUTING}]"
_UNFUSED_NORM = f"[{POINTWISE}{UNKNOWN}]{{4,}}"


def modules_in_layer(classes: str) -> bytes:
    """A module for each kernel of a forward layer. Without attention to go by, there are none."""
    marks = ANY_ATTENTION if re.search(f"[{ANY_ATTENTION}]", classes) else SOFTMAX
    last_attention = max(map(classes.rfind, marks))
    projection = re.compile(f"{_LIGHT}*{MATMUL}").match(classes, last_attention + 1)
    if last_attention < 0 or not projection:
        return InferredModule.NONE.times(len(classes))
    if marks == SOFTMAX:  # that matmul was with the values
        projection = re.compile(f"{_LIGHT}*{MATMUL}").match(classes, projection.end()) or projection
    first_heavy = re.match(f"{_LIGHT}*", classes).end()  # type: ignore[union-attr]
    first_heavy = min(first_heavy, last_attention)
    has_norm = NORM in classes[:first_heavy] or first_heavy >= 4
    attention = max(
        classes.rfind(NORM, 0, first_heavy) + 1, 0 if NORM in classes[:first_heavy] else first_heavy * has_norm
    )
    norm = re.compile(f"{NORM}+").search(classes, projection.end())
    unfused = re.compile(_UNFUSED_NORM).match(classes, projection.end())
    if norm:
        norm_start, mlp = norm.span()
    elif unfused:
        norm_start, mlp = unfused.start() + 1, unfused.end()  # the first adds the residual
    else:
        following = re.compile(_MULTIPLIES).search(classes, projection.end())
        norm_start = mlp = following.start() if following else len(classes)
    has_mlp = re.search(_MULTIPLIES, classes[mlp:])
    mlp_kind = InferredModule.MOE if ROUTING in classes[mlp:] else InferredModule.MLP
    mlp_stop = max(mlp, len(classes.rstrip(NORM)))  # a norm may follow its block
    return b"".join(
        (
            InferredModule.NORM.times(attention),
            InferredModule.ATTENTION.times(norm_start - attention),
            InferredModule.NORM.times(mlp - norm_start),
            (mlp_kind if has_mlp else InferredModule.NONE).times(mlp_stop - mlp),
            InferredModule.NORM.times(len(classes) - mlp_stop),
        )
    )


def modules_before_layers(classes: str) -> bytes:
    """The embedding, from its first lookup on."""
    start = classes.find(LOOKUP) if LOOKUP in classes else len(classes)
    return InferredModule.NONE.times(start) + InferredModule.EMBEDDING.times(len(classes) - start)


def modules_after_layers(classes: str, *, is_training: bool) -> bytes:
    """The head, to its last matmul, and then the loss or the sampling."""
    head = classes.rfind(MATMUL) + 1
    samples = not is_training and SAMPLING in classes[head:]
    rest = InferredModule.LOSS if is_training and head else InferredModule.SAMPLING if samples else InferredModule.NONE
    return InferredModule.HEAD.times(head) + rest.times(len(classes) - head)
