"""Two unordered tasks declare views of one buffer that share an element, and at least one writes it."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import starmap

import numpy as np

from viewer.core.checks.boxes import Boxes, Pairs, intersecting
from viewer.core.checks.findings import Access, Conflict
from viewer.core.checks.race_search import RaceSearch
from viewer.core.checks.races import add_race, race_in_words
from viewer.core.checks.rule import OTHER_KIND, NotApplicableError, Outcome, RuleInput
from viewer.core.checks.strided import View, usual_row_bytes
from viewer.core.errors import as_message
from viewer.core.messages import N_, Message
from viewer.core.model.arguments import Arguments
from viewer.core.model.arrays import (
    NONE,
    Flags,
    Ints,
    distinct,
    groups,
    max_by,
    min_by,
    number_rows,
    pair_keys,
    run_starts,
)
from viewer.core.model.columns import take_rows
from viewer.core.model.tasks import KeyStyle
from viewer.core.progress import checkpoint

_FIRST_BYTE = View(0, (1,), (1,))
_MOST_DOUBTFUL_PAIRS = 5_000_000
"""They are only counted, which is not worth a long wait."""


@dataclass(frozen=True, eq=False)
class _BufferLayout:
    """Where each argument lies in its buffer."""

    views: list[View]
    view: Ints
    """Each argument's place in `views`. Many arguments share one."""
    boxes: Boxes
    row_bytes: Ints
    fills_box: Flags


def check(given: RuleInput, outcome: Outcome) -> None:
    arguments = given.part.tables.get(Arguments)
    if arguments is None:
        is_pypto3 = given.tasks.key_style is KeyStyle.RING
        raise NotApplicableError(N_("no whole deps.json with the tasks' arguments") if is_pypto3 else OTHER_KIND)
    if arguments.undeclared_tasks:
        outcome.doubts.append(
            Message(
                "{count:,} of the tasks, which ran work whose views are not declared", count=arguments.undeclared_tasks
            )
        )
    outcome.skip(arguments.unplaced_outputs, N_("outputs with no recorded address, which a manual scope may use"))
    outcome.checked = arguments.fresh_outputs - arguments.unplaced_outputs
    if not len(arguments.task):
        return
    layout, is_doubtful = _layout(arguments), arguments.doubt.where(bool)
    one, other = _search(given, arguments, layout.boxes, np.flatnonzero(~is_doubtful)).races(outcome)
    shared, too_hard = _share_a_byte(layout, one, other)
    unsure = {
        N_("whose views are too irregular to compare"): too_hard,
        N_("that see one buffer as data types of unknown size"): _have_unknown_sizes(arguments)[one],
        N_("on memory that was allocated again between them, or may have been"): shared
        & _may_be_of_different_lives(arguments, one, other),
        N_("on a tensor that seems to opt out of tracking with manual_dep"): _opt_out(arguments, one, other, shared),
    }
    is_decided = np.ones(len(arguments.task), np.bool_)
    is_open = np.ones(len(one), np.bool_)
    for reason, applies in unsure.items():
        skipped = applies & is_open
        _skip_pairs(arguments, (one[skipped], other[skipped]), reason, is_decided, outcome)
        is_open &= ~skipped
    _add_races(given, arguments, layout, (one[shared & is_open], other[shared & is_open]), outcome)
    if is_doubtful.any():
        _count_doubtful_pairs(given, arguments, layout, is_decided, outcome)
    outcome.checked += int(is_decided.sum())


def _layout(arguments: Arguments) -> _BufferLayout:
    element_bytes = arguments.element_bytes.clip(min=1).tolist()
    # Where sizes are unknown, all of the buffer's views must meet, so that no pair is cleared by mistake.
    is_sizeless = _have_unknown_sizes(arguments).tolist()
    numbers: dict[tuple[int, View], int] = {}
    view = np.empty(len(element_bytes), np.int64)
    places = zip(arguments.buffer.ids.tolist(), arguments.base_bytes.tolist(), arguments.offset.tolist(), strict=True)
    for row, (buffer, base, offset) in enumerate(places):
        checkpoint()
        layout = View.of_elements(
            base, offset, arguments.shape[row].tolist(), arguments.strides[row].tolist(), element_bytes[row]
        )
        view[row] = numbers.setdefault((buffer, _FIRST_BYTE if is_sizeless[row] else layout), len(numbers))
    views, row_bytes = [strided for _, strided in numbers], np.empty(len(numbers), np.int64)
    for _, members in groups(np.array([buffer for buffer, _ in numbers])):
        row_bytes[members] = usual_row_bytes([views[member] for member in members.tolist()])
    with_rows = list(zip(views, row_bytes.tolist(), strict=True))
    corners = np.array([strided.box(length) for strided, length in with_rows])[view]
    fills_box = np.array([strided.fills_box(length) for strided, length in with_rows])[view]
    boxes = Boxes(arguments.buffer.ids, corners[:, :2], corners[:, 2:], arguments.writes)
    return _BufferLayout(views, view, boxes, row_bytes[view], fills_box)


