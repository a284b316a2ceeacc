"""The steps that carry a collective out, on its group's planes: what each moved, and whom it waited for."""

import re
from dataclasses import dataclass, replace

import numpy as np

from viewer.core.model.arrays import NONE, Flags, Ints, gather, max_by, number_rows, offsets_of, run_starts, sum_by
from viewer.core.model.columns import Text, take_rows
from viewer.core.model.communication import Collectives, Communication, Traffic
from viewer.core.readers.msprof.groups import group_id
from viewer.core.readers.traits import named_collectives

_WAIT, _RDMA_SEND = "Notify_Wait", "RDMASend"
_NO_LINK = ("", "ON_CHIP", "INVALID_TYPE", "RESERVED", "N/A")
_MOST_MEMBERS = 1 << 24
"""A step with no peer has 4294967295 for its rank."""
_LAST_DIGITS = re.compile(r"__(\d{3})_")
_NOTIFICATION_BYTES = 4
_CLOSING_STEPS, _CLOSING_STEPS_OF_A_PAIR = 4, 2
"""After an RDMA payload: a notification and a wait, and in any but a send or receive, both again as a barrier."""


@dataclass(frozen=True, eq=False)
class PlaneSteps:
    collective: Ints
    """The row of the collective that it is a step of, or NONE."""
    plane: Ints
    name: Text
    start_ns: Ints
    end_ns: Ints
    source: Ints
    target: Ints
    link: Text
    size_bytes: Ints
    rdma_type: Text
    """Only the database has it."""

    @property
    def duration_ns(self) -> Ints:
        return self.end_ns - self.start_ns


def communication_of(name: Text, start_ns: Ints, end_ns: Ints, group_name: Text, steps: PlaneSteps) -> Communication:
    """A device's communication, from its collectives, in any order, and their steps."""
    collectives, count, group = (
        named_collectives(name, start_ns, end_ns - start_ns),
        len(name),
        _group_ids(name, group_name),
    )
    steps = _with_rdma_timed(take_rows(steps, steps.collective >= 0), collectives.is_pair)
    waiting_ns = _waiting_ns(collectives, steps)
    has_ranks = (np.minimum(steps.source, steps.target) >= 0) & (np.maximum(steps.source, steps.target) < _MOST_MEMBERS)
    steps = take_rows(steps, has_ranks)
    is_moving = ~steps.link.equals(*_NO_LINK) & (steps.size_bytes > 0) & (steps.source != steps.target)
    moves, waits = (
        take_rows(steps, is_moving),
        take_rows(steps, steps.name.equals(_WAIT) & (steps.source != steps.target)),
    )
    longest_wait = _largest(waits.collective, waits.duration_ns, count)
    largest_move = _largest(moves.collective, moves.size_bytes, count)
    collectives = replace(
        collectives,
        group=group,
        link=moves.link.gather(largest_move).compact(),
        size_bytes=np.where(largest_move >= 0, sum_by(moves.collective, moves.size_bytes, count), NONE),
        transit_ns=np.where(largest_move >= 0, sum_by(moves.collective, moves.duration_ns, count), NONE),
        # One that moves nothing itself also waits while its peer sends, and cannot tell for how long.
        transfer_ns=np.where(largest_move >= 0, collectives.duration_ns - waiting_ns, NONE),
        peer=gather(waits.target, longest_wait, NONE),
        peer_wait_ns=np.minimum(gather(waits.duration_ns, longest_wait, NONE), waiting_ns),
    )
    link = steps.link.replaced(~is_moving, "")
    pair, firsts = number_rows(group.ids[steps.collective], steps.source, steps.target, link.ids)
    size_bytes, transit_ns = (
        sum_by(pair, column * is_moving, len(firsts)) for column in (steps.size_bytes, steps.duration_ns)
    )
    ends = steps.source[firsts], steps.target[firsts]
    traffic = Traffic(group.take(steps.collective[firsts]), *ends, link.take(firsts).compact(), size_bytes, transit_ns)
    return Communication(take_rows(collectives, np.argsort(start_ns, kind="stable")), traffic)


