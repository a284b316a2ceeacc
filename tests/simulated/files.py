"""Writes a simulated rank as the Ascend PyTorch Profiler or Kineto would."""

from collections import Counter, defaultdict
from dataclasses import dataclass
from itertools import pairwise

from tests.builders import span, write, write_json
from tests.core.readers.profiles import process, write_trace
from tests.simulated.machine import COLLECTIVE, KERNEL, WAIT
from viewer.core.readers.msprof.groups import group_id

EPOCH_US = 1_760_000_000_000_000
PYTHON, CANN, HARDWARE, COMMUNICATION = 100, 200, 300, 400
_KERNEL_COLUMNS = "Step Id,Task ID,Stream ID,Name,Type,Accelerator Core,Start Time(us),Duration(us)"
_NCCL_KINDS = {"allReduce": "allreduce", "alltoallv": "all_to_allv", "receive": "recv", "batchSendRecv": "send"}


@dataclass(frozen=True)
class RankClock:
    offset_us: float = 0
    drift_ppm: float = 0

    def ns(self, us):
        return round(1000 * (us * (1 + self.drift_ppm / 1e6) + self.offset_us))

    def text(self, us):
        """Since the epoch, which a float could not hold to the nanosecond."""
        return "{}.{:03}".format(*divmod(EPOCH_US * 1000 + self.ns(us), 1000))

    def length_us(self, start, end):
        return (self.ns(end) - self.ns(start)) / 1000


def write_ascend(home, rank, clock, groups, *, timeline=True, table=True, summaries=True, metadata=True, level=1):
    """At level 0, nothing says what a collective moved, or whom it waited for."""
    output, names = home / "ASCEND_PROFILER_OUTPUT", _task_names(rank)
    write_json(home / f"profiler_info_{rank.number}.json", {"rank_id": rank.number})
    if metadata:
        infos = {_group_name(group): {"group_name": group.role, "global_ranks": group.ranks} for group in groups}
        arguments = {"rank": rank.number, "world_size": max(len(group.ranks) for group in groups)}
        write_json(home / "profiler_metadata.json", {"distributed_args": arguments, "parallel_group_info": infos})
    if timeline:
        write_trace_view(output / "trace_view.json", rank, clock, level)
    if table:
        write(output / "kernel_details.csv", _KERNEL_COLUMNS, *_kernel_rows(rank, clock, names))
    if summaries:
        write(output / "step_trace_time.csv", "Step,Computing,Communication(Not Overlapped),Free", *_step_rows(rank))
        _write_communication(output, rank, clock, names, level)


def _group_name(group):
    return f"group_name_{group.role}{group.ranks[0]}"


def _task_names(rank):
    """Each rank counts its own calls in each group."""
    names, turns = {}, Counter()
    for task in rank.tasks:
        names[task] = task.name
        if task.kind == COLLECTIVE:
            group = group_id(_group_name(task.meeting.group))
            names[task] = f"hcom_{task.name}__{group[-3:]}_{turns[group]}_1"
            turns[group] += 1
    return names


def _neighbour(rank, meeting):
    ring = meeting.members if len(meeting.members) > 1 else meeting.group.ranks
    return ring[(ring.index(rank.number) + 1) % len(ring)]


def write_trace_view(path, rank, clock, level=1):
    processes = {PYTHON: "Python", CANN: "CANN", HARDWARE: "Ascend Hardware", COMMUNICATION: "Communication"}
    events, names, lanes = list(map(process, processes, processes.values())), _task_names(rank), {}

    def add(name, start, end, tid, pid, **more):
        events.append(span(name, clock.text(start), clock.length_us(start, end), tid, pid, **more))

    def flow(category, tail, head):
        number = len(events)
        for phase, (us, tid, pid) in (("s", tail), ("f", head)):
            place = {"ts": clock.text(us), "tid": tid, "pid": pid, "bp": "e"}
            events.append({"ph": phase, "name": category, "cat": category, "id": number, **place})

    for call in rank.calls:
        if call.category == "runtime":
            add(call.name, call.start, call.end, call.thread, CANN)
        else:
            add(call.name, call.start, call.end, call.thread, PYTHON, cat=call.category.replace("step", "cpu_op"))
        if put := call.taken_from:
            flow("async_task_queue", (put.start, put.thread, PYTHON), (call.start, call.thread, PYTHON))
    for number, task in enumerate(rank.tasks):
        if task.kind == COLLECTIVE:
            lane = lanes.setdefault(task.meeting.group, 2 * len(lanes)), COMMUNICATION
            add(names[task], task.start, task.end, *lane)
            for name, start, end, args in _plane_steps(rank, task) if level else ():
                add(name, start, end, lane[0] + 1, COMMUNICATION, args=args)
        else:
            lane, task_type = (task.stream, HARDWARE), "AI_CORE" if task.kind == KERNEL else task.kind
            add(task.name, task.start, task.end, *lane, args={"Task Type": task_type, "Task Id": number})
        if task.kind in (KERNEL, COLLECTIVE):
            flow("HostToDevice", (task.call.start, task.call.thread, CANN), (task.start, *lane))
    for group, first in lanes.items():
        for tid, name in enumerate((f"Group {_group_name(group)} Communication", "Plane 0"), first):
            events.append({"ph": "M", "name": "thread_name", "pid": COMMUNICATION, "tid": tid, "args": {"name": name}})
    return write_json(path, events)