def _varies_in_buffer(arguments: Arguments, values: Ints, counted: Flags) -> Flags:
    """For each argument, whether the counted ones of its buffer have more than one value."""
    buffer, count = arguments.buffer.ids[counted], int(arguments.buffer.ids.max()) + 1
    varies: Flags = min_by(buffer, values[counted], count) < max_by(buffer, values[counted], count)
    return varies[arguments.buffer.ids]


def _have_unknown_sizes(arguments: Arguments) -> Flags:
    """The size of a data type matters only if the buffer is seen as another too, or from another base."""
    seen_as = number_rows(arguments.dtype.ids, arguments.base_bytes)[0]
    is_mixed = _varies_in_buffer(arguments, seen_as, np.ones(len(arguments.task), np.bool_))
    return np.logical_and(is_mixed, np.isin(arguments.buffer.ids, arguments.buffer.ids[arguments.element_bytes == 0]))


def _search(given: RuleInput, arguments: Arguments, boxes: Boxes, rows: Ints) -> RaceSearch:
    """The runtime hands an address out again only after its last user has finished, and records no edge for that.

    So only arguments of one allocation are compared, and those whose allocation is not known.
    """
    search, buffer, allocation = RaceSearch(given, arguments.task), arguments.buffer.ids, arguments.allocation
    by_life = replace(boxes, group=number_rows(buffer, allocation)[0])
    chains = search.chains(by_life, rows)
    life, may_be_any = allocation[chains.firsts], np.isin(buffer, buffer[allocation == NONE])
    by_known_life = replace(boxes, group=number_rows(buffer, np.where(may_be_any, NONE, allocation))[0])

    def of_one_life(one: Ints, other: Ints) -> Pairs:
        kept = (life[one] == life[other]) | (life[one] == NONE) | (life[other] == NONE)
        return one[kept], other[kept]

    search.between(chains, starmap(of_one_life, intersecting(take_rows(by_known_life, chains.firsts))))
    return search


def _may_be_of_different_lives(arguments: Arguments, one: Ints, other: Ints) -> Flags:
    is_known = arguments.allocation != NONE
    is_reused = _varies_in_buffer(arguments, arguments.allocation, is_known)
    may_differ: Flags = is_reused[one] & ~(is_known[one] & is_known[other])
    return may_differ


def _opt_out(arguments: Arguments, one: Ints, other: Ints, shared: Flags) -> Flags:
    """Which unordered pairs are on a tensor that has opted out.

    No file says so. It shows where a reader is not ordered after an earlier writer, which the runtime would have done.
    """
    tensor = number_rows(arguments.buffer.ids, arguments.base_bytes, arguments.allocation)[0]
    earlier, later, is_one_tensor = np.minimum(one, other), np.maximum(one, other), tensor[one] == tensor[other]
    shows_it = shared & is_one_tensor & arguments.writes[earlier] & arguments.awaits_writers[later]
    has_opted_out: Flags = shared & is_one_tensor & np.isin(tensor[one], tensor[one[shows_it]])
    return has_opted_out


def _share_a_byte(layout: _BufferLayout, one: Ints, other: Ints) -> tuple[Flags, Flags]:
    """Of pairs whose boxes meet: which do, and of which that is too hard to tell."""
    shared, too_hard = np.ones(len(one), np.bool_), np.zeros(len(one), np.bool_)
    unsettled = ~(layout.fills_box[one] & layout.fills_box[other]) & (layout.view[one] != layout.view[other])
    keys, which = np.unique(pair_keys(layout.view[one], layout.view[other])[unsettled], return_inverse=True)
    answers = []
    for key in keys.tolist():
        checkpoint()
        answers.append(layout.views[key >> 32].shares_a_byte_with(layout.views[key & 0xFFFFFFFF]))
    shared[unsettled] = np.array([answer is True for answer in answers], np.bool_)[which]
    too_hard[unsettled] = np.array([answer is None for answer in answers], np.bool_)[which]
    return shared, too_hard


