"""Finds the conflicts in a kernel that no flag or barrier orders."""

from collections.abc import Iterator
from typing import NamedTuple

from viewer.core.analysis.pipes.conflicts import Touch, conflicts_between, latest_conflicts, touches_of
from viewer.core.model.arrays import NONE, Ints
from viewer.core.model.kernel_code import CorePipe, Does, KernelCode
from viewer.core.progress import checkpoint

Finished = list[int]
"""For each pipe, the row up to which the operations that end on it have finished. It is replaced, never changed."""
_OPERATE, _SET_FLAG, _WAIT_FLAG = int(Does.OPERATE), int(Does.SET_FLAG), int(Does.WAIT_FLAG)


class UnorderedPair(NamedTuple):
    """Rows of a kernel's statements."""

    earlier: int
    later: int


def unordered_pairs(kernel: KernelCode, partners: Ints) -> Iterator[UnorderedPair]:
    """A pair for each flag or barrier that is missing. The walk goes on as if it were there, so none is told twice."""
    code, chains = kernel.statements, _LongChains(kernel)
    last_pipe = code.to_pipe.tolist()
    conflicts = zip(*(rows.tolist() for rows in latest_conflicts(kernel)), strict=True)
    earlier, later = next(conflicts, (NONE, NONE))
    known = [[NONE] * len(CorePipe)] * len(CorePipe)
    issued = known.copy()  # what a set would carry, so it includes what the pipe knows
    carried: list[Finished] = []  # by a set at each row, or right after it
    columns = (code.does.tolist(), code.from_pipe.tolist(), last_pipe, partners.tolist())
    for row, (does, first, last, partner) in enumerate(zip(*columns, strict=True)):
        if does == _OPERATE:
            while later == row:
                pipe = last_pipe[earlier]
                if earlier > known[first][pipe]:
                    earlier = chains.not_excused(earlier, row, known[first][pipe])
                    if earlier != NONE:
                        yield UnorderedPair(earlier, row)
                        learnt = issued[first] if pipe == first else carried[earlier]
                        known[first], issued[first] = _both(known[first], learnt), _both(issued[first], learnt)
                earlier, later = next(conflicts, (NONE, NONE))
            finished = issued[last] = issued[last].copy() if first == last else _both(issued[last], known[first])
            finished[last] = row
            carried.append(finished)
            continue
        carried.append(issued[first])
        if does == _WAIT_FLAG:
            if partner != NONE:
                learnt = carried[partner]
                known[last], issued[last] = _both(known[last], learnt), _both(issued[last], learnt)
        elif does != _SET_FLAG:
            if first == NONE:
                known, issued = [[row] * len(CorePipe)] * len(CorePipe), [[row] * len(CorePipe)] * len(CorePipe)
            else:
                known[first] = issued[first]


def _both(one: Finished, other: Finished) -> Finished:
    return [a if a > b else b for a, b in zip(one, other)]  # noqa: B905 (a keyword slows the hottest line)


class _LongChains:
    """Excuses the vector operations between which the assembler leaves out the barrier on purpose."""

    def __init__(self, kernel: KernelCode) -> None:
        self._kernel = kernel
        self._rows_seen = 0
        self._latest_alike: dict[tuple[bool, tuple[Touch, ...]], int] = {}
        """The last operation to end on the vector pipe with such accesses, oldest first."""

    def not_excused(self, earlier: int, later: int, known: int) -> int:
        """The last operation after `known`, on the pipe of `earlier`, that must be ordered before `later`; or NONE."""
        code, threshold = self._kernel.statements, self._kernel.longest_short_chain_bytes
        if threshold is None or not code.to_pipe[earlier] == code.from_pipe[later] == CorePipe.V:
            return earlier
        checkpoint()
        for row in range(self._rows_seen, later):
            if code.does[row] == _OPERATE and code.to_pipe[row] == CorePipe.V:
                key = bool(code.from_pipe[row] == CorePipe.V), touches_of(self._kernel, row)
                self._latest_alike.pop(key, None)
                self._latest_alike[key] = row
        self._rows_seen, touches = later, touches_of(self._kernel, later)
        for (is_vector, others), row in reversed(self._latest_alike.items()):
            if row <= known:
                break
            pairs = conflicts_between(others, touches, is_vector)
            is_exact = all((a.begin, a.end) == (b.begin, b.end) and a.end - a.begin > threshold for a, b in pairs)
            if pairs and not (is_vector and is_exact and pairs[0][0].writes):
                return row
        return NONE
