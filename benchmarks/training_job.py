"""Generates a data- and tensor-parallel job's tables, with every field that the PyTorch Profiler writes."""

import json
import random
from pathlib import Path
from typing import Any

from benchmarks.inputs import kernel_header, rank_folder
from viewer.core.readers.msprof.groups import group_id

SLOW_RANK, TENSOR_RANKS, STEPS, LAYERS = 37, 8, 2, 100
_EPOCH_US, _LAYER_US, _TRANSFER_US, _MEGABYTES = 1_790_000_000_000_000, 5000, 1000, 20.0
_LAYER = ("RmsNorm", "MatMulV3", "FlashAttentionScore", "MatMulV3")
_STEP_HEADER = (
    "Device_id,Step,Computing,Communication(Not Overlapped),Overlapped,Communication,Free,Stage,Bubble,"
    "Communication(Not Overlapped and Exclude Receive),Preparing"
)


def span_ns(layer_factor: float = 1, transfer_factor: float = 1) -> float:
    """The job's, to within its noise, if computing and transfers were scaled on every rank."""
    return 1000 * STEPS * (LAYERS * 1.2 * _LAYER_US * layer_factor + (LAYERS + 1) * _TRANSFER_US * transfer_factor)


def training_job(folder: Path, ranks: int, *, with_kernels: bool = False) -> Path:
    """Each layer ends in an all-reduce over 8 ranks, and each step in one over the rest. One rank's device is slow."""
    root = folder / f"training-{ranks}{'-kernels' * with_kernels}"
    for rank in range(ranks):
        if not (last_file := rank_folder(root, rank) / f"profiler_info_{rank}.json").exists():
            _write_rank(last_file.parent, rank, ranks, with_kernels)
            config = {"experimental_config": {"_profiler_level": "Level1", "_export_type": ["text"]}}
            last_file.write_text(json.dumps({"config": config, "rank_id": rank}))
    return root


def _write_rank(folder: Path, rank: int, ranks: int, with_kernels: bool) -> None:
    first = rank - rank % TENSOR_RANKS
    members = {"tp": range(first, first + TENSOR_RANKS), "dp": range(rank - first, ranks, TENSOR_RANKS)}
    names = {role: f"{role}{group[0]}" for role, group in members.items()}
    slowest_us = round(1.2 * _LAYER_US)
    layer_us = (slowest_us if SLOW_RANK in members["tp"] else _LAYER_US) + _TRANSFER_US
    step_us = LAYERS * (slowest_us + _TRANSFER_US) + _TRANSFER_US
    noise, lines, times, matrix = random.Random(rank), [_STEP_HEADER], {}, {}
    kernels = [kernel_header()]
    for step in range(STEPS):
        begin_us, computing_us, operations = _EPOCH_US + step * step_us, 0, {}
        for layer in range(LAYERS):
            computing_us += (own_us := (slowest_us if rank == SLOW_RANK else _LAYER_US) - noise.randrange(50))
            start_us = begin_us + layer * layer_us + own_us
            kernels += [
                _kernel(step, name, "AI_CORE", start_us - own_us + own_us * place / len(_LAYER), own_us / len(_LAYER))
                for place, name in enumerate(_LAYER)
            ]
            operations[_key(names["tp"], step * LAYERS + layer)] = _operation(start_us, layer_us - own_us)
        operations[_key(names["dp"], step)] = _operation(begin_us + LAYERS * layer_us, step_us - LAYERS * layer_us)
        for key, operation in operations.items():
            info = operation["Communication Time Info"]
            start_us, duration_us = info["Start Timestamp(us)"], 1000 * info["Elapse Time(ms)"]
            kernels.append(_kernel(step, key.partition("@")[0], "COMMUNICATION", start_us, duration_us))
        times[f"step{step}"] = {"p2p": {}, "collective": operations}
        rings = {f"allreduce-total@{group_id(names[role])}": _ring(group, rank) for role, group in members.items()}
        matrix[f"step{step}"] = {"p2p": {}, "collective": rings}
        exposed_us = step_us - computing_us
        lines.append(f"{rank % 8},{step},{computing_us},{exposed_us},0,{exposed_us},0,{step_us},0,{exposed_us},0")

    (output := folder / "ASCEND_PROFILER_OUTPUT").mkdir(parents=True, exist_ok=True)
    (output / "step_trace_time.csv").write_text("\n".join([*lines, ""]))
    if with_kernels:
        (output / "kernel_details.csv").write_text("".join(kernels))
    (output / "communication.json").write_text(json.dumps(times))
    (output / "communication_matrix.json").write_text(json.dumps(matrix))
    groups = {names[role]: {"group_name": role, "global_ranks": list(group)} for role, group in members.items()}
    (folder / "profiler_metadata.json").write_text(json.dumps({"parallel_group_info": groups}))


def _kernel(step: int, name: str, engine: str, start_us: float, duration_us: float) -> str:
    op_type, stream, measured = (name, 2, "0.5") if engine == "AI_CORE" else ("hcom_allReduce_", "N/A", "N/A")
    tensors = '"""4096,1024""",DT_BF16,ND,' * 2
    return (
        f"{step},4294967295,0,{stream},{name},{op_type},dynamic,{engine},{start_us:.3f}\t,{duration_us:.3f},0,24,0,NO,"
        f"{tensors}N/A,{','.join([measured] * 25)}\n"
    )


def _key(group: str, turn: int) -> str:
    return f"hcom_allReduce__{group_id(group)[-3:]}_{turn}_1@{group_id(group)}"


def _moved(megabytes: float) -> dict[str, Any]:
    time_ms = _TRANSFER_US / 1000 if megabytes else 0
    return {"Transit Size(MB)": megabytes, "Transit Time(ms)": time_ms, "Bandwidth(GB/s)": megabytes / (time_ms or 1)}


def _operation(start_us: int, duration_us: int) -> dict[str, Any]:
    wait_ms = (duration_us - _TRANSFER_US) / 1000
    times = {
        "Start Timestamp(us)": start_us,
        "Elapse Time(ms)": duration_us / 1000,
        "Transit Time(ms)": _TRANSFER_US / 1000,
        "Idle Time(ms)": 0,
        **dict.fromkeys(("Wait Time(ms)", "Synchronization Time(ms)"), wait_ms),
        **dict.fromkeys(("Wait Time Ratio", "Synchronization Time Ratio"), round(1000 * wait_ms / duration_us, 4)),
    }
    unused = _moved(0) | {"Large Packet Ratio": 0, "Size Distribution": {}}
    used = _moved(_MEGABYTES) | {"Large Packet Ratio": 1.0, "Size Distribution": {_MEGABYTES: [1, _TRANSFER_US / 1000]}}
    by_link = {"RDMA": unused, "HCCS": used, "PCIE": unused, "SDMA": used, "SIO": unused}
    return {"Communication Time Info": times, "Communication Bandwidth Info": by_link}


def _ring(members: range, rank: int) -> dict[str, Any]:
    place = members.index(rank)
    return {f"{place}-{(place + 1) % len(members)}": {"Transport Type": "HCCS", **_moved(_MEGABYTES), "Op Name": ""}}
