"""Small synthetic tuner files and kernel tables. Every duration is invented."""

import csv
import json

from tests.builders import span, write_json

HEADER = "case_id,task_duration(us),device_id,operation,description,m,n,k,A,B,C"
FP16 = "fp16:row,fp16:row,fp16:row"


def description(tile="64x128x128", kind="00_basic_matmul"):
    l0_tile = tile.rpartition("x")[0] + "x32"
    return f"catlass_gemm_{kind}_fp16xRowMajor_fp16xRowMajor_fp16xRowMajor_{tile}_{l0_tile}_swizzle3x0"


def case(time, tile="64x128x128", size="256,512,1024", operands=FP16, kind="00_basic_matmul", device=0, extras=""):
    return f"{time},{device},Gemm,{description(tile, kind)},{size},{operands}{extras}"


def write_sweep(path, *cases, extras=""):
    lines = [HEADER + extras, *(f"{number},{line}" for number, line in enumerate(cases, 1))]
    path.write_bytes("".join(f"{line}\n" for line in lines).encode())
    return path


def kernel(inputs, output, time=10, op_type="MatMulV2", dtype="FLOAT16", layout="ND", name="a_kernel"):
    return name, op_type, time, inputs, f"{dtype};{dtype}", f"{layout};{layout}", output, dtype, layout


def write_kernels(path, *kernels):
    header = (
        "Device_id,Stream ID,Task ID,Accelerator Core,Start Time(us),Name,Type,Duration(us),Input Shapes,"
        "Input Data Types,Input Formats,Output Shapes,Output Data Types,Output Formats"
    )
    with path.open("w", newline="") as file:
        rows = [(5, 2, number, "AI_CORE", 1000 * number, *row) for number, row in enumerate(kernels, 1)]
        csv.writer(file).writerows([header.split(","), *rows])
    return path


def read_rows(path):
    with path.open(newline="", encoding="utf-8") as file:
        return list(csv.DictReader(file))


TRIALS_HEADER = ("trial", "status", "time_ns", "cause", "origin", "simulated", "capture", "edits", "best")
PARAMETERS = ("k.py:21 side0", "k.py:21 side1", "k.py:30 side0", "k vec_nbuffer_setting", "MODE")
TRIALS = (
    (0, 100_000, 8, 256, 4, "", "slow"),
    (1, 80_000, 16, 256, 4, "", "slow"),
    (2, "size [147456] exceeds MEM_UB, <b>twice</b>", 64, 512, 4, "", "slow"),
    (3, 60_000, 16, 512, 4, "{-2: 1, -1: 4}", "-fast"),
    (4, 125_000, 4, 256, 4, "", "slow"),
)
"""Each is a number, a time or a cause, and the parameters' values."""


def write_search(folder, trials=TRIALS, *, most_trials=None, best=None):
    """A folder as `npuscope tune` leaves it. With `most_trials` the search is still running."""
    folder.mkdir(parents=True, exist_ok=True)
    rows = [(*TRIALS_HEADER, *PARAMETERS)]
    for number, outcome, *values in trials:
        edit = {"source": "/home/someone/k.py:21", "old": "tiles(8, 256)", "new": f"tiles({values[0]}, {values[1]})"}
        origin, edits = ("search", json.dumps([edit])) if number else ("base", "")
        if isinstance(outcome, str):
            rows.append((number, "failed", "", outcome, origin, "", "", edits, "", *values))
            continue
        capture = f"trials/{len(rows) - 1:03}/capture"
        for place in (capture, "best" if number else "base"):
            write_json(folder / place / "trace.json", [span("kernel", 0, outcome / 1000)])
        rows.append((number, "ok", outcome, "", origin, "true", capture, edits, "true" * (number == best), *values))
    with (folder / "trials.csv").open("w", newline="") as file:
        csv.writer(file, lineterminator="\n").writerows(rows)
    (folder / "running").unlink(missing_ok=True)
    if most_trials:
        (folder / "running").write_text(f"{most_trials}\n")
    return folder
