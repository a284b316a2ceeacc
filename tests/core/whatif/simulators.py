"""Simulated runs on one device. They share no code with the replay, and a seed gives the same delays each time."""

import random
from collections import defaultdict

from tests.builders import TOPOLOGY_HEADER, task_id, write, write_json
from tests.simulated.files import RankClock, write_kineto, write_trace_view
from tests.simulated.machine import AUTOGRAD, COMPUTE, MAIN, AscendRank, CommGroup, CudaRank, Meeting, simulate

TRANSFER = 4


class OneRankJob:
    """Training steps: forward on the main thread, backward on autograd's, and collectives on a second stream.

    No other member is ever late, so all of a collective's time is transfer.
    """

    def __init__(self, kernel_us, *, seed=0, host=1, communication=1, scale=None):
        self.rank, self._kernel_us = self.RANK(seed=seed, host=host), kernel_us
        self._scale = {"allReduce": communication, **(scale or {})}
        simulate({self.rank: self._train()})
        self.span_ns = self.rank.span_ns

    def _train(self):
        rank = self.rank
        for _ in range(3):
            self._layers(30)
            rank.hand_over(AUTOGRAD)
            for _ in range(4):
                self._layers(10)
                meeting = Meeting(self.GROUP, (0,), self._us("allReduce", 8), 1 << 20)
                reduced = rank.collective("allReduce", TRANSFER, meeting)
            rank.hand_over(MAIN)
            rank.wait(COMPUTE, reduced)
            self._layers(3)
            yield from rank.synchronise()

    def _layers(self, count):
        for name, units in [("MatMul", 1.6), ("Add", 0.4)] * count:
            self.rank.operator(name, self._us(name, units))

    def _us(self, name, units):
        return self.rank.about(units * self._kernel_us) * self._scale.get(name, 1)


class CudaJob(OneRankJob):
    RANK, GROUP = CudaRank, CommGroup("dp", (0,))

    def write(self, folder):
        return write_kineto(folder / "kineto.json", self.rank, RankClock(), 1)


class AscendJob(OneRankJob):
    RANK, GROUP = AscendRank, CommGroup("dp", (0, 1))

    def write(self, folder):
        return write_trace_view(folder / "trace_view.json", self.rank, RankClock())


class GraphRun:
    """Layers of tasks of one type each. A scheduler gives each task, in turn, the core that is free first."""

    def __init__(self, *, seed=0, cores=6, dispatch=1, scale=None, placed_as=None):
        """With `placed_as`, each task stays on the core that it had in that run."""
        draw, free = random.Random(seed), [0] * cores
        self.leaves, self.edges, self.runs, before = [], [], [], []
        for layer in range(12):
            tasks = range(len(self.leaves), len(self.leaves) + draw.choice([4, 8, 14]))
            for task in tasks:
                producers = draw.sample(before, min(3, len(before)))
                ready = max((self.runs[producer][2] for producer in producers), default=0)
                core = placed_as.runs[task][0] if placed_as else free.index(min(free))
                start = max(ready, free[core]) + round(draw.uniform(400, 600) * dispatch)
                end = start + round(
                    draw.uniform(9000, 11000) * (1 + layer % 3) * (scale or {}).get(f"root 0 leaf{layer % 3}", 1)
                )
                free[core] = end
                self.leaves.append(layer % 3)
                self.runs.append((core, start, end))
                self.edges += [(producer, task) for producer in producers]
            before = list(tasks)
        self.span_ns = max(end for _, _, end in self.runs) - min(start for _, start, _ in self.runs)

    def write(self, folder):
        rows, by_core = [], defaultdict(list)
        for task, (leaf, (core, start, end)) in enumerate(zip(self.leaves, self.runs, strict=True)):
            successors = [task_id(other) for one, other in self.edges if one == task]
            rows.append(",".join(map(str, [0, task_id(task), 0, 7, 1, leaf, 9 + leaf, 0, leaf, -1, 0, *successors])))
            by_core[core].append({"taskId": task_id(task), "execStart": start, "execEnd": end})
        cores = [{"blockIdx": core, "coreType": "AIV", "tasks": runs} for core, runs in by_core.items()]
        write_json(folder / "tilefwk_L1_prof_data.json", cores)
        return write(folder / "dyn_topo.txt", TOPOLOGY_HEADER, *rows).parent
