"""Generates the input files. Each is written once and kept in the work folder."""

import random
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from itertools import product
from pathlib import Path

RANKS, KERNELS_PER_RANK = 512, 2000
_SUMMARIES = (
    "step_trace_time.csv", "op_statistic.csv", "api_statistic.csv", "communication.json", "communication_matrix.json",
    "analysis.db", "memory_record.csv", "operator_memory.csv",
)  # fmt: skip
_BY_PRODUCTS = (
    "profiler_metadata.json",
    "FRAMEWORK/torch.op_range",
    "PROF_000001_20260101120000000_X/device_0/data/stars_soc.data.0.slice_0",
    "PROF_000001_20260101120000000_X/host/data/aging.api_event.data.slice_0",
    *(f"ASCEND_PROFILER_OUTPUT/{name}" for name in _SUMMARIES),
)
_EPOCH_NS = 1_790_000_000_000_000_000
_EVENTS_PER_OPERATOR = 10
_OPERATORS = [f"{stem}{variant}" for stem in ("MatMul", "Add", "Cast", "Softmax", "Norm") for variant in range(40)]


def generated(path: Path, pieces: Callable[[], Iterable[str]]) -> Path:
    if not path.exists():
        path.parent.mkdir(parents=True, exist_ok=True)
        unfinished = path.with_name(f".{path.name}")
        with unfinished.open("w") as file:
            file.writelines(pieces())
        unfinished.rename(path)
    return path


def _us(ns: int) -> str:
    return f"{ns // 1000}.{ns % 1000:03d}"


def trace_view(folder: Path, events: int) -> Path:
    """Like a real one: epoch times as strings, nested host slices with long args, kernels, flows, counters."""
    return generated(folder / f"trace-{events}" / "trace_view.json", lambda: _trace_pieces(events))


