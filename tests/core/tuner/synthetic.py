"""Small synthetic tuner files and kernel tables. Every duration is invented."""

import csv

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
