"""The critical path of a job as it ran, over exactly the job's length."""

from __future__ import annotations

from dataclasses import dataclass, fields, replace
from functools import cached_property

import numpy as np

from viewer.core.cluster.cluster import Cluster
from viewer.core.job_replay.job_network import JobNetwork, JobReplay
from viewer.core.job_replay.job_path import JobPath, job_path
from viewer.core.model.arrays import NONE, Ints, groups, offsets_of
from viewer.core.model.columns import concat_rows, take_rows

CAUSES = "computing_ns", "host_ns", "idle_ns", "unknown_ns", "transfer_ns"
"""The columns of a `JobPath` that add up to a leg."""
_SLIGHT_SHARE = 0.02


@dataclass(frozen=True, eq=False)
class MeasuredPath:
    cluster: Cluster
    legs: JobPath

    @staticmethod
    def of(cluster: Cluster) -> MeasuredPath:
        return MeasuredPath(cluster, whole_path(JobNetwork.of(cluster).measured))

    @cached_property
    def times_ns(self) -> Ints:
        """By leg and cause."""
        return _times_ns(self.legs)

    @cached_property
    def offsets_ns(self) -> Ints:
        """How far into the job each leg begins, and lastly the job's length."""
        return offsets_of(self.times_ns.sum(axis=1))

    @property
    def total_ns(self) -> int:
        return int(self.offsets_ns[-1])

    @cached_property
    def by_member_ns(self) -> dict[int, Ints]:
        """Each member's time by cause, the longest first. NONE stands for those that were not profiled."""
        totals_ns = {key - 1: self.times_ns[legs].sum(axis=0) for key, legs in groups(self.legs.member + 1)}
        return dict(sorted(totals_ns.items(), key=lambda entry: -entry[1].sum()))

    @property
    def summarised(self) -> list[int]:
        """The members on it of which only summaries were read."""
        return sorted(member for member in self.by_member_ns if member >= 0 and not self.cluster.records[member].paths)


def _times_ns(legs: JobPath) -> Ints:
    return np.column_stack([getattr(legs, cause) for cause in CAUSES])


def whole_path(replay: JobReplay) -> JobPath:
    """The path over exactly the job's length.

    It may begin on a rank whose first task is before or after that of the rank on which it ends. If a little after,
    its device was idle until then; if long after, its capture is taken not to have begun.
    """
    legs = job_path(replay)
    times_ns = _without_overlaps(_times_ns(legs))
    lacking_ns = replay.span_ns - int(times_ns.sum())
    if lacking_ns < 0:
        times_ns = _shrunk(times_ns, np.diff((offsets_of(times_ns.sum(axis=1)) + lacking_ns).clip(min=0)))
    elif lacking_ns <= _SLIGHT_SHARE * replay.span_ns:
        times_ns[0, CAUSES.index("unknown_ns" if legs.member[0] == NONE else "idle_ns")] += lacking_ns
    legs = replace(legs, **dict(zip(CAUSES, times_ns.T, strict=True)))
    legs = replace(legs, start_ns=legs.arrival_ns - legs.own_ns - legs.unknown_ns * (legs.member == NONE))
    if lacking_ns > _SLIGHT_SHARE * replay.span_ns:
        unseen = {field.name: np.array([0 if field.name.endswith("_ns") else NONE]) for field in fields(legs)}
        legs = concat_rows([JobPath(**unseen | {"unknown_ns": np.array([lacking_ns])}), legs])
    return take_rows(legs, np.flatnonzero(_times_ns(legs).any(axis=1)))


def _without_overlaps(times_ns: Ints) -> Ints:
    """A leg may begin a little before the last has ended. That time counts once."""
    ends_ns = np.maximum.accumulate(offsets_of(times_ns.sum(axis=1)))
    return _shrunk(times_ns.clip(min=0), np.diff(ends_ns))


def _shrunk(times_ns: Ints, totals_ns: Ints) -> Ints:
    """Each row in proportion, so that it adds up to its total exactly."""
    so_far_ns = times_ns.cumsum(axis=1)
    so_far_ns = np.rint(so_far_ns * (totals_ns / so_far_ns[:, -1].clip(min=1))[:, None]).astype(np.int64)
    shrunk_ns: Ints = np.diff(so_far_ns, axis=1, prepend=0)
    return shrunk_ns
