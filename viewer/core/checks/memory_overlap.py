"""Two unordered tasks touch the same bytes, and at least one writes them."""

from collections.abc import Iterator

import numpy as np

from viewer.core.checks.boxes import Boxes, Pairs, expand, intersecting
from viewer.core.checks.findings import Access, Category, Conflict, Severity
from viewer.core.checks.race_search import RaceSearch
from viewer.core.checks.races import add_race, race_in_words
from viewer.core.checks.rule import Outcome, RuleInput, needed
from viewer.core.messages import N_, Message
from viewer.core.model.arrays import Ints, mask_of, number_rows, ranges, ranks_within
from viewer.core.model.columns import Ragged, take_rows
from viewer.core.model.dump import MemoryAccesses

_MAX_RANK = 16


def check(given: RuleInput, outcome: Outcome) -> None:
    rows = needed(given.dump.memory, N_("no mem_rawtensor_access.csv in the dump"))
    if given.dump.launch_count > 1:
        outcome.skip(len(rows.task), N_("of several launches, which cannot be told apart"))
        return
    rows = _checkable(rows, outcome)
    outcome.checked = len(rows.task)
    # PyPTO's own checker fails a run for either.
    if skipped := outcome.skipped.total():
        outcome.caveats.append(
            Message("could not check {count:,} operand", "could not check {count:,} operands", count=skipped)
        )
    if given.edges.dangling_key:
        outcome.caveats.append(N_("needs every successor to have a row in the task graph"))
    if not len(rows.task):
        return
    # Rows of one view see the same bytes as the same tensor, so that their boxes can be compared.
    batch, raw_shape = given.tasks.batch[rows.task], _padded(rows.raw_shape, 0)
    view, firsts = number_rows(batch, rows.base, rows.end, rows.shape.counts, rows.raw_shape.counts, *raw_shape.T)
    low = _padded(rows.offset, 0)
    boxes = Boxes(view, low, low + _padded(rows.shape, 1), rows.writes)
    is_written = mask_of(view[rows.writes], len(firsts))
    ranges_of_views = Boxes(batch[firsts], rows.base[firsts, None], rows.end[firsts, None], is_written)
    search = RaceSearch(given, rows.task)
    chains = search.chains(boxes, np.arange(len(view)))
    rows_of_chains, boxes_of_chains = take_rows(rows, chains.firsts), take_rows(boxes, chains.firsts)
    search.between(chains, intersecting(boxes_of_chains))
    search.between(chains, _across_views(rows_of_chains, boxes_of_chains, intersecting(ranges_of_views)))

    for one, other in zip(*(side.tolist() for side in search.races(outcome)), strict=True):
        magic = int(rows.raw_magic[one])
        tensor = f"tensor {magic}" if magic >= 0 else f"tensor at {int(rows.base[one]):#x}"
        if mismatch := _mismatch(rows, one, other):
            _add_mismatch(given, outcome, rows, one, other, tensor, mismatch)
            continue
        first, second = (
            _access(rows, row, rows.offset[row].tolist(), rows.shape[row].tolist()) for row in (one, other)
        )
        extent = (
            rows.raw_shape[one] if len(rows.raw_shape[one]) == len(first.shape) else boxes.high[[one, other]].max(0)
        )
        conflict = Conflict(tuple(extent[: len(first.shape)].tolist()), first, second)
        message = Message(
            "{race}, in bytes {base:#x} to {end:#x} (lines {one} and {other})",
            race=race_in_words(given, tensor, conflict),
            base=int(rows.base[one]),
            end=int(rows.end[one]),
            one=rows.line[one],
            other=rows.line[other],
        )
        add_race(given, outcome, tensor, conflict, message)


