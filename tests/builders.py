"""Writes small synthetic inputs in the real file formats."""

import json
import shutil
from pathlib import Path

import viewer
from viewer.core.analysis.analyses import Analyses
from viewer.core.workspace.newest import scan_for_newest
from viewer.core.workspace.opening import open_sources
from viewer.core.workspace.source import Source, sweep_in
from viewer.core.workspace.workspace import Workspace

TOPOLOGY_HEADER = (
    "seqNo,taskId,rootIndex,rootHash,opmagic,leafIndex,leafHash,coreType,psgId,wrapId,staticSuccCount,successors"
)
KERNEL_HEADER = "Step Id,Task ID,Stream ID,Name,Type,Accelerator Core,Start Time(us),Duration(us),Context ID"


def case(name, folder):
    """A copy of one of the small synthetic inputs in tests/cases."""
    return shutil.copytree(Path(__file__).parent / "cases" / name, folder / name)


def write(path, *lines):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text("".join(f"{line}\n" for line in lines))
    return path


def write_json(path, document):
    return write(path, json.dumps(document))


def span(name, ts, dur, tid=1, pid=1, **more):
    return {"ph": "X", "name": name, "pid": pid, "tid": tid, "ts": ts, "dur": dur, **more}


def chrome(folder, *events):
    return viewer.load(write_json(folder / "trace.json", events))


def task_id(task):
    """Task n is the only operation of root instance n."""
    return task << 16


def key(task):
    return f"0:{task_id(task)}"


def label(task):
    return f"0-{task}-0"


def write_graph(folder, count, edges, *, hubs=(), times=None):
    """`times` maps a task to its core, start and end, in ticks."""
    successors = [[] for _ in range(count)]
    for source, target in edges:
        successors[source].append(task_id(target))
    rows = ([0, task_id(t), 0, 7, 1, 0, 9, 4 * (t in hubs), 0, -1, 0, *successors[t]] for t in range(count))
    write(folder / "dyn_topo.txt", TOPOLOGY_HEADER, *(",".join(map(str, row)) for row in rows))
    if times:
        cores = {}
        for task, (core, start, end) in times.items():
            cores.setdefault(core, []).append({"taskId": task_id(task), "execStart": start, "execEnd": end})
        records = [{"blockIdx": core, "coreType": "AIV", "tasks": runs} for core, runs in cores.items()]
        write_json(folder / "tilefwk_L1_prof_data.json", records)
    return folder


def write_batches(folder, second_start):
    """Two batches of one task each, of 100 ticks."""
    write(folder / "dyn_topo.txt", TOPOLOGY_HEADER, *(f"{batch},0,0,7,1,0,9,0,0,-1,0" for batch in (0, 1)))
    starts = enumerate((0, second_start))
    cores = [
        {"blockIdx": n, "coreType": "AIV", "tasks": [{"seqNo": n, "taskId": 0, "execStart": at, "execEnd": at + 100}]}
        for n, at in starts
    ]
    write_json(folder / "tilefwk_L1_prof_data.json", cores)
    return folder


def write_cell_accesses(folder, accesses):
    """Each is a task, `R` or `W`, and a cell of slot 1, which is partial and shared."""
    dump = folder / "dep_verify_dump"
    write(dump / "slot_cell_table.csv", "slotIdx,stitchPolicy,cellShape,cellCount", "1,partial,[8;8],4")
    write(
        dump / "static_topo.csv",
        "funcKey,rootHash,rawName,opIdx,incastSlots,outcastSlots,staticSuccessors",
        '0,7,"a",0,[0],[1]',
        '1,8,"b",0,[1],[2]',
    )
    rows = (f"0,1,{task},0,{task_id(task)},{access},[{cell}],1" for task, access, cell in accesses)
    write(dump / "dyn_slot_access.csv", "seqNo,slotIdx,funcIdx,opIdx,taskId,accessType,cellIdxList,allConcrete", *rows)


