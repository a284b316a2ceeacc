"""Two unordered tasks touch the same box of a tensor, by the offsets in the compiled program.

Tensors are matched only within one root, and across its instances only for writes that move with the loop
index. Anything bolder gave false alarms on correct runs.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np

from viewer.core.analysis.task_graph.regions import LoopIndexes, evaluate, loop_indexes
from viewer.core.checks.boxes import Boxes
from viewer.core.checks.findings import Access, Conflict
from viewer.core.checks.race_search import RaceSearch
from viewer.core.checks.races import add_race, race_in_words
from viewer.core.checks.rule import Outcome, RuleInput, needed
from viewer.core.messages import N_
from viewer.core.model.arrays import Flags, Ints, groups, number_rows, run_starts
from viewer.core.model.columns import concat_rows, take_rows
from viewer.core.model.program import Program
from viewer.core.progress import checkpoint


@dataclass(frozen=True, eq=False)
class _Touches:
    """One row per region of each task."""

    task: Ints
    region: Ints
    root: Ints
    raw_magic: Ints
    writes: Flags
    moves: Flags
    """Its offset depends on the loop index."""
    low: Ints
    high: Ints


def check(given: RuleInput, outcome: Outcome) -> None:
    calls, program = given.calls, needed(given.part.program, N_("no program.json"))
    outcome.skip(((program.call_of_task < 0) & ~given.tasks.is_hub).sum(), N_("of tasks that are not in program.json"))
    pieces = list(_touches(program, loop_indexes(program, calls), outcome))
    if not pieces:
        return
    touches = concat_rows(pieces)
    task, instance = touches.task, calls.instance[touches.task]
    of_instance = number_rows(instance, touches.raw_magic)[0]
    of_root = number_rows(given.tasks.batch[task], touches.root, touches.raw_magic)[0]
    search = RaceSearch(given, task)
    search.among(Boxes(of_instance, touches.low, touches.high, touches.writes), np.arange(len(task)))
    moving = np.flatnonzero(touches.writes & touches.moves)
    search.among(Boxes(of_root, touches.low, touches.high, touches.writes), moving)
    one, other = search.races(outcome)

    # One finding per pair of tasks and tensor; two writes outrank a read and a write.
    order = np.lexsort((~(touches.writes[one] & touches.writes[other]), touches.raw_magic[one], task[other], task[one]))
    order = order[run_starts(task[one][order], task[other][order], touches.raw_magic[one][order])]
    for rows in zip(one[order].tolist(), other[order].tolist(), strict=True):
        region = program.calls[program.call_of_task[task[rows[0]]]].regions[touches.region[rows[0]]]
        rank = len(region.offset)
        low, size = touches.low[rows, :rank], (touches.high[rows, :rank] - touches.low[rows, :rank])
        first, second = (
            Access(int(task[row]), bool(touches.writes[row]), tuple(low[side].tolist()), tuple(size[side].tolist()))
            for side, row in enumerate(rows)
        )
        extent = region.raw_shape if len(region.raw_shape) == rank else (0,) * rank
        extent = tuple(np.maximum(extent, (low + size).max(axis=0)).tolist())  # a dynamic side is given as -1
        tensor, conflict = region.tensor.name or f"tensor {region.tensor.raw_magic}", Conflict(extent, first, second)
        add_race(given, outcome, tensor, conflict, race_in_words(given, tensor, conflict))


def _touches(program: Program, loops: LoopIndexes, outcome: Outcome) -> Iterator[_Touches]:
    written = {(call.root, r.tensor.raw_magic) for call in program.calls for r in call.regions if r.writes}
    dimensions = max((len(region.offset) for call in program.calls for region in call.regions), default=0) or 1
    joined = np.flatnonzero(program.call_of_task >= 0)
    for number, members in groups(program.call_of_task[joined]):
        checkpoint()
        call, tasks = program.calls[number], joined[members]
        outcome.skip(len(tasks) * (len(call.operands) - len(call.regions)), N_("that could not be read"))
        for place, region in enumerate(call.regions):
            is_written = (call.root, region.tensor.raw_magic) in written
            if region.atomic:
                outcome.exempt(len(tasks), N_("written by an atomic add"))
                continue
            if is_written and (excuse := loops.why_unknown(region, call.root)):
                outcome.skip(len(tasks), excuse)
                continue
            outcome.checked += len(tasks)
            if not is_written:
                continue
            low, size = (np.zeros((len(tasks), dimensions), np.int64), np.ones((len(tasks), dimensions), np.int64))
            for side, (offset, length) in enumerate(zip(region.offset, region.shape, strict=True)):
                low[:, side], size[:, side] = (
                    evaluate(offset, loops.of_task[tasks]),
                    evaluate(length, loops.of_task[tasks]),
                )
            constants = (place, call.root, region.tensor.raw_magic, region.writes, any("i" in e for e in region.offset))
            columns: list[Any] = [tasks, *(np.full(len(tasks), value) for value in constants), low, low + size]
            yield take_rows(_Touches(*columns), size.min(axis=1) > 0)
