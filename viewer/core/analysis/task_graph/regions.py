"""Which box of a tensor a task touches. The program gives it as arithmetic on a loop index that no file records."""

import operator
from dataclasses import dataclass
from typing import Any

import numpy as np

from viewer.core.messages import N_
from viewer.core.model.arrays import NONE, Ints, distinct, gather
from viewer.core.model.calls import Calls
from viewer.core.model.program import Expression, Program, Region

_ARITHMETIC = {"+": operator.add, "-": operator.sub, "*": operator.mul, "/": operator.floordiv, "%": operator.mod}


@dataclass(frozen=True, eq=False)
class LoopIndexes:
    of_task: Ints
    is_trusted: list[bool]
    """For each root: its bounds are constant, and its instances number exactly the trip count."""

    def why_unknown(self, region: Region, root: int) -> str:
        """Why a region's box is unknown, as words that complete "regions ...". Empty if it is known."""
        expressions = (*region.offset, *region.shape)
        if not all(expressions):
            return N_("that depend on more than the loop index")
        if not self.is_trusted[root] and any("i" in expression for expression in expressions):
            return N_("in a loop whose bounds are not constant, or do not match its instances")
        return ""


def loop_indexes(program: Program, calls: Calls) -> LoopIndexes:
    """A root's k-th instance is taken to have the loop's k-th index."""
    root = gather(np.array([call.root for call in program.calls], np.int64), program.call_of_task, NONE)
    index, trusted = np.zeros(len(root), np.int64), []
    for number, bounds in enumerate(root_model.indexes for root_model in program.roots):
        of_root = root == number
        instances = distinct(calls.instance[of_root])
        trusted.append(bounds is not None and len(range(*bounds)) == len(instances))
        if bounds is not None:
            index[of_root] = bounds[0] + np.searchsorted(instances, calls.instance[of_root]) * bounds[2]
    return LoopIndexes(index, trusted)


def evaluate(expression: Expression, index: Ints) -> Any:
    stack: list[Any] = []
    with np.errstate(all="ignore"):
        for term in reversed(expression):
            if term in _ARITHMETIC:
                stack.append(_ARITHMETIC[str(term)](stack.pop(), stack.pop()))
            else:
                stack.append(index if term == "i" else np.int64(term))
    return stack[0]
