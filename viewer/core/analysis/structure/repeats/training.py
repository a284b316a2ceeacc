"""Finds where one phase of training gives way to the next, in the classes of the kernels between the stacks."""

import re

from viewer.core.analysis.structure.repeats.sequence import FILL, LOOKUP, LOSS, MATMUL, OPTIMIZER

GRADIENT = re.compile("[A-Z]")
_TO_THE_LAST_GRADIENT = re.compile(f"(?s).*[A-Z{MATMUL}]")
_LOSS_BETWEEN_MATMULS = re.compile(f"{MATMUL}[^{MATMUL}]{{3,}}(?={MATMUL})")


def start_of_backward(classes: str) -> int:
    """At the fill that makes the first gradient. The head's gradients are plain matmuls, so names come too late."""
    named = GRADIENT.search(classes)
    latest = named.start() if named else len(classes)
    if (loss := classes.rfind(LOSS, 0, latest)) >= 0:
        return max(classes.rfind(FILL, loss, latest), loss + 1)
    unfused = _LOSS_BETWEEN_MATMULS.search(classes, 0, latest)
    earliest, latest = unfused.span() if unfused else (0, latest)
    fill = classes.rfind(FILL, earliest, latest)
    return fill if fill >= 0 else latest


def start_of_next_backward(classes: str) -> int:
    """Between the backward stacks of two microbatches: after the embedding's gradient, or at the next first one."""
    return max(classes.rfind(LOOKUP.upper()) + 1, classes.rfind(FILL))


def end_of_backward(classes: str) -> int:
    gradients = _TO_THE_LAST_GRADIENT.match(classes.partition(OPTIMIZER)[0])
    return gradients.end() if gradients else 0


def backward_without_layers(classes: str) -> tuple[int, int] | None:
    """Where it starts and ends in a whole iteration."""
    named = GRADIENT.search(classes)
    if not named:
        return None
    start = start_of_backward(classes) if LOSS in classes[: named.start()] else named.start()
    return start, named.start() + end_of_backward(classes[named.start() :])
