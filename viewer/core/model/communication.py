"""What one rank knows of its collectives and its steps. Unknown is NONE for a number, and empty for text."""

from __future__ import annotations

from dataclasses import dataclass, field

import numpy as np

from viewer.core.model.arrays import NONE, Flags, Ints, no_rows
from viewer.core.model.columns import Text
from viewer.core.model.rank_paths import RankPaths
from viewer.core.model.runtime import RuntimeNames
from viewer.core.model.traits import Family

IN_KERNELS = "(in kernels)"
"""The group of a kernel that communicates. No file names its true one."""


@dataclass(frozen=True, eq=False)
class Collectives:
    """A rank's collectives, one row each, in start order."""

    name: Text
    start_ns: Ints
    duration_ns: Ints
    group: Text
    """Its full id."""
    step: Ints
    family: Text
    is_pair: Flags
    """A send or a receive, which need not involve the whole group."""
    link: Text
    size_bytes: Ints
    transit_ns: Ints
    """Summed over links, which may work at once."""
    transfer_ns: Ints
    """The part of its duration that is no wait, by this rank's record alone."""
    peer: Ints
    """The member that it waited for longest, numbered within the group."""
    peer_wait_ns: Ints
    ran_before: Text
    """The compute task that ended last before it."""
    follows_experts: Flags
    """It is an all-to-all, and experts multiplied their tokens since the one before."""
    is_in_kernel: Flags
    """It is, or runs inside, a kernel that communicates. The profiler counts its time as computing."""

    @staticmethod
    def timed(name: Text, start_ns: Ints, duration_ns: Ints, family: Text, is_pair: Flags) -> Collectives:
        """Collectives of which only the names and times are known."""
        no_number, no_text = np.broadcast_to(np.int32(NONE), len(name)), Text.repeat("", len(name))
        return Collectives(
            name=name,
            start_ns=start_ns,
            duration_ns=duration_ns,
            group=no_text,
            step=no_number,
            family=family,
            is_pair=is_pair,
            link=no_text,
            size_bytes=no_number,
            transit_ns=no_number,
            transfer_ns=no_number,
            peer=no_number,
            peer_wait_ns=no_number,
            ran_before=no_text,
            follows_experts=np.broadcast_to(False, len(name)),
            is_in_kernel=np.broadcast_to(False, len(name)),
        )

    @staticmethod
    def none() -> Collectives:
        return Collectives.timed(Text.of([]), no_rows(), no_rows(), Text.of([]), np.zeros(0, np.bool_))

    def __len__(self) -> int:
        return len(self.start_ns)

    @property
    def is_rooted(self) -> Flags:
        """Which kinds send from one member or to one, so that each may end when its own share is done."""
        return self.family.equals(Family.BROADCAST, Family.ROOTED)


@dataclass(frozen=True, eq=False)
class Traffic:
    """Totals between this rank and its peers, all numbered within their group."""

    group: Text
    source: Ints
    target: Ints
    link: Text
    size_bytes: Ints
    transit_ns: Ints

    @staticmethod
    def none() -> Traffic:
        return Traffic(Text.of([]), no_rows(), no_rows(), Text.of([]), no_rows(), no_rows())

    def __len__(self) -> int:
        return len(self.source)


@dataclass(frozen=True)
class Group:
    id: str
    role: str
    """Such as `tp`, `dp` or `pp`."""
    ranks: tuple[int, ...]
    is_default: bool = False
    """The framework always makes it, so it says nothing of how the job is split."""


@dataclass(frozen=True, eq=False)
class Communication:
    collectives: Collectives = field(default_factory=Collectives.none)
    traffic: Traffic = field(default_factory=Traffic.none)
    groups: tuple[Group, ...] = ()
    world_size: int = 0
    goes_by_order: bool = False
    """Names do not tell one collective from the next, as with NCCL."""
    communicating_types: tuple[str, ...] = ()
    """The types of the compute kernels that exchange data with other ranks, and so wait for them."""
    alignment_bytes: int = 1
    """The library is slower with sizes that are no multiple of this."""


@dataclass(frozen=True, eq=False)
class StepTimes:
    """A rank's times by step. A capture without steps has one row, whose step is NONE."""

    step: Ints
    computing_ns: Ints
    exposed_ns: Ints
    """Communication that computing does not hide."""
    free_ns: Ints

    def __len__(self) -> int:
        return len(self.step)


@dataclass(frozen=True, eq=False)
class Work:
    """What a rank computes in its usual step: one row per operator type."""

    op_type: Text
    count: Ints
    time_ns: Ints
    median_ns: Ints
    """Of one kernel, over all steps."""


@dataclass(frozen=True, order=True)
class PassTimes:
    """The forward and backward passes of a pipeline's rank in its mean step, without its waits for other stages."""

    total_ns: int
    layer_ns: int
    """The median layer's part of that."""
    layers: int


@dataclass(frozen=True, eq=False)
class RankRecord:
    """What a cluster needs of one rank. It is small, whatever the size of the rank's profile."""

    name: str
    rank: int | None
    steps: StepTimes | None
    communication: Communication
    runtime: RuntimeNames
    stage: int | None = None
    """Of the pipeline, where the profile says."""
    work: Work | None = None
    paths: RankPaths | None = None
    """Both are None where only summaries were read."""
    passes: PassTimes | None = None
    """Only a pipeline's rank whose layers were found has them."""
