"""Names the slow ranks.

A rank's *own* time is its computing and its free time. Waiting in a collective is neither, so a rank that is late only
because it waited before has no more of it than its peers, and the blame stays at the root. Kernels that
its peers do not run are left out too: having more to do is not being slow.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
from strenum import StrEnum

from viewer.core.analysis.arrow import number_by_first_use
from viewer.core.cluster.figures import Figures, RankFigure
from viewer.core.cluster.matching import Matched
from viewer.core.cluster.outliers import excess_ns, mean_of_known, outliers
from viewer.core.cluster.work import extra_work
from viewer.core.model.arrays import NONE, Floats, Ints, groups, sum_by
from viewer.core.model.communication import Work

_LEAST_SHARE, _LEAST_SHARE_ON_ONE_LOOK = 0.03, 0.06
"""Of a step. A single step says nothing of the usual spread, so it takes more."""
_MAIN_SHARE = 0.6
_SLOW_LINK = 1.4
"""Times as long per byte."""


class SlowRankCause(StrEnum):
    DEVICE = "device"
    HOST = "host"
    LINK = "link"
    UNKNOWN = "unknown"


@dataclass(frozen=True)
class SlowRank:
    member: int
    cause: SlowRankCause
    excess_ns: int
    """In a step."""
    typical: int
    """A member that does the same work in the usual time."""


Works = Sequence[Work | None]
"""By member."""


def slow_ranks(figures: Figures, matched: Matched, stage: Ints, works: Works, is_whole: bool) -> list[SlowRank]:
    """The costliest first. `is_whole` says that no rank of the job is absent."""
    count, is_matched = len(stage), matched.is_matched
    member, step = matched.member[is_matched], matched.rows.step[is_matched]
    matched_steps = np.bincount(member[number_by_first_use(member, step)[1]], minlength=count)
    steps = matched_steps.clip(min=1) if (step >= 0).any() else figures.step_counts
    late_ns = sum_by(matched.member, matched.late_ns, count) / steps
    is_unseen = 2 * np.bincount(member, minlength=count) <= np.bincount(matched.member, minlength=count)
    worst: dict[int, SlowRank] = {}
    for peers, least_ns in _peers(figures, matched, stage):
        by_own_time = (
            slow
            for slow in _by_own_time(figures, works, peers, least_ns)
            if late_ns[slow.member] >= slow.excess_ns / 2 or is_unseen[slow.member]  # somebody did wait for it
        )
        by_link = _by_link(matched, peers, figures.step_counts, least_ns, is_whole)
        for slow in sorted([*by_own_time, *by_link], key=lambda suspect: suspect.excess_ns):
            worst[slow.member] = slow
    return sorted(worst.values(), key=lambda slow: -slow.excess_ns)


def fast_ranks(figures: Figures, matched: Matched, stage: Ints, works: Works) -> dict[int, float]:
    """The ranks that are done well before most of their peers, each with its lead in a step."""
    return {
        int(peers[found.row]): found.excess_ns
        for peers, least_ns in _peers(figures, matched, stage)
        for found in outliers(-np.add(*_for_the_same_work_ns(figures, works, peers)), least_ns)
    }


def busier_ranks(figures: Figures, matched: Matched, stage: Ints, works: Works) -> dict[int, float]:
    """The ranks that have notably more to compute than some peer, each with that time in a step."""
    return {
        member: extra_ns
        for peers, least_ns in _peers(figures, matched, stage)
        for member, extra_ns in zip(
            peers.tolist(), extra_work([works[peer] for peer in peers])[0].tolist(), strict=True
        )
        if extra_ns > least_ns
    }


def _for_the_same_work_ns(figures: Figures, works: Works, peers: Ints) -> tuple[Floats, Floats]:
    """Computing and free time by peer and step, less each one's extra kernels and the usual gap before each."""
    computing_ns, free_ns = (figures.known_ns(figure)[peers] for figure in (RankFigure.COMPUTING, RankFigure.FREE))
    peer_works = [works[peer] for peer in peers]
    extra_ns, extra_kernels = extra_work(peer_works)
    kernels = np.array([work.count.sum() if work else 0 for work in peer_works])
    gaps_ns = figures.mean_ns(RankFigure.FREE)[peers][kernels > 0] / kernels[kernels > 0]
    gap_ns = min(gaps_ns[~np.isnan(gaps_ns)], default=0)
    is_step = (figures.steps != NONE) | (len(figures.steps) == 1)
    return computing_ns - np.outer(extra_ns, is_step), free_ns - np.outer(extra_kernels * gap_ns, is_step)


