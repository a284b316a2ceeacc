"""A discrete-event simulation of hosts, streams and collectives. It shares no code with the replay.

Times are µs on one true clock. Every delay is drawn when its task is launched, so one seed gives the same delays
whatever is changed.
"""

import random
from collections import defaultdict, deque
from dataclasses import dataclass, field

MAIN, AUTOGRAD, QUEUE = 11, 12, 13
COMPUTE = 2
KERNEL, COLLECTIVE, RECORD, WAIT = "kernel", "collective", "EVENT_RECORD", "EVENT_WAIT"


@dataclass(frozen=True)
class CommGroup:
    role: str
    ranks: tuple


@dataclass(eq=False)
class Meeting:
    """One collective. It ends one transfer after its last member arrives."""

    group: CommGroup
    members: tuple
    transfer_us: float
    size_bytes: int
    arrivals: dict = field(default_factory=dict)

    @property
    def last(self):
        return max(self.arrivals, key=self.arrivals.get)

    @property
    def ready(self):
        return self.arrivals[self.last]


@dataclass(eq=False)
class HostCall:
    name: str
    start: float
    end: float
    thread: int
    category: str
    taken_from: "HostCall | None" = None


@dataclass(eq=False)
class StreamTask:
    kind: str
    name: str
    stream: int
    step: int
    call: HostCall
    earliest: float
    gap_us: float
    us: float
    """For a wait or a collective, how long it lasts beyond what it waits for."""
    meeting: Meeting | None = None
    awaited: "StreamTask | None" = None
    start: float | None = None
    end: float | None = None


class SimulatedRank:
    """A host that launches tasks on streams. A subclass says how a launch reaches the device."""

    def __init__(self, number=0, *, seed=0, host=1, begin=1000.0):
        self.number, self.random, self._host = number, random.Random(f"{seed} {number}"), host
        self.now, self.thread, self.step = begin, MAIN, 1
        self.calls, self.tasks = [], []
        self._pending, self._free = defaultdict(deque), defaultdict(float)

    @property
    def work(self):
        return [task for task in self.tasks if task.kind in (KERNEL, COLLECTIVE)]

    @property
    def span_ns(self):
        return 1000 * (max(task.end for task in self.work) - min(task.start for task in self.work))

    def about(self, us):
        return us * self.random.uniform(0.8, 1.2)

    def host_us(self, us):
        return self.about(us) * self._host

    def operator(self, name, us, stream=COMPUTE, *, kind=KERNEL, meeting=None):
        start = self.now = self.now + self.host_us(5)
        self.now += self.host_us(10)
        self._launch(kind, name, stream, us, meeting=meeting)
        self.now += self.host_us(1)
        self.called(f"aten::{name.lower()}", start, self.now, "cpu_op")

    def record(self, stream):
        return self._launch(RECORD, RECORD, stream, 0.02)

    def wait(self, stream, record):
        self._launch(WAIT, WAIT, stream, self.about(0.5), awaited=record)

    def collective(self, name, stream, meeting):
        """As PyTorch launches one: behind the computing so far. Returns the event that marks its end."""
        self.wait(stream, self.record(COMPUTE))
        self.operator(name, self.about(0.5), stream, kind=COLLECTIVE, meeting=meeting)
        return self.record(stream)

    def hand_over(self, thread):
        self.now, self.thread = self.now + self.about(20), thread

    def synchronise(self):
        """A generator, which yields until the device is idle."""
        start = self._ready_to_synchronise()
        while any(self._pending.values()):
            yield
        self.now = max(start + self.host_us(3), max(self._free.values()) + self.about(4))
        self.called(self.SYNCHRONISE, start, self.now, "runtime")

    def called(self, name, start, end, category, thread=None, **more):
        self.calls.append(HostCall(name, start, end, thread or self.thread, category, **more))
        return self.calls[-1]

    def _launch(self, kind, name, stream, us, **more):
        call = self._call_runtime(self.CALLS[kind])
        task = StreamTask(kind, name, stream, self.step, call, call.end + self.about(6), self.about(1), us, **more)
        self.tasks.append(task)
        self._pending[stream].append(task)
        return task

    def advance_streams(self):
        """Runs each stream until it has to wait. Says whether anything happened."""
        has_moved = False
        for stream, pending in self._pending.items():
            while pending:
                task = pending[0]
                if task.start is None:
                    task.start, has_moved = max(task.earliest, self._free[stream] + task.gap_us), True
                    if task.meeting:
                        task.meeting.arrivals[self.number] = task.start
                if (released := _released(task)) is None:
                    break
                task.end = self._free[stream] = max(task.start, released) + task.us
                has_moved = bool(pending.popleft())
        return has_moved


def _released(task):
    if meeting := task.meeting:
        is_whole = len(meeting.arrivals) == len(meeting.members)
        return max(task.start, meeting.ready) + meeting.transfer_us if is_whole else None
    return task.awaited.end if task.awaited else task.start


class AscendRank(SimulatedRank):
    """Launches go through the task queue, which a thread of its own empties."""

    SYNCHRONISE = "AscendCL@aclrtSynchronizeDevice"
    CALLS = {  # noqa: RUF012
        KERNEL: "Node@launch",
        COLLECTIVE: "Node@launch",
        RECORD: "AscendCL@aclrtRecordEvent",
        WAIT: "AscendCL@aclrtStreamWaitEvent",
    }
    _queue_free = 0

    def _call_runtime(self, name):
        start, self.now = self.now, self.now + self.host_us(2)
        put = self.called("Enqueue", start, self.now, "enqueue")
        taken = max(self.now + self.about(3), self._queue_free + self.host_us(1))
        called = taken + self.host_us(1)
        self._queue_free = called + self.host_us(6)
        self.called("Dequeue", taken, self._queue_free, "dequeue", QUEUE, taken_from=put)
        return self.called(name, called, self._queue_free, "runtime", QUEUE)

    def _ready_to_synchronise(self):
        return max(self.now + self.host_us(1), self._queue_free + self.about(2))


class CudaRank(SimulatedRank):
    """Each launch is a call of the thread itself."""

    SYNCHRONISE = "cudaDeviceSynchronize"
    CALLS = {  # noqa: RUF012
        KERNEL: "cudaLaunchKernel",
        COLLECTIVE: "cudaLaunchKernel",
        RECORD: "cudaEventRecord",
        WAIT: "cudaStreamWaitEvent",
    }

    def _call_runtime(self, name):
        start, self.now = self.now, self.now + self.host_us(4 if name == self.CALLS[KERNEL] else 2)
        return self.called(name, start, self.now, "runtime")

    def _ready_to_synchronise(self):
        return self.now


def simulate(programs):
    """Each rank has a generator, which launches its work and yields while it waits for the device."""
    running = dict(programs)
    while running:
        has_moved = False
        for rank, program in list(running.items()):
            calls = len(rank.calls)
            if next(program, "ended") == "ended":
                del running[rank]
            has_moved |= len(rank.calls) > calls
            while rank.advance_streams():
                has_moved = True
        assert has_moved or not running, "the ranks wait for each other"
