"""A piece of advice on a job, and the changes that it stands for."""

from __future__ import annotations

from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass, field, replace
from typing import NamedTuple

from viewer.core import units
from viewer.core.advice.rule import Suggestion
from viewer.core.cluster.cluster import Cluster
from viewer.core.job_replay.job_network import JobNetwork, JobReplay
from viewer.core.messages import Message
from viewer.core.model.rank_paths import RankPaths

_MOST_NAMED = 3


@dataclass(frozen=True, eq=False)
class ChangedJob:
    """A job with some changes, to which more may be added before it is replayed."""

    network: JobNetwork
    paths: Mapping[int, RankPaths] = field(default_factory=dict)
    absent_keep_pace: bool = False
    absent_on_time: bool = False

    def paths_of(self, member: int) -> RankPaths:
        return self.paths.get(member, self.network.ranks[member])

    def with_paths(self, paths: Mapping[int, RankPaths]) -> ChangedJob:
        return replace(self, paths={**self.paths, **paths})

    def replay(self) -> JobReplay:
        return self.network.replay(
            self.paths, absent_keep_pace=self.absent_keep_pace, absent_on_time=self.absent_on_time
        )

    def saving_ns(self) -> int:
        return self.network.measured.span_ns - self.replay().span_ns


Mend = Callable[[ChangedJob], ChangedJob]


class AdviceKey(NamedTuple):
    """What is the same on all ranks that get the same advice."""

    rule: str
    action: str


@dataclass(frozen=True, eq=False)
class JobAdvice:
    rule: str
    suggestion: Suggestion
    """Its words. The tasks are those of `example`, and it has no remedy, which would keep a rank in memory."""
    members: tuple[int, ...]
    """The ranks on which to act. There are none if the fault is on a rank that was not profiled."""
    saving_ns: int = 0
    """Of the job's span."""
    claimed_ns: int = 0
    """What its remedy saves beyond that, which more specific advice counts."""
    example: int | None = None
    """The member that shows the evidence."""
    stands_for: AdviceKey | None = None
    """The advice that single ranks get for the same cause."""
    is_fault: bool = False
    """Some ranks hold up the others, and the cluster's verdict says so."""


class JobProposal(NamedTuple):
    """Advice that is not yet priced."""

    advice: JobAdvice
    mend: Mend


def names_of(cluster: Cluster, members: Collection[int]) -> Message:
    return units.listed([cluster.records[member].name for member in list(members)[:_MOST_NAMED]], len(members))