def _trace_pieces(events: int) -> Iterator[str]:
    noise = random.Random(1)
    stack = ";\\r\\n".join(f"/opt/model/layers/block_{n}.py({17 * n}): forward" for n in range(14))
    yield "["
    for number in range(events // _EVENTS_PER_OPERATOR):
        name, thread, stream = noise.choice(_OPERATORS), 100 + number % 4, 2 + number % 6
        host_ns = _EPOCH_NS + 60_000 * number + noise.randrange(1000)
        host, operator, call, device = (
            _us(host_ns + delay) for delay in (0, 2000, 9000, 70_000 + noise.randrange(9000))
        )
        python, cann, npu = f'"pid": 1, "tid": {thread}', f'"pid": 2, "tid": {thread}', f'"pid": 3, "tid": {stream}'
        launch = f'"name": "torch_to_npu", "id": {host_ns}, "cat": "async_npu", "bp": "e"'
        enqueue = f'"name": "HostToDevice{number}", "id": "{number}", "cat": "HostToDevice"'
        yield (
            f'{{"ph": "X", "name": "model/layers.py({number % 90}): forward", {python}, "ts": "{host}", "dur": 50.25, '
            f'"cat": "python_function", "args": {{"Python id": {number}, "Python parent id": {number // 7}}}}}, '
            f'{{"ph": "X", "name": "aten::{name}", {python}, "ts": "{operator}", "dur": {noise.uniform(20, 40):.2f}, '
            f'"cat": "cpu_op", "args": {{"Sequence number": {number}, "Call stack": "{stack}"}}}}, '
            f'{{"ph": "X", "name": "aclnn{name}", {python}, "ts": "{call}", "dur": 8.5, "cat": "cpu_op", '
            f'"args": {{"Input Dims": "32,{number % 512};32", "Input type": "float;float"}}}}, '
            f'{{"name": "AscendCL@aclnn{name}", {cann}, "ts": "{call}", "dur": 6.125, "ph": "X", '
            f'"args": {{"Thread Id": {thread}, "level": "acl", "connection_id": {number}}}}}, '
            f'{{"name": "{name}", {npu}, "ts": "{device}", "dur": {noise.uniform(2, 45):.3f}, "ph": "X", '
            f'"args": {{"Model Id": 4294967295, "Task Type": "AI_CORE", "Physic Stream Id": {stream}, '
            f'"Task Id": {number // 6 % 65536}, "Batch Id": {number // 6 // 65536}, "Subtask Id": 4294967295}}}}, '
            f'{{"ph": "s", {launch}, {python}, "ts": "{call}"}}, {{"ph": "f", {launch}, {npu}, "ts": "{device}"}}, '
            f'{{"ph": "s", {enqueue}, {cann}, "ts": "{call}"}}, '
            f'{{"ph": "f", {enqueue}, {npu}, "ts": "{device}", "bp": "e"}}, '
            f'{{"name": "HBM {number % 4}/Read", "ts": "{host}", "pid": 4, "tid": 0, "ph": "C", '
            f'"args": {{"Read(MB/s)": {noise.uniform(0, 9000):.1f}}}}}, '
        )
    processes = enumerate(("Python", "CANN", "Ascend Hardware", "HBM"), 1)
    yield ", ".join(
        f'{{"ph": "M", "name": "process_name", "pid": {pid}, "args": {{"name": "{n}"}}}}' for pid, n in processes
    )
    yield "]"


def kernel_table(folder: Path, rows: int) -> Path:
    """The 46 columns of a Level2 `kernel_details.csv`."""
    return generated(folder / f"table-{rows}" / "kernel_details.csv", lambda: _kernel_lines(rows))


def job(folder: Path, ranks: int) -> Path:
    """Ranks as the PyTorch Profiler leaves them, with the summaries and raw folders that a scan must get past."""
    root, table = folder / f"job-{ranks}", "".join(_kernel_lines(KERNELS_PER_RANK))
    for rank in range(ranks):
        files = {
            f"profiler_info_{rank}.json": f'{{"rank_id": {rank}}}',
            "ASCEND_PROFILER_OUTPUT/kernel_details.csv": table,
            **dict.fromkeys(_BY_PRODUCTS, "{}"),
        }
        for name, text in files.items():
            generated(rank_folder(root, rank) / name, partial(text.splitlines, keepends=True))
    return root


def rank_folder(job_folder: Path, rank: int) -> Path:
    return job_folder / f"node{rank // 8}_{4000 + rank}_20260101120000000_ascend_pt"


def kernel_header() -> str:
    def counters(side: str, *pipes: str) -> str:
        columns = (f"{side}_{pipe}_{what}" for pipe in pipes for what in ("time(us)", "ratio"))
        return f"{side}_total_cycles,{','.join(columns)},{side}_icache_miss_rate"

    return (
        "Step Id,Model ID,Task ID,Stream ID,Name,Type,OP State,Accelerator Core,Start Time(us),Duration(us),"
        "Wait Time(us),Block Dim,Mix Block Dim,HF32 Eligible,Input Shapes,Input Data Types,Input Formats,"
        "Output Shapes,Output Data Types,Output Formats,Context ID,"
        f"aicore_time(us),{counters('aic', 'mac', 'scalar', 'mte1', 'mte2', 'fixpipe')},"
        f"aiv_time(us),{counters('aiv', 'vec', 'scalar', 'mte2', 'mte3')},cube_utilization(%)\n"
    )


def _kernel_lines(rows: int) -> Iterator[str]:
    yield kernel_header()
    noise = random.Random(2)
    measured = [
        ",".join(str(noise.randrange(10**6)) if n in (1, 14) else f"{noise.random():.3f}" for n in range(25))
        for _ in range(5000)
    ]
    for row in range(rows):
        name, side = noise.choice(_OPERATORS), 64 << noise.randrange(6)
        yield (
            f"{row // 50_000},4294967295,{row // 4 % 65536},{2 + row % 4},"
            f"aclnn{name}_{name}AiCore_{name},{name},dynamic,"
            f"AI_CORE,{_us(_EPOCH_NS + 60_000 * row)}\t,{noise.uniform(2, 55):.3f},{noise.uniform(0, 50):.3f},24,0,NO,"
            f'"""4096,{side};{side},1024""",DT_BF16;DT_BF16,ND;ND,"""4096,1024""",DT_BF16,ND,N/A,{noise.choice(measured)}\n'
        )


def launches(folder: Path, kernels: int) -> Path:
    """A Kineto trace of a host that launches a kernel of 8 µs every 20 µs."""

    def pieces() -> Iterator[str]:
        yield '{"schemaVersion": 1, "traceEvents": ['
        for number in range(kernels):
            shared = f'"ph": "X", "args": {{"correlation": {number}}}'
            yield (
                f'{", " if number else ""}{{{shared}, "cat": "cuda_runtime", "name": "cudaLaunchKernel", "pid": 9, '
                f'"tid": 9, "ts": {20 * number}, "dur": 4}}, {{{shared}, "cat": "kernel", "name": "k{number % 50}", '
                f'"pid": 0, "tid": 7, "ts": {20 * number + 5}, "dur": 8}}'
            )
        yield "]}"

    return generated(folder / f"launches-{kernels}" / "kineto.json", pieces)


def sweep(folder: Path, problems: int) -> Path:
    """An mstuner CSV that tries 1,728 configurations on each problem."""

    def lines() -> Iterator[str]:
        noise, sides = random.Random(3), range(32, 257, 32)
        configurations = list(product(sides, sides, (128, 256, 512), (32, 48, 64), ("3x0", "3x1", "1x0")))
        yield "case_id,task_duration(us),device_id,operation,description,m,n,k,A,B,C\n"
        for problem in range(problems):
            for case, (m, n, k, l0_k, swizzle) in enumerate(configurations, 1):
                name = f"catlass_gemm_00_basic_matmul{'_fp16xRowMajor' * 3}_{m}x{n}x{k}_{m}x{n}x{l0_k}_swizzle{swizzle}"
                size = f"{256 * (1 + problem)},512,1024"
                yield f"{case},{noise.uniform(15, 60) * (1 + problem):.3f},0,Gemm,{name},{size}{',fp16:row' * 3}\n"

    return generated(folder / f"sweep-{problems}" / "results.csv", lines)
