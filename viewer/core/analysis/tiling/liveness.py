"""How much of UB a leaf cannot do without."""

from collections import Counter
from collections.abc import Iterator, Sequence

from viewer.core.model.program import Leaf, Operator, Tensor, TileRole
from viewer.core.progress import checkpoint


def least_live_bytes(leaf: Leaf) -> int:
    """The most that is alive at once if each result is computed only when it is needed.

    The real peak says little about a larger tile, as the scheduler loads ahead and interleaves tiles while it has room.
    """
    checkpoint()
    uses_left = Counter(tensor.storage for op in leaf.operators for tensor in _in_ub(op.inputs + op.outputs))
    alive, peak = dict[tuple[int, int], int](), 0
    for operator in _on_demand(leaf.operators):
        operands = _in_ub(operator.inputs + operator.outputs)
        for tensor in operands:
            alive[tensor.storage] = max(tensor.size_bytes, alive.get(tensor.storage, 0))
        if operator.role is not TileRole.NONE:
            peak = max(peak, sum(alive.values()))
        for tensor in operands:
            uses_left[tensor.storage] -= 1
            if not uses_left[tensor.storage]:
                del alive[tensor.storage]
    return peak


def _in_ub(tensors: Sequence[Tensor]) -> list[Tensor]:
    return [tensor for tensor in tensors if tensor.memory == "UB"]


def _on_demand(operators: Sequence[Operator]) -> Iterator[Operator]:
    """Each last operator after those that it needs, the longest chain of them first."""
    made_by: dict[int, list[int]] = {}
    needs: list[list[int]] = []
    depth: list[int] = []
    for step, operator in enumerate(operators):
        needs.append([earlier for tensor in _in_ub(operator.inputs) for earlier in made_by.get(tensor.magic, ())])
        depth.append(1 + max(map(depth.__getitem__, needs[-1]), default=0))
        for tensor in _in_ub(operator.outputs):
            made_by.setdefault(tensor.magic, []).append(step)
    needed, done = {step for earlier in needs for step in earlier}, set()
    pending = [step for step in reversed(range(len(operators))) if step not in needed]
    while pending:
        if missing := [step for step in needs[pending[-1]] if step not in done]:
            pending += sorted(missing, key=depth.__getitem__)
        elif (step := pending.pop()) not in done:
            done.add(step)
            yield operators[step]