def _with_rdma_timed(steps: PlaneSteps, is_pair: Flags) -> PlaneSteps:
    """An RDMA send only starts its transfer. As in msprof, a payload lasts until the steps that close it have ended.

    Those steps are then left out, since their waits are for the data. A notification moves no payload.
    """
    if not steps.name.equals(_RDMA_SEND).any():
        return steps
    steps = take_rows(steps, np.lexsort((steps.start_ns, steps.plane, steps.collective)))
    is_send, place = steps.name.equals(_RDMA_SEND), np.arange(len(steps.plane))
    is_typed = steps.rdma_type.equals("RDMA_SEND_PAYLOAD", "RDMA_SEND_NOTIFY")
    is_payload = is_send & np.where(
        is_typed, steps.rdma_type.equals("RDMA_SEND_PAYLOAD"), steps.size_bytes > _NOTIFICATION_BYTES
    )
    opener = np.maximum.accumulate(np.where(is_payload | run_starts(steps.collective, steps.plane), place, 0))
    closing_steps = np.where(is_pair[steps.collective], _CLOSING_STEPS_OF_A_PAIR, _CLOSING_STEPS)
    is_closing = is_payload[opener] & ~is_payload & (place - opener <= closing_steps)
    end_ns = np.maximum(steps.end_ns, max_by(opener[is_closing], steps.end_ns[is_closing], len(place)))
    is_followed = is_payload & np.append((is_payload & ~run_starts(steps.collective, steps.plane))[1:], False)
    end_ns[is_followed] = steps.start_ns[place[is_followed] + 1]  # payloads in a row share one close
    size_bytes = np.where(is_send & ~is_payload, 0, steps.size_bytes)
    return take_rows(replace(steps, end_ns=end_ns, size_bytes=size_bytes), ~is_closing)


def _waiting_ns(collectives: Collectives, steps: PlaneSteps) -> Ints:
    """For each collective, the time in which one of its planes waits and none moves data."""
    is_wait = steps.name.equals(_WAIT)
    moves = ~is_wait & (steps.size_bytes > 0)
    return _covered_ns(collectives, take_rows(steps, moves | is_wait)) - _covered_ns(
        collectives, take_rows(steps, moves)
    )


def _covered_ns(collectives: Collectives, steps: PlaneSteps) -> Ints:
    """For each collective, the union of its steps. They are laid end to end, so that one pass does for all."""
    zero_ns, length_ns = collectives.start_ns[steps.collective], collectives.duration_ns[steps.collective]
    laid_at_ns = offsets_of(collectives.duration_ns)[steps.collective]
    start_ns, end_ns = (
        laid_at_ns + (time_ns - zero_ns).clip(0, length_ns) for time_ns in (steps.start_ns, steps.end_ns)
    )
    order = np.argsort(start_ns, kind="stable")
    reach_ns = np.maximum.accumulate(np.append(0, end_ns[order]))
    added_ns = reach_ns[1:] - np.maximum(reach_ns[:-1], start_ns[order])
    return sum_by(steps.collective[order], added_ns, len(collectives))


def _group_ids(name: Text, group_name: Text) -> Text:
    """Older timelines only count their groups. A true id ends in the digits that its collectives' names have."""
    ids = group_name.map(group_id)
    digits = name.map(lambda text: "".join(_LAST_DIGITS.findall(text)[:1]))
    is_true = [len(text) > 3 and text.endswith(end) for text, end in zip(ids.tolist(), digits.tolist(), strict=True)]
    return ids.replaced(~np.array(is_true, np.bool_), "").compact()


def _largest(owner: Ints, amount: Ints, count: int) -> Ints:
    rows = np.flatnonzero(amount == max_by(owner, amount, count)[owner])
    return max_by(owner[rows], rows, count, NONE)
