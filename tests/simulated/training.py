"""A synthetic transformer, trained as Megatron does it, on the simulated machine."""

import random
from collections import Counter
from dataclasses import dataclass, field, replace
from functools import cached_property

from tests.simulated import files
from tests.simulated.machine import (
    AUTOGRAD,
    COMPUTE,
    MAIN,
    AscendRank,
    CommGroup,
    CudaRank,
    Meeting,
    simulate,
)

# Each kernel's type, and its time in units of `kernel_us`. A text stands for an exchange with other ranks.
_MATMUL, _GROUPED, _ADD = ("MatMulV3", 1.5), ("GroupedMatmul", 2), ("Add", 0.25)
_NORM, _NORM_GRAD = ("RmsNorm", 0.25), ("RmsNormGrad", 0.5)
_ATTENTION = (_NORM, _MATMUL, ("FlashAttentionScore", 1.5), ("MatMulV3", 0.5), "tp", _ADD)
_MLP = (_NORM, ("MatMulV3", 2), ("SwiGlu", 0.5), _MATMUL, "tp", _ADD)
_EXPERTS = (_NORM, ("MoeGatingTopK", 0.25), "Dispatch", _GROUPED, ("SwiGlu", 0.5), _GROUPED, "Combine", _ADD)
_ATTENTION_GRAD = (("MatMulV3", 1), ("FlashAttentionScoreGrad", 3), ("MatMulV3", 3), "tp", _NORM_GRAD, _ADD)
_MLP_GRAD = (("MatMulV3", 3), ("SwiGluGrad", 1), ("MatMulV3", 4), "tp", _NORM_GRAD, _ADD)
_EXPERTS_GRAD = ("Dispatch", *[_GROUPED] * 2, ("SwiGluGrad", 1), *[_GROUPED] * 2, "Combine", _NORM_GRAD, _ADD)
_STREAMS = {"tp": 4, "dp": 5, "pp": 6, "ep": 7, "default_group": 8}
_BYTES_PER_US = 20_000