def _plane_steps(rank, task):
    meeting = task.meeting
    place, ready = meeting.group.ranks.index, max(task.start, meeting.ready)
    if ready > task.start:
        yield "Notify_Wait", task.start, ready, {"src rank": place(rank.number), "dst rank": place(meeting.last)}
    ends = {"src rank": place(rank.number), "dst rank": place(_neighbour(rank, meeting))}
    yield "Memcpy", ready, task.end, ends | {"link type": "HCCS", "size(Byte)": meeting.size_bytes}


def _kernel_rows(rank, clock, names):
    for number, task in sorted(enumerate(rank.tasks), key=lambda entry: entry[1].start):
        times = f"{clock.text(task.start)},{clock.length_us(task.start, task.end)}"
        if task.kind == KERNEL:
            yield f"{task.step},{number},{task.stream},{task.name},{task.name},AI_CORE,{times}"
        elif task.kind == COLLECTIVE:
            yield f"{task.step},N/A,N/A,{names[task]},hcom_{task.name}_,COMMUNICATION,{times}"


def step_times_us(rank):
    """For each step, its computing, its exposed communication and its free time, up to the next step's first task."""
    changes, running, times = [], Counter(), defaultdict(lambda: [0, 0, 0])
    for task in rank.work:
        changes += [(task.start, 1, task.kind, task.step), (task.end, -1, task.kind, task.step)]
    for (now, change, kind, step), (then, *_) in pairwise(sorted(changes)):
        running[kind] += change
        times[step][0 if running[KERNEL] else 1 if running[COLLECTIVE] else 2] += then - now
    return times


def _step_rows(rank):
    return [f"{step},{','.join(f'{us:.3f}' for us in times)}" for step, times in step_times_us(rank).items()]


def _write_communication(output, rank, clock, names, level):
    times, totals = defaultdict(lambda: {"p2p": {}, "collective": {}}), defaultdict(Counter)
    for task in rank.work:
        if task.kind != COLLECTIVE:
            continue
        meeting, group = task.meeting, group_id(_group_name(task.meeting.group))
        elapsed_ms = clock.length_us(task.start, task.end) / 1000
        moved = {"Transit Size(MB)": meeting.size_bytes / 1e6, "Transit Time(ms)": meeting.transfer_us / 1000}
        moved = moved if level else dict.fromkeys(moved, 0)
        info = {"Start Timestamp(us)": float(clock.text(task.start)), "Elapse Time(ms)": elapsed_ms}
        times[f"step{task.step}"]["p2p" if meeting.group.role == "pp" else "collective"][f"{names[task]}@{group}"] = {
            "Communication Time Info": info | {"Transit Time(ms)": moved["Transit Time(ms)"]},
            "Communication Bandwidth Info": {"HCCS": moved, "SDMA": moved},
        }
        pair = "-".join(str(meeting.group.ranks.index(end)) for end in (rank.number, _neighbour(rank, meeting)))
        totals[f"{task.name.lower()}-total@{group}", pair].update(moved)
    matrix = defaultdict(dict)
    for (operation, pair), moved in totals.items() if level else ():
        matrix[operation][pair] = {"Transport Type": "HCCS", **moved}
    write_json(output / "communication.json", times)
    write_json(output / "communication_matrix.json", {"step1": {"collective": matrix}})


def write_kineto(path, rank, clock, world_size):
    events, correlation = [], {call: number for number, call in enumerate(rank.calls)}

    def add(name, start, end, tid, pid, category, **args):
        start_us = EPOCH_US // 10**6 + clock.ns(start) / 1000
        events.append(span(name, start_us, clock.length_us(start, end), tid, pid, cat=category, args=args))

    for call, number in correlation.items():
        if call.category == "runtime":
            add(call.name, call.start, call.end, call.thread, PYTHON, "cuda_runtime", correlation=number)
        else:
            add(call.name, call.start, call.end, call.thread, PYTHON, call.category.replace("step", "user_annotation"))
    for task in rank.tasks:
        name, args = task.name, {"correlation": correlation[task.call], "stream": task.stream, "device": 0}
        if task.kind == COLLECTIVE:
            group, count = task.meeting.group, task.meeting.size_bytes // 2
            name = "ncclDevKernel_AllReduce" if task.name == "allReduce" else "ncclDevKernel_SendRecv"
            args |= {"Collective name": _NCCL_KINDS.get(task.name, task.name), "dtype": "Half"}
            args |= {"Process Group Name": _group_name(group), "Process Group Ranks": str(list(group.ranks))}
            args |= {"In msg nelems": count, "Out msg nelems": count}
        if task.kind in (KERNEL, COLLECTIVE):
            add(name, task.start, task.end, task.stream, 0, "kernel", **args)
        elif task.kind == WAIT:
            args["wait_on_stream"] = task.awaited.stream
            args["wait_on_cuda_event_record_corr_id"] = correlation[task.awaited.call]
            add("Stream Wait Event", task.call.end, task.call.end, task.stream, 0, "cuda_sync", **args)
    return write_trace(path, events, distributedInfo={"rank": rank.number, "world_size": world_size})
