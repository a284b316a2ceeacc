"""Synthetic jobs whose ranks follow one script, and wait for each other at each collective."""

from tests.builders import span, write, write_json
from tests.core.readers.profiles import kernel, launch, write_trace
from tests.simulated.files import EPOCH_US


class Lockstep:
    """Each rank's `rows` are a name, a start and a duration in µs, a step, and whether it is a collective."""

    def __init__(self, count):
        self.ranks, self.step = range(count), 1
        self.now, self.rows = [0] * count, [[] for _ in self.ranks]

    def compute(self, name, us, ranks=None):
        for rank in self.ranks if ranks is None else ranks:
            self._add(rank, name, self.now[rank] + us, is_collective=False)

    def pause(self, rank, us):
        self.now[rank] += us

    def meet(self, name, us, ranks=None, *, in_kernel=False, apart_us=0):
        """It ends `us` after the last has arrived, and `apart_us` later on each further rank."""
        ranks = self.ranks if ranks is None else ranks
        end = max(self.now[rank] for rank in ranks) + us
        for place, rank in enumerate(ranks):
            self._add(rank, name, end + place * apart_us, is_collective=not in_kernel)

    def _add(self, rank, name, end, is_collective):
        self.rows[rank].append((name, self.now[rank], end - self.now[rank], self.step, is_collective))
        self.now[rank] = end

    def write_kineto(self, folder, *, clocks_us=None, kernel_name=None, args_on_the_host=False):
        for rank, rows in enumerate(self.rows):
            events, zero = [], 10**6 + (clocks_us or {}).get(rank, 0)
            for step in sorted({row[3] for row in rows}):
                first = next(number for number, row in enumerate(rows) if row[3] == step)
                events.append(span(f"ProfilerStep#{step}", zero - 9001 + 5 * first, 1, 100, 100, cat="user_annotation"))
            for number, (name, start, us, _step, is_collective) in enumerate(rows):
                function = (kernel_name or f"ncclDevKernel_{name}") if is_collective else name
                events += [launch(number, zero - 9000 + 5 * number), kernel(number, zero + start, us, function)]
                described = {"Collective name": name.lower(), "Process Group Ranks": str(list(self.ranks))}
                if is_collective and args_on_the_host:
                    called = events[-2]["ts"] - 0.5
                    events.append(span("record_param_comms", called, 2, 100, 100, cat="cpu_op", args=described))
                elif is_collective:
                    events[-1]["args"] |= described
            write_trace(folder / f"{rank}.json", events, distributedInfo={"rank": rank, "world_size": len(self.rows)})
        return folder

    def write_ascend(self, folder, *, clocks_us=None, suffix="pt", summaries=False, world_size=None):
        """Each rank numbers its collectives from its own first one, as msprof does."""
        for rank, rows in enumerate(self.rows):
            home, zero = folder / f"rank{rank}_ascend_{suffix}", EPOCH_US + (clocks_us or {}).get(rank, 0)
            write_json(home / f"profiler_info_{rank}.json", {"rank_id": rank})
            if world_size:
                write_json(home / "profiler_metadata.json", {"distributed_args": {"world_size": world_size}})
            lines, times, totals, calls = [], {}, {}, 0
            for name, start, us, step, is_collective in rows:
                call, op_type, engine = name, name, "AI_CORE"
                if is_collective:
                    call, op_type, engine, calls = f"hcom_{name}__100_{calls}_1", f"hcom_{name}_", "HCCL", calls + 1
                    info = {
                        "Communication Time Info": {"Start Timestamp(us)": zero + start, "Elapse Time(ms)": us / 1000}
                    }
                    times.setdefault(f"step{step}", {"collective": {}})["collective"][f"{call}@9100"] = info
                lines.append(f"{step},{call},{op_type},{engine},{zero + start},{us}")
                begin, computing, exposed, _end = totals.get(step, (start, 0, 0, 0))
                totals[step] = begin, computing + us * (not is_collective), exposed + us * is_collective, start + us
            output = home / "ASCEND_PROFILER_OUTPUT"
            write(
                output / "kernel_details.csv", "Step Id,Name,Type,Accelerator Core,Start Time(us),Duration(us)", *lines
            )
            if summaries:
                steps = (
                    f"{n},{busy},{exposed},{end - begin - busy - exposed}"
                    for n, (begin, busy, exposed, end) in totals.items()
                )
                write(output / "step_trace_time.csv", "Step,Computing,Communication(Not Overlapped),Free", *steps)
                write_json(output / "communication.json", times)
        return folder


def column_us(answer, key):
    return [None if rank[key] is None else rank[key] / 1000 for rank in answer["ranks"]]