@dataclass(frozen=True, eq=False)
class TrainingJob:
    """Ranks are numbered with `tp` innermost and `pp` outermost. A dict has a value for each rank that differs."""

    tp: int = 1
    dp: int = 1
    pp: int = 1
    steps: int = 2
    microbatches: int = 1
    layers: int | tuple = 2
    """In each stage."""
    schedule: str = "1f1b"
    """Or `gpipe`."""
    head: float = 0.2
    """The last stage's head and loss, in layers."""
    experts: str = ""
    """`alltoall` or `kernels`: how tokens reach the experts, which are spread over the `dp` group."""
    overlap: bool = True
    """Each layer's gradients are reduced while the next layer's are computed."""
    kernel_us: float = 200
    """A launch takes the host about 20 µs, so below about 30 the host is the bottleneck."""
    transfer_us: float = 150
    noise: float = 0.02
    seed: int = 0
    cuda: bool = False

    device: dict = field(default_factory=dict)
    host: dict = field(default_factory=dict)
    link: dict = field(default_factory=dict)
    """A collective is as slow as its slowest member's link."""
    expert_load: dict = field(default_factory=dict)
    scale: dict = field(default_factory=dict)
    """For each rank, a factor for each type of kernel."""
    communication: dict = field(default_factory=dict)
    """A factor for every collective that the rank takes part in."""
    clocks_us: dict = field(default_factory=dict)
    drift_ppm: dict = field(default_factory=dict)

    @property
    def count(self):
        return self.tp * self.dp * self.pp

    def group(self, role, rank):
        width = self.tp * self.dp
        strides = {"tp": (1, self.tp), "pp": (width, self.pp), "default_group": (1, self.count)}
        stride, size = strides.get(role, (self.tp, self.dp))
        first = rank - rank // stride % size * stride
        return CommGroup(role, tuple(range(first, first + stride * size, stride)))

    def groups(self, rank):
        return [self.group(role, rank) for role in _STREAMS if role != "ep" or self.experts]

    def stage(self, rank):
        return rank // (self.tp * self.dp)

    def layers_of(self, stage):
        return self.layers if isinstance(self.layers, int) else self.layers[stage]

    def again(self, **fields):
        return replace(self, **fields)

    def changed(self, *, scale=None, host=1, communication=1, only=None):
        """Run again with the changes that `whatif` takes."""
        ranks = range(self.count) if only is None else only
        return self.again(
            host=self.host | {rank: self.host.get(rank, 1) * host for rank in ranks},
            scale=dict.fromkeys(ranks, scale or {}),
            communication=dict.fromkeys(ranks, communication),
        )

    @property
    def ranks(self):
        return self._run[0]

    @property
    def meetings(self):
        return self._run[1]

    @cached_property
    def _run(self):
        kind, meetings = CudaRank if self.cuda else AscendRank, {}
        ranks = [kind(rank, seed=self.seed, host=self.host.get(rank, 1)) for rank in range(self.count)]
        simulate({rank: _Trainer(self, rank, meetings).train() for rank in ranks})
        return ranks, meetings

    @property
    def spans_ns(self):
        """Each rank's, from its first kernel's start to its last one's end."""
        return [rank.span_ns for rank in self.ranks]

    def waited_us(self, rank, role=None):
        """For later members, in all of its collectives or those of one role."""
        meetings = (meeting for meeting in self.meetings.values() if role in (None, meeting.group.role))
        return sum(meeting.ready - meeting.arrivals[rank] for meeting in meetings if rank in meeting.members)

    def caused_us(self, rank):
        """The others' waits where it came last."""
        meetings = (meeting for meeting in self.meetings.values() if meeting.last == rank)
        return sum(meeting.ready - arrival for meeting in meetings for arrival in meeting.arrivals.values())

    def write(self, folder, *, ranks=None, **what):
        """`ranks` are those that were profiled. `files.write_ascend` says what else may be left out."""
        for rank in range(self.count) if ranks is None else ranks:
            clock = files.RankClock(self.clocks_us.get(rank, 0), self.drift_ppm.get(rank, 0))
            if self.cuda:
                files.write_kineto(folder / f"trace{rank}.json", self.ranks[rank], clock, self.count)
            else:
                home = folder / f"node_{rank}_ascend_pt"
                files.write_ascend(home, self.ranks[rank], clock, self.groups(rank), **what)
        return folder