def _checkable(rows: MemoryAccesses, outcome: Outcome) -> MemoryAccesses:
    rank = rows.shape.counts
    has_empty_side = mask_of(rows.shape.owners[rows.shape.values <= 0], len(rank))
    excuses = {
        N_("of a task that is not in the graph"): rows.task < 0,
        N_("that are not concrete"): ~rows.concrete,
        N_("with no address range"): (rows.end <= rows.base) | (rows.base < 0),
        N_("with an empty or malformed box"): (rank == 0) | has_empty_side | (rank != rows.offset.counts),
        Message("with over {count} dimensions", count=_MAX_RANK): np.maximum(rank, rows.raw_shape.counts) > _MAX_RANK,
    }
    checkable = np.ones(len(rank), np.bool_)
    for reason, excused in excuses.items():
        outcome.skip((checkable & excused).sum(), reason)
        checkable &= ~excused
    return take_rows(rows, checkable)


def _padded(lists: Ragged, fill: int) -> Ints:
    matrix = np.full((len(lists), int(lists.counts.max())), fill)
    matrix[lists.owners, ranks_within(lists.counts)] = lists.values
    return matrix


def _across_views(rows: MemoryAccesses, boxes: Boxes, view_pairs: Iterator[Pairs]) -> Iterator[Pairs]:
    """Rows of different views whose bytes intersect conflict, unless one merely lacks a raw shape."""
    members = Ragged.grouped(boxes.group, np.arange(len(boxes.group)), int(boxes.group.max()) + 1)
    sizes, rank, has_raw_shape = members.counts, rows.shape.counts, rows.raw_shape.counts > 0
    for one_view, other_view in view_pairs:
        left = members.values[ranges(members.offsets[one_view], sizes[one_view])]
        partner = np.repeat(other_view, sizes[one_view])
        for one, other in expand(left, members.offsets[partner], sizes[partner], members.values):
            comparable = (rows.base[one] == rows.base[other]) & (rows.end[one] == rows.end[other])
            comparable &= (rank[one] == rank[other]) & ~(has_raw_shape[one] & has_raw_shape[other])
            meet = ((boxes.low[one] < boxes.high[other]) & (boxes.low[other] < boxes.high[one])).all(axis=1)
            conflicts = (rows.writes[one] | rows.writes[other]) & (meet | ~comparable)
            yield one[conflicts], other[conflicts]


def _mismatch(rows: MemoryAccesses, one: int, other: int) -> str:
    shapes = rows.raw_shape[one].tolist(), rows.raw_shape[other].tolist()
    if (rows.base[one], rows.end[one]) != (rows.base[other], rows.end[other]):
        return Message("their tensors overlap only in part: INVALID_PARTIAL_ADDRESS_OVERLAP")
    if all(shapes) and shapes[0] != shapes[1]:
        return Message(
            "they see it as {one} and as {other}: INVALID_RAW_SHAPE_MISMATCH", one=shapes[0], other=shapes[1]
        )
    if len(rows.shape[one]) != len(rows.shape[other]):
        return Message("their boxes differ in rank: INVALID_DIMENSION_MISMATCH")
    return ""


def _access(rows: MemoryAccesses, row: int, offset: list[int], shape: list[int]) -> Access:
    return Access(int(rows.task[row]), bool(rows.writes[row]), tuple(offset), tuple(shape))


def _add_mismatch(
    given: RuleInput, outcome: Outcome, rows: MemoryAccesses, one: int, other: int, tensor: str, mismatch: str
) -> None:
    bases, ends = rows.base[[one, other]].tolist(), rows.end[[one, other]].tolist()
    origin = min(bases)
    first, second = (_access(rows, r, [b - origin], [e - b]) for r, b, e in zip((one, other), bases, ends, strict=True))
    tasks = first.task, second.task
    message = Message(
        "{tasks} share bytes {base:#x} to {end:#x} in no fixed order, and {mismatch} (lines {one} and {other})",
        tasks=given.named(tasks),
        base=max(bases),
        end=min(ends),
        mismatch=mismatch,
        one=rows.line[one],
        other=rows.line[other],
    )
    conflict = Conflict((max(ends) - origin,), first, second, Message("bytes from {origin:#x}", origin=origin))
    details = {"tensor": tensor, "func": given.func_of(first.task), "conflict": conflict}
    outcome.add(Category.LINKAGE, Severity.ERROR, message, tasks, absent_edges=(tasks,), **details)