def _skip_pairs(arguments: Arguments, pairs: Pairs, reason: str, is_decided: Flags, outcome: Outcome) -> None:
    tasks = np.sort([arguments.task[pairs[0]], arguments.task[pairs[1]]], axis=0)
    outcome.skip(len(distinct(pair_keys(*tasks))), Message("pairs of tasks {reason}", reason=as_message(reason)))
    is_decided[pairs[0]] = is_decided[pairs[1]] = False


def _count_doubtful_pairs(
    given: RuleInput, arguments: Arguments, layout: _BufferLayout, is_decided: Flags, outcome: Outcome
) -> None:
    """Those that would be races, if what the tasks declare were what they touch."""
    is_doubtful, task = arguments.doubt.where(bool), arguments.task
    found: list[Ints] = [np.empty((2, 0), np.int64)]
    for one, other in _first_pairs(intersecting(layout.boxes), outcome):
        pairs = np.array([one, other])[:, (is_doubtful[one] | is_doubtful[other]) & (task[one] != task[other])]
        pairs = pairs[:, given.analyses.reach.unordered(*task[pairs])]
        found.append(pairs[:, np.logical_or(*_share_a_byte(layout, *pairs))])
    one, other = np.concatenate(found, axis=1)
    for doubt, members in groups(arguments.doubt.ids[np.where(is_doubtful[one], one, other)]):
        _skip_pairs(arguments, (one[members], other[members]), arguments.doubt.values[doubt], is_decided, outcome)


def _first_pairs(candidates: Iterator[Pairs], outcome: Outcome) -> Iterator[Pairs]:
    seen = 0
    for pairs in candidates:
        if seen > _MOST_DOUBTFUL_PAIRS:
            outcome.doubts.append(
                Message("perhaps more pairs, as only the first {count:,} were counted", count=_MOST_DOUBTFUL_PAIRS)
            )
            return
        seen += len(pairs[0])
        yield pairs


def _add_races(given: RuleInput, arguments: Arguments, layout: _BufferLayout, pairs: Pairs, outcome: Outcome) -> None:
    """One finding per pair of tasks and buffer; two writes outrank a read and a write."""
    one, other = pairs
    keys = arguments.task[one], arguments.task[other], arguments.buffer.ids[one]
    order = np.lexsort((~(arguments.writes[one] & arguments.writes[other]), *keys[::-1]))
    order = order[run_starts(*(key[order] for key in keys))]
    for rows in map(list, zip(one[order].tolist(), other[order].tolist(), strict=True)):
        buffer, conflict = arguments.buffer[rows[0]], _conflict(arguments, layout, rows)
        if layout.fills_box[rows].all():
            template = N_("{race} (arguments {one} and {other})")
        else:
            template = N_("{race} (arguments {one} and {other}; they share only a part of that box)")
        race, positions = race_in_words(given, buffer, conflict), arguments.position[rows]
        add_race(given, outcome, buffer, conflict, Message(template, race=race, one=positions[0], other=positions[1]))


def _conflict(arguments: Arguments, layout: _BufferLayout, rows: list[int]) -> Conflict:
    """In elements where both views agree on their size, and otherwise in bytes."""
    low, high, row_bytes = layout.boxes.low[rows], layout.boxes.high[rows], int(layout.row_bytes[rows[0]])
    size = max(1, int(arguments.element_bytes[rows[0]]))
    is_aligned = not row_bytes % size and not (arguments.base_bytes[rows] % size).any()
    in_elements = len(set(arguments.element_bytes[rows].tolist())) == 1 and is_aligned
    scale = np.array([1, size if in_elements else 1])
    sides = slice(0 if high[:, 0].max() > 1 else 1, None)  # one row needs no row numbers
    offsets, shapes = (low // scale)[:, sides].tolist(), ((high - low) // scale)[:, sides].tolist()
    first, second = (
        Access(int(arguments.task[row]), bool(arguments.writes[row]), tuple(offset), tuple(shape))
        for row, offset, shape in zip(rows, offsets, shapes, strict=True)
    )
    extent = (np.array([high[:, 0].max(), row_bytes]) // scale)[sides]
    return Conflict(tuple(extent.tolist()), first, second, N_("elements") if in_elements else N_("bytes"))
