"""A replay of a whole job with changes."""

from __future__ import annotations

from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from viewer.core.cluster.cluster import Cluster
from viewer.core.cluster.one_rank import what_tells_waits
from viewer.core.errors import RefusalError
from viewer.core.job_replay.job_network import JobNetwork, JobReplay
from viewer.core.job_replay.rank_to_replay import RankToReplay
from viewer.core.job_replay.restaging import has_whole_pipelines, restaged, stage_factors
from viewer.core.messages import N_, Message
from viewer.core.model.arrays import groups
from viewer.core.model.rank_paths import RankPaths
from viewer.core.model.tasks import Role
from viewer.core.whatif.assumptions import of_inferred_network
from viewer.core.whatif.changes import NoSuchTypeError, ScaleCommunication, StageChange
from viewer.core.whatif.predicting import MOST_UNDIVIDED_SHARE, predict, undivided_refusal
from viewer.core.whatif.scenario import Change, Scenario, in_words


@dataclass(frozen=True, eq=False)
class ChangedRank:
    """What became of the changes on one rank."""

    paths: RankPaths | None = None
    """None if they do not apply to it."""
    lacking: tuple[NoSuchTypeError, ...] = ()
    """One for each type that it does not run."""
    computing_factor: float = 1
    has_host: bool = False
    assumptions: tuple[str, ...] = ()
    is_simulated: bool = False
    describes_kernels: bool | None = None


@dataclass(frozen=True, eq=False)
class JobPrediction:
    network: JobNetwork
    changes: Sequence[Change]
    only: Collection[str]
    ranks: Sequence[ChangedRank]
    replay: JobReplay
    stage_factors: Mapping[int, float]
    """Empty unless work is shifted between a pipeline's stages."""
    absent_keep_pace: bool
    follows_advice: bool = False
    """Advice on a job says for itself what becomes of the ranks that have no timeline."""

    @property
    def cluster(self) -> Cluster:
        return self.network.cluster

    @property
    def in_words(self) -> Message:
        return in_words(self.changes)

    @property
    def changed(self) -> dict[int, RankPaths]:
        return restaged(self.network, self.stage_factors, _changed_paths(self.ranks))

    @property
    def unreached(self) -> list[int]:
        """The members for which some change is meant, but whose summaries cannot follow it."""
        if self.follows_advice or not any(change.describe() and _needs_kernels(change) for change in self.changes):
            return []
        return [member for member, paths in self.changed.items() if paths.is_from_summaries]

    @cached_property
    def if_all_alike(self) -> JobReplay | None:
        """The job if the ranks that are absent, or have only summaries, changed as the rest do. None without such."""
        if self.only or self.follows_advice or not (self.unreached or len(self.network.absent.row)):
            return None
        changed, unreached = self.changed, set(self.unreached)
        for _stage, members in groups(self.cluster.stage):
            peers = [member for member in members.tolist() if not changed[member].is_from_summaries]
            for member in unreached.intersection(members.tolist()) if peers else ():
                factor = float(np.median([self.ranks[peer].computing_factor for peer in peers]))
                changed[member] = changed[member].scaled(computing=factor)
        return self.network.replay(changed, absent_keep_pace=True)


def is_meant(name: str, only: Collection[str]) -> bool:
    """Whether a part is among those named. `rank3` stands for all of that rank's devices."""
    return not only or name in only or name.rpartition("-")[0] in only


def change_rank(rank: RankToReplay, changes: Sequence[Change], only: Collection[str]) -> ChangedRank:
    """A rank's answer to a what-if, worked out where the rank is read."""
    meant = is_meant(rank.record.name, only)
    changes = [change for change in changes if meant and not isinstance(change, StageChange)]
    if rank.analyses is None:
        return ChangedRank(rank.paths(changes) if meant else None)
    part, network = rank.analyses.part, rank.analyses.network
    assert network
    scenario, lacking = Scenario(rank.analyses), []
    for change in changes:
        try:
            change.apply(scenario)
        except NoSuchTypeError as error:
            lacking.append(NoSuchTypeError(*error.args))  # a copy, as its traceback would keep the rank
    if scenario.changes_machine or scenario.added_edges or scenario.removed_edges:
        predict(scenario)  # it says why a profile has neither
    busy_ns = part.tasks.busy_ns * (part.tasks.is_work & (part.tasks.role == Role.COMPUTE))
    return ChangedRank(
        paths=rank.paths(scenario) if meant else None,
        lacking=tuple(lacking),
        computing_factor=float(busy_ns @ scenario.task_factors) / max(1, int(busy_ns.sum())),
        has_host=bool((network.events.thread >= 0).any()),
        assumptions=tuple(of_inferred_network(network)),
        is_simulated=part.capture.is_simulated,
        describes_kernels=part.capture.describes_kernels,
    )


def predict_job(
    network: JobNetwork, changes: Sequence[Change], only: Collection[str], ranks: Sequence[ChangedRank]
) -> JobPrediction:
    """`ranks` are the answers of `change_rank`, by member."""
    changed = _changed_paths(ranks)
    _check_kernels_are_known(changes, [ranks[member] for member in changed if not changed[member].is_from_summaries])
    if (factors := stage_factors(network.cluster, changes)) and only:
        raise RefusalError(Message("work moves between whole stages, so --only cannot confine that"))
    keeps_pace = bool(factors) and has_whole_pipelines(network.cluster)
    replay = network.replay(restaged(network, factors, changed), absent_keep_pace=keeps_pace)
    is_asked = not all(isinstance(change, StageChange) for change in changes)
    if is_asked and replay.undivided_ns > MOST_UNDIVIDED_SHARE * (replay.undivided_ns + replay.scaled_ns):
        raise undivided_refusal(what_tells_waits(network.cluster, ranks[0].describes_kernels))
    return JobPrediction(network, changes, only, ranks, replay, factors, keeps_pace)


def ranks_lacking(ranks: Sequence[ChangedRank]) -> Counter[str]:
    """By type that is to be scaled: how many ranks do not run it."""
    return Counter(name for rank in ranks for name in {error.name for error in rank.lacking})


def _changed_paths(ranks: Sequence[ChangedRank]) -> dict[int, RankPaths]:
    return {member: rank.paths for member, rank in enumerate(ranks) if rank.paths}


def _needs_kernels(change: Change) -> bool:
    return not isinstance(change, ScaleCommunication | StageChange)


def _check_kernels_are_known(changes: Sequence[Change], with_timeline: Sequence[ChangedRank]) -> None:
    if not with_timeline and any(map(_needs_kernels, changes)):
        cause = N_("the ranks to change have only summaries, in which nothing but communication can be scaled")
        raise RefusalError(Message(cause))
    for name, count in ranks_lacking(with_timeline).items():
        if count == len(with_timeline):
            raise next(error for error in with_timeline[0].lacking if error.name == name)
