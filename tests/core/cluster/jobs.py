"""A simulated training job, written as the Ascend PyTorch Profiler or Kineto would."""

import random
from collections import defaultdict

from tests.builders import write, write_json, write_kernels
from tests.core.readers.profiles import kernel, launch, write_trace
from viewer.core.readers.msprof.groups import group_id

EPOCH_US = 1_760_000_000_000_000
COMPUTE_US, GAP_US, TRANSFER_US, MEGABYTES = 5000, 500, 1000, 20


class SimulatedJob:
    """Ranks are numbered with `tp` innermost and `pp` outermost.

    In a step, each stage computes four layers with an all-reduce over `tp` after each, and sends to the next stage.
    Then come an all-reduce over `dp`, and one over the whole job.
    """

    def __init__(
        self, tp=2, dp=4, pp=1, steps=4, *, device=None, host=None, link=None, stage_load=(), clocks_us=None, seed=0
    ):
        self.count, self.sizes, self.clocks_us = tp * dp * pp, (tp, dp, pp), clocks_us or {}
        self._device, self._host, self._link = device or {}, host or {}, link or {}
        self._random, self._now, self._turns = random.Random(seed), [0.0] * self.count, defaultdict(int)
        self.kernels, self.collectives = defaultdict(list), defaultdict(list)
        self.waited_us, self.caused_us, self.matched = [0.0] * self.count, [0.0] * self.count, 0
        for self._step in range(1, steps + 1):
            for stage in range(pp):
                self._run_stage(stage, stage_load[stage] if stage_load else 1)
            for members in {self.group("dp", rank) for rank in range(self.count)}:
                self._communicate("dp", members)
            self._communicate("default_group", self.group("default_group", 0))

    def group(self, role, rank):
        tp, dp, pp = self.sizes
        stride, size = {"tp": (1, tp), "dp": (tp, dp), "pp": (tp * dp, pp), "default_group": (1, self.count)}[role]
        first = rank - rank // stride % size * stride
        return tuple(range(first, first + stride * size, stride))

    def _run_stage(self, stage, load):
        width = self.count // self.sizes[2]
        ranks = range(stage * width, (stage + 1) * width)
        for _ in range(4):
            for rank in ranks:
                self._now[rank] += GAP_US * self._host.get(rank, 1)
                us = round(COMPUTE_US * load * self._device.get(rank, 1) * self._random.uniform(0.98, 1.02))
                self.kernels[rank].append(("MatMul", self._now[rank], us, self._step))
                self._now[rank] += us
            for members in sorted({self.group("tp", rank) for rank in ranks}):
                self._communicate("tp", members)
        for rank in ranks if stage + 1 < self.sizes[2] else ():
            self._communicate("pp", (rank, rank + width), kinds=("send", "receive"))

    def _communicate(self, role, members, kinds=None):
        if len(members) == 1:
            return
        last = max(members, key=self._now.__getitem__)
        arrived, group = self._now[last], group_id(f"{role}{self.group(role, last)[0]}")
        end = arrived + TRANSFER_US * max(self._link.get(rank, 1) for rank in members)
        self.matched += 1
        for rank, kind in zip(members, kinds or ["allReduce"] * len(members), strict=True):
            self._turns[group, rank] += 1
            name = f"hcom_{kind}__{group[-3:]}_{self._turns[group, rank]}_1"
            self.collectives[rank].append((name, self._now[rank], end - self._now[rank], self._step, group))
            self.waited_us[rank] += arrived - self._now[rank]
            self.caused_us[last] += arrived - self._now[rank]
            self._now[rank] = end

    def write(self, folder, *, ranks=None, summaries=True, tables=False, metadata=True):
        for rank in range(self.count) if ranks is None else ranks:
            home = folder / f"node_{rank}_ascend_pt"
            write_json(home / f"profiler_info_{rank}.json", {"rank_id": rank})
            if metadata:
                write_json(home / "profiler_metadata.json", self._metadata(rank))
            if summaries:
                self._write_summaries(home / "ASCEND_PROFILER_OUTPUT", rank)
            if tables:
                self._write_table(home / "ASCEND_PROFILER_OUTPUT/kernel_details.csv", rank)
        return folder

    def write_kineto(self, folder):
        for rank in range(self.count):
            events = []
            for number, (_, start, us, _step, *group) in enumerate(self.kernels[rank] + self.collectives[rank]):
                name, start = "ncclKernel_AllReduce" if group else "gemm", self._on_clock(rank, start)
                events += [launch(number, start - 2), kernel(number, start, us, name, tid=7 + len(group))]
                for group_name in group:
                    described = {"Collective name": "allreduce", "Process Group Name": group_name, "dtype": "Half"}
                    events[-1]["args"] |= {**described, "In msg nelems": 10**7, "Out msg nelems": 10**7}
            write_trace(folder / f"trace{rank}.json", events, distributedInfo={"rank": rank, "world_size": self.count})
        return folder

    def _on_clock(self, rank, us):
        return EPOCH_US + self.clocks_us.get(rank, 0) + round(us)

    def _metadata(self, rank):
        groups = {role: self.group(role, rank) for role in ("default_group", "tp", "dp", "pp")}
        infos = {f"{role}{ranks[0]}": {"group_name": role, "global_ranks": ranks} for role, ranks in groups.items()}
        return {"distributed_args": {"rank": rank, "world_size": self.count}, "parallel_group_info": infos}

    def _write_table(self, path, rank):
        rows = sorted(self.kernels[rank] + self.collectives[rank], key=lambda row: row[1])
        write_kernels(path, *((name, self._on_clock(rank, start), us, step) for name, start, us, step, *_ in rows))
        lines = path.read_text().splitlines()
        write(path, *(line.replace("AI_CORE", "COMMUNICATION") if "hcom_" in line else line for line in lines))

    def _write_summaries(self, folder, rank):
        times, matrix, lines = defaultdict(dict), defaultdict(dict), []
        moved = {"Transit Size(MB)": MEGABYTES, "Transit Time(ms)": TRANSFER_US * self._link.get(rank, 1) / 1000}
        for name, start, us, step, group in self.collectives[rank]:
            info = {"Start Timestamp(us)": self._on_clock(rank, start), "Elapse Time(ms)": us / 1000}
            described = {
                "Communication Time Info": info,
                "Communication Bandwidth Info": {"HCCS": moved, "SDMA": moved},
            }
            times[f"step{step}"].setdefault("collective", {})[f"{name}@{group}"] = described
        for role in ("tp", "dp"):
            members = self.group(role, rank)
            place = members.index(rank)
            pair = {f"{place}-{(place + 1) % len(members)}": {"Transport Type": "HCCS", **moved}}
            matrix["collective"][f"allreduce-total@{group_id(f'{role}{members[0]}')}"] = pair
        for step in sorted({row[3] for row in self.kernels[rank]}):
            computing, exposed = (
                sum(row[2] for row in by_rank[rank] if row[3] == step) for by_rank in (self.kernels, self.collectives)
            )
            lines.append(f"{step},{computing},{exposed},{4 * GAP_US * self._host.get(rank, 1)}")
        write(folder / "step_trace_time.csv", "Step,Computing,Communication(Not Overlapped),Free", *lines)
        write_json(folder / "communication.json", times)
        write_json(folder / "communication_matrix.json", {"step1": matrix})
