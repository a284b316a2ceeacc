"""Finds the conflicts in a kernel that no flag or barrier orders."""

from collections.abc import Iterator
from typing import NamedTuple

from viewer.core.analysis.pipes.conflicts import ByteTouch, conflicts_between, latest_conflicts, touches_of
from viewer.core.model.arrays import NONE, Ints
from viewer.core.model.kernel_code import CorePipe, Does, KernelCode
from viewer.core.progress import checkpoint

Finished = list[int]
"""For each pipe, the row up to which the operations that end on it have finished. Once shared, it is not changed."""
_NO_MORE = NONE, NONE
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
    earlier, later = next(conflicts, _NO_MORE)
    known = [[NONE] * len(CorePipe)] * len(CorePipe)
    latest = [NONE] * len(CorePipe)
    brought: dict[int, Finished] = {}  # what the operations that end on a pipe knew on the one that they started on
    records: dict[int, Finished] = {}  # what each operation knew, and what each set carries

    def issued(pipe: int) -> Finished:
        finished = _both(known[pipe], brought[pipe]) if pipe in brought else known[pipe].copy()
        finished[pipe] = latest[pipe]
        return finished

    columns = (code.does.tolist(), code.from_pipe.tolist(), last_pipe, partners.tolist())
    for row, (does, first, last, partner) in enumerate(zip(*columns, strict=True)):
        if does == _OPERATE:
            while later == row:
                pipe = last_pipe[earlier]
                if earlier > known[first][pipe]:
                    earlier = chains.not_excused(earlier, row, known[first][pipe])
                    if earlier != NONE:
                        yield UnorderedPair(earlier, row)
                        mended = issued(first) if pipe == first else _both(known[first], records[earlier])
                        mended[pipe] = max(mended[pipe], earlier)
                        known[first] = mended
                earlier, later = next(conflicts, _NO_MORE)
            records[row], latest[last] = known[first], row
            if first != last:
                brought[last] = _both(brought.get(last, known[first]), known[first])
        elif does == _SET_FLAG:
            records[row] = issued(first)
        elif does == _WAIT_FLAG:
            if partner != NONE:
                known[last] = _both(known[last], records.pop(partner))
        elif first == NONE:
            known[:] = [latest.copy()] * len(CorePipe)
        else:
            known[first] = issued(first)


def _both(one: Finished, other: Finished) -> Finished:
    return [a if a > b else b for a, b in zip(one, other)]  # noqa: B905 (a keyword slows the hottest line)


class _LongChains:
    """Excuses the vector operations between which the assembler leaves out the barrier on purpose."""

    def __init__(self, kernel: KernelCode) -> None:
        self._kernel = kernel
        self._rows_seen = 0
        self._latest_alike: dict[tuple[bool, tuple[ByteTouch, ...]], int] = {}
        """The last operation to end on the vector pipe with such accesses, oldest first."""

    def not_excused(self, earlier: int, later: int, known: int) -> int:
        """The last operation after `known`, on the pipe of `earlier`, that must be ordered before `later`; or NONE."""
        code, threshold = self._kernel.statements, self._kernel.longest_short_chain_bytes
        if threshold is None or {code.to_pipe[earlier], code.from_pipe[later], code.to_pipe[later]} != {CorePipe.V}:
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