def write_memory_accesses(folder, accesses):
    """Each is a task, `R` or `W`, a base, an end, an offset, a shape and a raw shape."""

    def row(task, access, base, end, *lists):
        cells = (f"[{';'.join(map(str, items))}]" for items in lists)
        return f"0,{task},0,{task_id(task)},0,{access},{base},{end},{','.join(cells)},LOCAL,1,5"

    header = (
        "seqNo,funcIdx,opIdx,taskId,rootIndex,accessType,base,end,offset,shape,rawShape,location,allConcrete,rawMagic"
    )
    write(folder / "dep_verify_dump" / "mem_rawtensor_access.csv", header, *(row(*access) for access in accesses))


def argument(direction, shape, strides=(1,), offset=0, tensor=55, dtype="FLOAT32"):
    view = {"shape": list(shape), "start_offset": str(offset), "strides": list(strides)}
    return {"type": direction, "tensor_id": str(tensor), "dtype": dtype, **view}


def write_deps(folder, arguments, edges=(), *, manual=(), addresses=None):
    """A PyPTO 3 graph in which task n has the n-th list of arguments. An edge may end in further keys."""
    tasks = [
        {
            "task_id": str(task),
            "scope": "manual" if task in manual else "auto",
            "kernel_ids": [-1, task, -1],
            "args": [{"idx": place, **view} for place, view in enumerate(views)],
        }
        for task, views in enumerate(arguments)
    ]
    tensors = [{"tensor_id": str(tensor), "buffer_addr": str(address)} for tensor, address in (addresses or {}).items()]
    edges = [{"pred": str(edge[0]), "succ": str(edge[1]), "source": "explicit", **dict(*edge[2:])} for edge in edges]
    write_json(folder / "deps.json", {"tasks": tasks, "tensors": tensors, "edges": edges})
    return folder


def analyses_of(path, part=None):
    """Ticks are nanoseconds."""
    return Analyses(viewer.load(path, ticks_per_us=1000).part(part))


def is_sweep(path):
    try:
        return not scan_for_newest(Source(path)).runs
    except viewer.NpuscopeError:
        return False


def load_sweep(paths):
    return sweep_in(*(Source(path).scan() for path in paths))


def opened_workspace(*paths):
    workspace = Workspace()
    workspace.take(open_sources([Source(path, ticks_per_us=1000) for path in paths]))
    return workspace


def write_kernels(path, *kernels, device=0):
    """Each is a name, a start and a duration in µs, and perhaps a step."""
    rows = (
        f"{device},{step[0] if step else 'N/A'},{task},2,{name},{name},AI_CORE,{start_us},{duration_us},N/A"
        for task, (name, start_us, duration_us, *step) in enumerate(kernels)
    )
    return write(path, f"Device_id,{KERNEL_HEADER}", *rows)


def write_rank(folder, rank, *kernels):
    """As the PyTorch Profiler lays it out. By default rank n runs one kernel for n + 1 µs."""
    write_json(folder / f"profiler_info_{rank}.json", {"rank_id": rank})
    return write_kernels(folder / "ASCEND_PROFILER_OUTPUT/kernel_details.csv", *kernels or [("Add", 10, rank + 1)])


def write_job(folder, rank_count):
    for rank in range(rank_count):
        write_rank(folder / f"w{rank}_ascend_pt", rank)
    return folder


def write_one_case(path, duration_us=10):
    kernel = "catlass_gemm_x_64x128x128_64x128x64_swizzle3x1"
    case = f"1,{duration_us:.3f},0,Gemm,{kernel},256,512,1024,fp16:row,fp16:row,fp16:row"
    return write(path, "case_id,task_duration(us),device_id,operation,description,m,n,k,A,B,C", case)


def found(path, rule):
    return [
        finding for finding in viewer.check(viewer.load(path, ticks_per_us=1000))["findings"] if finding["rule"] == rule
    ]


def coverage(path, rule):
    return next(entry for entry in viewer.check(viewer.load(path))["coverage"] if entry["rule"] == rule)


def messages(trace):
    return " | ".join(note.message for note in trace.notes)
