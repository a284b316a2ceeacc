"""The steps that carry a collective out, on its group's planes: what each moved, and whom it waited for."""

import re
from dataclasses import dataclass, replace

import numpy as np

from viewer.core.model.arrays import NONE, Ints, gather, max_by, number_rows, sum_by
from viewer.core.model.columns import Text, take_rows
from viewer.core.model.communication import Collectives, Communication, Traffic
from viewer.core.readers.msprof.groups import group_id

_WAIT = "Notify_Wait"
_NO_LINK = ("", "ON_CHIP", "INVALID_TYPE", "RESERVED", "N/A")
_MOST_MEMBERS = 1 << 24
"""A step with no peer has 4294967295 for its rank."""
_LAST_DIGITS = re.compile(r"__(\d{3})_")


@dataclass(frozen=True, eq=False)
class PlaneSteps:
    collective: Ints
    """The row of the collective that it is a step of, or NONE."""
    name: Text
    duration_ns: Ints
    source: Ints
    target: Ints
    link: Text
    size_bytes: Ints


def communication_of(name: Text, start_ns: Ints, end_ns: Ints, group_name: Text, steps: PlaneSteps) -> Communication:
    """From a device's collectives, in any order, and their steps."""
    count, group = len(name), _group_ids(name, group_name)
    has_ranks = (np.minimum(steps.source, steps.target) >= 0) & (np.maximum(steps.source, steps.target) < _MOST_MEMBERS)
    steps = take_rows(steps, (steps.collective >= 0) & has_ranks)
    is_moving = ~steps.link.equals(*_NO_LINK) & (steps.size_bytes > 0) & (steps.source != steps.target)
    moves, waits = (
        take_rows(steps, is_moving),
        take_rows(steps, steps.name.equals(_WAIT) & (steps.source != steps.target)),
    )
    longest_wait = _largest(waits.collective, waits.duration_ns, count)
    largest_move = _largest(moves.collective, moves.size_bytes, count)
    collectives = replace(
        Collectives.timed(name, start_ns, end_ns - start_ns),
        group=group,
        link=moves.link.gather(largest_move).compact(),
        size_bytes=np.where(largest_move >= 0, sum_by(moves.collective, moves.size_bytes, count), NONE),
        transit_ns=np.where(largest_move >= 0, sum_by(moves.collective, moves.duration_ns, count), NONE),
        peer=gather(waits.target, longest_wait, NONE),
        peer_wait_ns=gather(waits.duration_ns, longest_wait, NONE),
    )
    link = steps.link.replaced(~is_moving, "")
    pair, firsts = number_rows(group.ids[steps.collective], steps.source, steps.target, link.ids)
    size_bytes, transit_ns = (
        sum_by(pair, own * is_moving, len(firsts)) for own in (steps.size_bytes, steps.duration_ns)
    )
    ends = steps.source[firsts], steps.target[firsts]
    traffic = Traffic(group.take(steps.collective[firsts]), *ends, link.take(firsts).compact(), size_bytes, transit_ns)
    return Communication(take_rows(collectives, np.argsort(start_ns, kind="stable")), traffic)


def _group_ids(name: Text, group_name: Text) -> Text:
    """Older timelines only count their groups. A true id ends in the digits that its collectives' names have."""
    ids = group_name.map(group_id)
    digits = name.map(lambda own: "".join(_LAST_DIGITS.findall(own)[:1]))
    is_true = [len(own) > 3 and own.endswith(end) for own, end in zip(ids.tolist(), digits.tolist(), strict=True)]
    return ids.replaced(~np.array(is_true, np.bool_), "").compact()


def _largest(owner: Ints, amount: Ints, count: int) -> Ints:
    rows = np.flatnonzero(amount == max_by(owner, amount, count)[owner])
    return max_by(owner[rows], rows, count, NONE)