class _Trainer:
    """One rank's program."""

    def __init__(self, job, rank, meetings):
        self.job, self.rank, self.number, self.meetings = job, rank, rank.number, meetings
        self.stage, self.turns = job.stage(rank.number), Counter()
        self.layers, self.is_last = job.layers_of(self.stage), self.stage == job.pp - 1

    def train(self):
        rank = self.rank
        for rank.step in range(1, self.job.steps + 1):
            start, self.backwards, self.reduced = rank.now, 0, None
            self._gpipe() if self.job.schedule == "gpipe" else self._one_forward_one_backward()
            self._update()
            yield from rank.synchronise()
            rank.called(f"ProfilerStep#{rank.step}", start, rank.now, "step")
            rank.now += rank.host_us(5)

    def _gpipe(self):
        for direction, compute in ((1, self._forward), (-1, self._backward)):
            for _ in range(self.job.microbatches):
                self._exchange(-direction, "receive")
                compute()
                self._exchange(direction, "send")

    def _one_forward_one_backward(self):
        count = self.job.microbatches
        ahead = min(self.job.pp - self.stage - 1, count)
        for _ in range(ahead):
            self._exchange(-1)
            self._forward()
            self._exchange(1)
        if ahead < count:
            self._exchange(-1)
        for _ in range(count - ahead):
            self._forward()
            self._exchange(1)
            self._backward()
            self._exchange(-1)
        for _ in range(ahead):
            self._exchange(1)
            self._backward()
            self._exchange(-1)

    def _forward(self):
        self._kernels([("GatherV2", 0.25)] if self.stage == 0 else [])
        self._kernels((_ATTENTION + (_EXPERTS if self.job.experts else _MLP)) * self.layers)
        if self.is_last:
            self._kernels([_NORM, ("MatMulV3", 7 * self.job.head), ("CrossEntropyLoss", 1.5 * self.job.head)])

    def _backward(self):
        self.rank.hand_over(AUTOGRAD)
        self.backwards += 1
        if self.is_last:
            self._kernels([("CrossEntropyLossGrad", 2 * self.job.head), ("MatMulV3", 15 * self.job.head), _NORM_GRAD])
        for _ in range(self.layers):
            self._kernels((_EXPERTS_GRAD if self.job.experts else _MLP_GRAD) + _ATTENTION_GRAD)
            if self.job.overlap and self.backwards == self.job.microbatches:
                self.reduced = self._start("dp", "allReduce", 4)
        self._kernels([("EmbeddingDenseGrad", 0.5)] if self.stage == 0 else [])
        self.rank.hand_over(MAIN)

    def _update(self):
        tables = self.job.head * ((self.stage == 0) + self.is_last)  # the embedding's weights and the head's, in layers
        unreduced = tables + (0 if self.job.overlap else self.layers)
        self._finish(self._start("dp", "allReduce", 4 * unreduced) if unreduced else self.reduced)
        self._kernels([("LpNormV2", 0.25)])
        self._finish(self._start("default_group", "allReduce", 0.2))
        self._kernels([("ApplyAdamW", 0.5)] * self.layers + [("ApplyAdamW", 0.5 * tables)] * bool(tables))

    def _kernels(self, kernels):
        for kernel in kernels:
            if kernel == "tp":
                self._finish(self._start("tp", "allReduce", 1))
            elif not isinstance(kernel, str):
                self._compute(*kernel)
            elif self.job.experts == "kernels":
                self.rank.operator(f"MoeDistribute{kernel}V2", 0.5, meeting=self._meeting("ep", 1))
            else:
                self._finish(self._start("ep", "alltoallv", 1))

    def _compute(self, name, units):
        job = self.job
        factor = job.device.get(self.number, 1) * job.scale.get(self.number, {}).get(name, 1)
        factor *= job.expert_load.get(self.number, 1) if name == _GROUPED[0] else 1
        self.rank.operator(name, units * job.kernel_us * factor * (1 + job.noise * self.rank.random.uniform(-1, 1)))

    def _exchange(self, direction, kind="batchSendRecv"):
        if 0 <= self.stage + direction < self.job.pp:
            peer = self.job.group("pp", self.number).ranks[self.stage + direction]
            self._finish(self._start("pp", kind, 1, tuple(sorted((self.number, peer)))))

    def _start(self, role, kind, units, members=None):
        if len(self.job.group(role, self.number).ranks) == 1:
            return None
        return self.rank.collective(kind, _STREAMS[role], self._meeting(role, units, members))

    def _finish(self, event):
        if event:
            self.rank.wait(COMPUTE, event)

    def _meeting(self, role, units, members=None):
        job, group = self.job, self.job.group(role, self.number)
        members = members or group.ranks
        self.turns[role, members] += 1
        key = role, members, self.turns[role, members]
        if key not in self.meetings:
            noise = 1 + job.noise * random.Random(f"{job.seed} {key}").uniform(-1, 1)
            us, slowest = units * job.transfer_us, max(job.link.get(rank, 1) for rank in members)
            factor = max((job.communication[rank] for rank in members if rank in job.communication), default=1)
            self.meetings[key] = Meeting(group, members, us * noise * slowest * factor, round(us * _BYTES_PER_US))
        return self.meetings[key]
