"""What holds a job up: one rank, or else one kind of time on all of them."""

from __future__ import annotations

from dataclasses import dataclass
from enum import Enum

from viewer.core.job_replay.job_network import JobReplay
from viewer.core.job_replay.measured_path import whole_path
from viewer.core.messages import N_
from viewer.core.model.arrays import sum_by

_LEAST_SHARE_OF_PATH, _LEAST_SHARE_OF_RANKS = 0.2, 0.5
_TRIAL_FACTOR, _LEAST_GAIN, _LEAST_GAIN_IF_SLOW = 0.9, 0.05, 0.03
"""A rank that the cluster does not call slow may merely come last more often, so it needs the larger gain."""


class PathTime(Enum):
    COMPUTING = N_("computing")
    HOST = N_("host work")
    IDLE = N_("other idle time")
    TRANSFER = N_("transfers")
    ABSENT = N_("waiting for ranks that were not profiled")


@dataclass(frozen=True)
class JobBottleneck:
    times_ns: dict[PathTime, int]
    """On the critical path."""
    member: int | None
    """The rank that the others wait for, if there is one."""

    @property
    def main(self) -> int | PathTime:
        return max(self.times_ns, key=self.times_ns.__getitem__) if self.member is None else self.member


def bottleneck_of(replay: JobReplay) -> JobBottleneck:
    """Among equal ranks the path picks one by chance, so a rank counts only if speeding it alone helps the job."""
    path = whole_path(replay)
    columns = path.computing_ns, path.host_ns, path.idle_ns, path.transfer_ns, path.unknown_ns
    times_ns = {kind: int(column.sum()) for kind, column in zip(PathTime, columns, strict=True)}
    own_ns = sum_by(path.member[path.member >= 0], path.own_ns[path.member >= 0], len(replay.ranks))
    member = int(own_ns.argmax())
    if own_ns[member] > max(_LEAST_SHARE_OF_PATH * path.total_ns, _LEAST_SHARE_OF_RANKS * own_ns.sum()):
        faster = replay.ranks[member].scaled(_TRIAL_FACTOR, _TRIAL_FACTOR, _TRIAL_FACTOR)
        trial = replay.network.replay(dict(enumerate(replay.ranks)) | {member: faster})
        is_slow = any(slow.member == member for slow in replay.network.cluster.slow)
        if replay.span_ns - trial.span_ns > (_LEAST_GAIN_IF_SLOW if is_slow else _LEAST_GAIN) * own_ns[member]:
            return JobBottleneck(times_ns, member)
    return JobBottleneck(times_ns, None)