def _peers(figures: Figures, matched: Matched, stage: Ints) -> Iterator[tuple[Ints, float]]:
    """The members of each stage that has several, and the least difference among them that counts."""
    for _, peers in groups(stage):
        if len(peers) > 1:
            share = _LEAST_SHARE if figures.step_counts[peers].max() > 1 else _LEAST_SHARE_ON_ONE_LOOK
            yield peers, share * _step_ns(figures, matched, peers)


def _step_ns(figures: Figures, matched: Matched, peers: Ints) -> float:
    step_ns = sum(
        figures.mean_ns(figure)[peers] for figure in (RankFigure.COMPUTING, RankFigure.EXPOSED, RankFigure.FREE)
    )
    if not np.isnan(step_ns).all():
        return float(np.nanmedian(step_ns))
    of_first = matched.member == peers[0]
    ends_ns = np.append(matched.rows.start_ns[of_first], (matched.rows.start_ns + matched.rows.duration_ns)[of_first])
    return float(np.ptp(ends_ns) / figures.step_counts[peers[0]]) if of_first.any() else np.inf


def _by_own_time(figures: Figures, works: Works, peers: Ints, least_ns: float) -> Iterator[SlowRank]:
    """A rank that lacks those figures is judged by how much less it waits."""
    computing_ns, free_ns = _for_the_same_work_ns(figures, works, peers)
    waited_ns = figures.known_ns(RankFigure.WAITED)[peers]
    own_ns, on_device_ns = computing_ns + free_ns, mean_of_known(excess_ns(computing_ns))
    for row, typical, over_ns in outliers(own_ns, least_ns):
        on_device = (on_device_ns[row] - on_device_ns[typical]) / over_ns
        cause = (
            SlowRankCause.DEVICE
            if on_device >= _MAIN_SHARE
            else SlowRankCause.HOST
            if on_device <= 1 - _MAIN_SHARE
            else SlowRankCause.UNKNOWN
        )
        yield SlowRank(int(peers[row]), cause, round(over_ns), int(peers[typical]))
    lacks_figures = np.isnan(mean_of_known(excess_ns(own_ns)))
    for row, typical, over_ns in outliers(-waited_ns, least_ns):
        if lacks_figures[row]:
            yield SlowRank(int(peers[row]), SlowRankCause.UNKNOWN, round(over_ns), int(peers[typical]))


def _by_link(matched: Matched, peers: Ints, steps: Ints, least_ns: float, is_whole: bool) -> Iterator[SlowRank]:
    """A slow link slows its far ends too, but less, as they have others.

    NCCL records no transit time. The last arriver's duration will do, if that one is sure to be present.
    """
    rows, moving_ns = matched.rows, matched.rows.transit_ns
    if is_whole and not (moving_ns > 0).any():
        moving_ns = np.where(matched.is_matched & ~matched.is_rooted, rows.duration_ns - matched.wait_ns, 0)
    moving = np.flatnonzero(np.isin(matched.member, peers) & (rows.size_bytes > 0) & (moving_ns > 0))
    for _, places in groups(rows.link.ids[moving]):
        on_link = moving[places]
        transfer_ns = np.minimum(moving_ns[on_link], rows.duration_ns[on_link])
        size, transit_ns, transfer_ns = (
            sum_by(matched.member[on_link], column, len(steps))
            for column in (rows.size_bytes[on_link], moving_ns[on_link], transfer_ns)
        )
        users = np.flatnonzero(size)
        pace = transit_ns[users] / size[users]
        typical = int(np.argsort(pace, kind="stable")[(len(users) - 1) // 2])
        unhindered = np.quantile(pace, 0.25, method="lower")  # a typical rank may share a group with the slow one
        over_ns = transfer_ns[users] * (1 - unhindered / pace) / steps[users]
        is_slow = (pace > _SLOW_LINK * pace[typical]) & (over_ns > least_ns)
        is_slow &= pace - pace[typical] >= _MAIN_SHARE * (pace.max() - pace[typical])
        for place in np.flatnonzero(is_slow).tolist():
            yield SlowRank(int(users[place]), SlowRankCause.LINK, round(over_ns[place]), int(users[typical]))
