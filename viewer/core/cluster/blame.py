"""Names the slow ranks.

A rank's *own* time is its computing and its free time. Waiting in a collective is neither, so a rank that is late only
because it waited before has no more of it than its peers, and the blame stays at the root.
"""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from strenum import StrEnum

from viewer.core.cluster.figures import Figure, Figures
from viewer.core.cluster.matching import Matched
from viewer.core.model.arrays import Floats, Ints, groups, sum_by

_LEAST_SHARE, _LEAST_SHARE_ON_ONE_LOOK = 0.03, 0.05
"""Of a step. One step against one peer says nothing of the usual spread, so it takes more."""
_LEAST_SPREADS = 6
"""Median absolute deviations, which is four standard ones."""
_MAIN_SHARE = 0.6
_SLOW_LINK = 1.4
"""Times as long per byte."""


class Cause(StrEnum):
    DEVICE = "device"
    HOST = "host"
    LINK = "link"
    UNKNOWN = "unknown"


@dataclass(frozen=True)
class SlowRank:
    member: int
    cause: Cause
    excess_ns: int
    """In a step."""
    typical: int
    """A member that does the same work in the usual time."""


def slow_ranks(figures: Figures, matched: Matched, stage: Ints) -> list[SlowRank]:
    """The costliest first."""
    count, steps = len(stage), figures.step_counts
    late_ns = sum_by(matched.member, matched.late_ns, count) / steps
    is_matched = np.bincount(matched.member[matched.is_matched], minlength=count) > 0
    worst: dict[int, SlowRank] = {}
    for _, peers in groups(stage):
        if len(peers) < 2:
            continue
        least_ns = _step_ns(figures, matched, peers)
        least_ns *= _LEAST_SHARE_ON_ONE_LOOK if len(peers) * steps[peers].min() <= 2 else _LEAST_SHARE
        by_own_time = (
            slow
            for slow in _by_own_time(figures, peers, least_ns)
            if late_ns[slow.member] >= slow.excess_ns / 2 or not is_matched[slow.member]  # somebody did wait for it
        )
        for slow in sorted([*by_own_time, *_by_link(matched, peers, steps, least_ns)], key=lambda own: own.excess_ns):
            worst[slow.member] = slow
    return sorted(worst.values(), key=lambda slow: -slow.excess_ns)


def _step_ns(figures: Figures, matched: Matched, peers: Ints) -> float:
    step_ns = sum(figures.mean_ns(figure)[peers] for figure in (Figure.COMPUTING, Figure.EXPOSED, Figure.FREE))
    if not np.isnan(step_ns).all():
        return float(np.nanmedian(step_ns))
    own = matched.member == peers[0]
    ends_ns = np.append(matched.rows.start_ns[own], (matched.rows.start_ns + matched.rows.duration_ns)[own])
    return float(np.ptp(ends_ns) / figures.step_counts[peers[0]]) if own.any() else np.inf


def _by_own_time(figures: Figures, peers: Ints, least_ns: float) -> Iterator[SlowRank]:
    """A rank that lacks those figures is judged by how much less it waits."""
    computing_ns, free_ns, waited_ns = (figures.mean_ns(own) for own in (Figure.COMPUTING, Figure.FREE, Figure.WAITED))
    own_ns = computing_ns + free_ns
    known = peers[~np.isnan(own_ns[peers])]
    for member, typical, excess_ns in _outliers(own_ns, known, least_ns):
        on_device = (computing_ns[member] - _lower_median(computing_ns[known])) / excess_ns
        cause = (
            Cause.DEVICE if on_device >= _MAIN_SHARE else Cause.HOST if on_device <= 1 - _MAIN_SHARE else Cause.UNKNOWN
        )
        yield SlowRank(member, cause, round(excess_ns), typical)
    for member, typical, excess_ns in _outliers(-waited_ns, peers[~np.isnan(waited_ns[peers])], least_ns):
        if len(known) < 2 or member not in known:
            yield SlowRank(member, Cause.UNKNOWN, round(excess_ns), typical)


def _outliers(time_ns: Floats, peers: Ints, least_ns: float) -> Iterator[tuple[int, int, float]]:
    """Each with the typical peer, and its excess over that."""
    if len(peers) > 1:
        typical = int(peers[np.argsort(time_ns[peers], kind="stable")[(len(peers) - 1) // 2]])
        excess_ns = time_ns[peers] - time_ns[typical]
        is_out = excess_ns > max(least_ns, _LEAST_SPREADS * _lower_median(np.abs(excess_ns)))
        yield from ((int(peers[place]), typical, float(excess_ns[place])) for place in np.flatnonzero(is_out))


def _by_link(matched: Matched, peers: Ints, steps: Ints, least_ns: float) -> Iterator[SlowRank]:
    """A slow link slows its far ends too, but less, as they have others."""
    rows = matched.rows
    moving = np.flatnonzero(np.isin(matched.member, peers) & (rows.size_bytes > 0) & (rows.transit_ns > 0))
    for _, places in groups(rows.link.ids[moving]):
        own = moving[places]
        transfer_ns = np.minimum(rows.transit_ns[own], rows.duration_ns[own])
        size, transit_ns, transfer_ns = (
            sum_by(matched.member[own], column, len(steps))
            for column in (rows.size_bytes[own], rows.transit_ns[own], transfer_ns)
        )
        users = np.flatnonzero(size)
        pace = transit_ns[users] / size[users]
        typical = int(np.argsort(pace, kind="stable")[(len(users) - 1) // 2])
        excess_ns = transfer_ns[users] * (1 - pace[typical] / pace) / steps[users]
        is_slow = (pace > _SLOW_LINK * pace[typical]) & (excess_ns > least_ns)
        is_slow &= pace - pace[typical] >= _MAIN_SHARE * (pace.max() - pace[typical])
        for place in np.flatnonzero(is_slow).tolist():
            yield SlowRank(int(users[place]), Cause.LINK, round(excess_ns[place]), int(users[typical]))


def _lower_median(values: Floats) -> float:
    """With half of the ranks slow, it is still a healthy one's."""
    return float(np.sort(values)[(len(values) - 1) // 2])
