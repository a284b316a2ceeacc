"""Simulated machines that share no code with the replay. One seed gives the same delays, whatever is changed."""

import random
from collections import defaultdict

from tests.builders import TOPOLOGY_HEADER, span, task_id, write, write_json
from tests.core.readers.profiles import process, write_trace

MAIN, AUTOGRAD, QUEUE = 11, 12, 13
COMPUTE, TRANSFER = 2, 4


class Job:
    """Training steps: forward on the main thread, backward on autograd's, and collectives on a second stream."""

    def __init__(self, kernel_us, *, seed=0, host=1, communication=1, scale=None):
        self.random, self.events = random.Random(seed), []
        self._host, self._scale = host, {"AllReduce": communication, **(scale or {})}
        self.now, self.free, self.thread, self.ran = 1000.0, defaultdict(float), MAIN, []
        for _ in range(3):
            self._layers(kernel_us, 30)
            self._hand_over(AUTOGRAD)
            for _ in range(4):
                self._layers(kernel_us, 10)
                self.order(COMPUTE, TRANSFER)
                self._operator("AllReduce", TRANSFER, 8 * kernel_us)
            self._hand_over(MAIN)
            self.order(TRANSFER, COMPUTE)
            self._layers(kernel_us, 3)
            self.synchronise()

    @property
    def span_ns(self):
        return 1000 * (max(end for _, end in self.ran) - min(start for start, _ in self.ran))

    def about(self, us):
        return us * self.random.uniform(0.8, 1.2)

    def work(self, us):
        return self.about(us) * self._host

    def record(self, name, start, end, tid, pid, **more):
        start, end = round(start, 3), round(end, 3)
        self.events.append(span(name, start, round(end - start, 3), tid, pid, **more))

    def _layers(self, kernel_us, count):
        for _ in range(count):
            self._operator("MatMul", COMPUTE, 1.6 * kernel_us)
            self._operator("Add", COMPUTE, 0.4 * kernel_us)

    def _operator(self, name, stream, us):
        start = self.now = self.now + self.work(5)
        self.now += self.work(10)
        self.launch(name, stream, self.about(us) * self._scale.get(name, 1))
        self.now += self.work(1)
        self.record(f"aten::{name.lower()}", start, self.now, self.thread, 100, cat="cpu_op")

    def _hand_over(self, thread):
        self.now, self.thread = self.now + self.about(20), thread

    def occupy(self, stream, launched, us):
        start = max(launched + self.about(6), self.free[stream] + self.about(1))
        self.free[stream] = start + us
        return start, start + us


class CudaJob(Job):
    """Each launch is a call of the thread itself, and the profile states each event wait."""

    NAMES = {"AllReduce": "ncclKernel_AllReduce"}  # noqa: RUF012

    def write(self, folder):
        return write_trace(folder / "kineto.json", self.events)

    def _call(self, name, end):
        correlation, start, self.now = len(self.events), self.now, end
        self.record(name, start, end, self.thread, 100, cat="cuda_runtime", args={"correlation": correlation})
        return correlation

    def launch(self, name, stream, us):
        args = {"correlation": self._call("cudaLaunchKernel", self.now + self.work(4)), "stream": stream, "device": 0}
        if stream == TRANSFER:  # a group of one, so that all of its time is transfer
            args |= {"Collective name": "allreduce", "Process Group Ranks": "[0]"}
        self.ran.append(self.occupy(stream, self.now, us))
        self.record(self.NAMES.get(name, name), *self.ran[-1], stream, 0, cat="kernel", args=args)

    def order(self, first, then):
        recorded, waiting = (
            self._call(f"cuda{n}", self.now + self.work(2)) for n in ("EventRecord", "StreamWaitEvent")
        )
        self.free[then] = max(self.free[then], self.free[first] + self.about(2))
        args = {"wait_on_stream": first, "wait_on_cuda_event_record_corr_id": recorded, "stream": then}
        self.record(
            "Stream Wait Event", self.now, self.now, then, 0, cat="cuda_sync", args=args | {"correlation": waiting}
        )

    def synchronise(self):
        self._call("cudaDeviceSynchronize", max(self.now + self.work(3), max(self.free.values()) + self.about(4)))


class AscendJob(Job):
    """Launches go through the task queue, and events are tasks on the streams."""

    queue_free = 0

    def write(self, folder):
        names = {100: "Python", 200: "CANN", 300: "Ascend Hardware", 400: "Communication"}
        plane = {"ph": "M", "name": "thread_name", "pid": 400, "tid": 1, "args": {"name": "Plane 0"}}
        return write_json(folder / "trace_view.json", [*map(process, names, names.values()), plane, *self.events])

    def _flow(self, category, tail, head):
        number = len(self.events)
        for phase, (ts, tid, pid) in (("s", tail), ("f", head)):
            ends = {"ts": round(ts, 3), "tid": tid, "pid": pid, "bp": "e"}
            self.events.append({"ph": phase, "name": category, "cat": category, "id": number, **ends})

    def _through_the_queue(self, call):
        put, self.now = self.now, self.now + self.work(2)
        taken = max(self.now + self.about(3), self.queue_free + self.work(1))
        called = taken + self.work(1)
        self.queue_free = called + self.work(6)
        self.record("Enqueue", put, self.now, self.thread, 100, cat="enqueue")
        self.record("Dequeue", taken, self.queue_free, QUEUE, 100, cat="dequeue")
        self._flow("async_task_queue", (put, self.thread, 100), (taken, QUEUE, 100))
        self.record(call, called, self.queue_free, QUEUE, 200)
        return called, QUEUE, 200

    def _task(self, name, start, end, stream, task_type):
        self.record(name, start, end, stream, 300, args={"Task Type": task_type, "Task Id": len(self.events)})

    def launch(self, name, stream, us):
        call = self._through_the_queue("Node@launch")
        start, end = self.occupy(stream, self.queue_free, us)
        self.ran.append((start, end))
        if stream == TRANSFER:
            self.record(f"hcom_allReduce__1_{len(self.ran)}_1", start, end, 0, 400)
            moved = {"src rank": 0, "dst rank": 1, "link type": "HCCS", "size(Byte)": 1 << 20}
            self.record("Memcpy", start, end, 1, 400, args=moved)
        else:
            self._task(name, start, end, stream, "AI_CORE")
        self._flow("HostToDevice", call, (start, 0, 400) if stream == TRANSFER else (start, stream, 300))
        if stream == TRANSFER:
            self._record_event(stream)

    def _record_event(self, stream):
        self._through_the_queue("AscendCL@aclrtRecordEvent")
        self._task("EVENT_RECORD", *self.occupy(stream, self.queue_free, 0.02), stream, "EVENT_RECORD")

    def order(self, first, then):
        if first != TRANSFER:  # each collective has recorded its own
            self._record_event(first)
        self._through_the_queue("AscendCL@aclrtStreamWaitEvent")
        start, end = self.occupy(then, self.queue_free, 0.02)
        self.free[then] = max(end, self.free[first] + self.about(0.5))
        self._task("EVENT_WAIT", start, self.free[then], then, "EVENT_WAIT")

    def synchronise(self):
        start = max(self.now + self.work(1), self.queue_free + self.about(2))
        self.now = max(start + self.work(3), max(self.free.values()) + self.about(4))
        self.record("AscendCL@aclrtSynchronizeDevice", start, self.now, self.thread, 200)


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
