import csv

import pytest

import viewer
from tests.builders import analyses_of, write
from tests.core.pages.reading import text_of
from tests.core.tuner.synthetic import kernel, read_rows, write_kernels
from viewer.core.analysis.breakdown.operators import longest_in_all
from viewer.core.analysis.efficiency.rates import NO_HINTS
from viewer.core.analysis.scope import scope_of
from viewer.core.pages.efficiency import write_efficiency, write_limit
from viewer.core.pages.evidence import Evidence
from viewer.core.pages.page import Page

GB_PER_S = 1.6 * 2**40 / 1e9
LARGE = "4096,4096;4096,2048", "4096,2048"


@pytest.fixture
def exported(tmp_path):
    def exported(what, *kernels, **options):
        trace = viewer.load(write_kernels(tmp_path / "t.csv", *kernels))
        exported.notes = viewer.export(trace, what, tmp_path / "out.csv", **options)
        return read_rows(tmp_path / "out.csv")

    return exported


def figures(row, *names):
    return [float(row[name]) for name in names]


def write_counted(path, *ratios, blocks=24, cycles=0):
    header = (
        "Name,Type,Accelerator Core,Start Time(us),Duration(us),Block Dim,aicore_time(us),aic_total_cycles,"
        "aic_mac_ratio,aic_mte2_ratio,aic_scalar_ratio,Input Shapes,Input Data Types,Output Shapes,Output Data Types"
    )
    shapes = f'"{LARGE[0]}",FLOAT16;FLOAT16,"{LARGE[1]}",FLOAT16'
    rows = (f"m,MatMul,AI_CORE,{1000 * n},400,{blocks},400,{cycles},{ratio},{shapes}" for n, ratio in enumerate(ratios))
    return write(path, header, *rows)


def test_a_matmul_against_the_peak(exported):
    (row,), operations = exported("efficiency", kernel(*LARGE, time=400), kernel(*LARGE, time=600)), 2 * 4096**2 * 2048
    tflops = operations / 500e-6 / 1e12
    assert figures(row, "tflops", "gb_per_s", "share_of_peak") == pytest.approx([tflops, 2**26 / 500e3, tflops / 376])
    assert int(row["lost_ns"]) == round(10**6 - 2 * operations / 376e3)
    assert "376T are assumed" in exported.notes[0]
    slower = exported("tasks", kernel(*LARGE, time=400), device="313T")[0]
    assert float(slower["share_of_peak"]) == pytest.approx(operations / 400e3 / 313e3)


def test_a_streaming_kernel_goes_by_its_bytes_and_a_gather_by_nothing(exported):
    shapes = "1000,1000;1000,1000", "1000,1000"
    add, gather = exported("efficiency", kernel(*shapes, op_type="Add"), kernel(*shapes, op_type="GatherV2"))
    assert figures(add, "gb_per_s", "share_of_peak") == pytest.approx([600, 600 / GB_PER_S])
    assert (add["tflops"], gather["gb_per_s"], gather["lost_ns"]) == ("", "", "")


@pytest.mark.parametrize(
    ("op_type", "inputs", "outputs", "share"),
    [
        ("FlashAttentionScore", "512,2,1024;256,2,512;256,2,512", "2,8,512,8", 1),
        ("FlashAttentionScore", "2,512,1024;2,256,512;2,256,512", "2,8,512,8", 1),
        ("FlashAttentionScore", "2,8,512,128;2,4,256,128;2,4,256,128", "2,8,512,8", 1),
        ("FlashAttentionScore", "2,512,8,128;2,256,4,128;2,256,4,128;;2048,2048", "2,8,512,8", 0.5),
        ("FlashAttentionScoreGrad", "512,2,1024;256,2,512;256,2,512;512,2,1024;2,8,512,8", "512,2,1024", 2.5),
        ("PromptFlashAttention", "2,8,512,128;2,8,256,128;2,8,256,128", "2,8,512,128", 1),
        ("FlashAttentionScore", "1024,8,128;1024,8,128;1024,8,128", "1024,8,8", 0),  # packed, so lengths are unknown
        ("IncreFlashAttention", "2,8,1,128;900,128,8,128;900,128,8,128", "2,8,1,128", 0),  # paged
    ],
)
def test_attention_in_every_layout(tmp_path, op_type, inputs, outputs, share):
    workload = analyses_of(write_kernels(tmp_path / "t.csv", kernel(inputs, outputs, op_type=op_type))).workloads.of(0)
    assert workload.operations == share * 4 * 2 * 8 * 512 * 256 * 128


def test_padded_fractal_weights_take_their_sizes_from_the_other_operands(exported):
    name, op_type, time, inputs, dtypes, _, *output = kernel("100,1000;63,4,16,16", "100,50")
    (row,) = exported("problems", (name, op_type, time, inputs, dtypes, "ND;FRACTAL_NZ", *output))
    assert [row[column] for column in "mnkAB"] == ["100", "50", "1000", "fp16:row", "fp16:nZ"]


def test_problems_are_distinct_worst_first_and_never_unsized(exported):
    small, blind = kernel("2,3;3,4", "2,4", time=300), kernel("N/A", "N/A", op_type="BatchMatMul")
    rows = exported("problems", kernel(*LARGE, time=400), small, blind, (*small[:1], "MatMulV3", *small[2:]))
    assert [(row["m"], row["count"], row["total_ns"]) for row in rows] == [
        ("2", "2", "600000"),
        ("4096", "1", "400000"),
    ]
    assert rows[0]["command"].startswith("mstuner_catlass --m=2 --n=4 --k=3 --A=fp16:row --B=fp16:row --C=fp16:row ")
    assert "--A" not in rows[1]["command"]  # a square operand hides its layout
    assert "was left out" in exported.notes[0]


def test_experts_with_four_bit_weights(exported):
    name, op_type, time, inputs, _, *rest = kernel("128,512;32,512,256", "128,256", op_type="GroupedMatmul")
    grouped = name, op_type, time, inputs, "FLOAT16;INT4", *rest
    (problem,) = exported("problems", grouped)
    assert (problem["group_count"], problem["command"]) == ("32", "")
    assert any("has no kernel for" in note for note in exported.notes)
    size_bytes = 2 * 128 * 512 + 32 * 512 * 256 / 2 + 2 * 128 * 256
    assert float(exported("efficiency", grouped)[0]["gb_per_s"]) == pytest.approx(size_bytes / 10_000)


def test_a_typed_shape_fills_only_what_is_missing(tmp_path, cli):
    path = write_kernels(tmp_path / "t.csv", kernel("N/A", "N/A"), kernel("2,3;3,4", "2,4", time=1))
    words = "export", "tuner", path, "--problems", "-o", tmp_path / "out.csv", "--shape"
    assert cli(*words, "MatMulV2=8x64x32x16:bf16")[0] == 0
    sizes = [[row[name] for name in ("batch_count", *"mnkC")] for row in read_rows(tmp_path / "out.csv")]
    assert sizes == [["8", "64", "32", "16", "bf16:row"], ["1", "2", "4", "3", "fp16:row"]]
    assert "'64x0' is no shape" in cli(*words, "MatMulV2=64x0")[2]
    assert "no task of the type 'Matmul' lacks a shape; these do: MatMulV2" in cli(*words, "Matmul=1x2x3")[2]


def test_the_limiter_and_every_raw_ratio(tmp_path):
    trace = viewer.load(
        write_counted(tmp_path / "t.csv", "0.9,0.3,0.1", "0.8,0.95,0.1", "0.2,0.3,0.79", "0.1,0.2,0.85")
    )
    viewer.export(trace, "tasks", tmp_path / "out.csv")
    rows = read_rows(tmp_path / "out.csv")
    assert [row["limiter"] for row in rows] == ["aic mac", "balanced", "latency", "aic scalar"]
    assert [row["bound"] for row in rows] == ["compute_bound_mma", *["memory_bound"] * 3]
    assert [row["aic_scalar_ratio"] for row in rows] == ["0.1", "0.1", "0.79", "0.85"]
    balanced = {"limiter": "balanced", "pipes": ["aic mte2", "aic mac"], "ratio": 0.95, "tasks": 1, "time_ns": 400_000}
    assert balanced in viewer.summary(trace)["limiters"]


@pytest.mark.parametrize(
    ("ratios", "remark"),
    [
        ("0.9,0.95,0.1", "only one of the two would gain little"),
        ("0.4,0.95,0.1", "By the roofline the cube should limit it"),
        ("0.1,0.2,0.9", "count it as Memory"),
    ],
)
def test_disagreements_are_explained(tmp_path, ratios, remark):
    page, analysed = Page(), viewer.load(write_counted(tmp_path / "t.csv", ratios)).analysed(None)
    write_limit(page, Evidence(analysed), 0)
    write_efficiency(page, Evidence(analysed), analysed.analyses.efficiency(NO_HINTS), 0)
    assert remark in text_of(page)


@pytest.mark.parametrize(("blocks", "mhz", "name"), [(24, 1800, "376T"), (20, 1800, "313T"), (20, 1650, "280T")])
def test_the_device_follows_from_cores_and_clock(tmp_path, blocks, mhz, name):
    path = write_counted(tmp_path / "t.csv", "0.9,0.3,0.1", blocks=blocks, cycles=blocks * 400 * mhz)
    assert name in analyses_of(path).device_guess.device.name


def test_a_database_names_its_chip(samples):
    assert analyses_of(samples / "msprof/pt-db-level2").device_guess.clues == (
        "Ascend910B",
        "24 cube cores",
        "1,800 MHz",
    )


def test_a_training_step(samples, tmp_path):
    folder = samples / "msprof/pt-pipeline-4rank/rank_2_ascend_pt"
    trace = viewer.load(folder)
    viewer.export(trace, "problems", tmp_path / "out.csv")
    counts = [int(row["count"]) for row in read_rows(tmp_path / "out.csv")]
    assert (len(counts), sum(counts)) == (14, 342)
    with (folder / "ASCEND_PROFILER_OUTPUT/kernel_details.csv").open() as file:
        total_us = sum(float(row["Duration(us)"]) for row in csv.DictReader(file) if row["Type"] == "MatMulV3")
    longest = longest_in_all(trace.part(), trace.part().tasks.op_type, scope_of(trace.part()), 5)
    assert {name: time_ns for name, _, time_ns in longest}["MatMulV3"] == pytest.approx(1000 * total_us)


def test_a_pypto_task_is_held_against_one_core(samples, tmp_path):
    """Each `pv` task multiplies 64×512 by 512×128, in four tiles."""
    viewer.export(viewer.load(samples / "pypto/sim-attention"), "efficiency", tmp_path / "out.csv")
    row = next(row for row in read_rows(tmp_path / "out.csv") if row["type"].startswith("pv"))
    tflops = 2 * 64 * 128 * 512 / float(row["mean_ns"]) / 1e3
    assert figures(row, "tflops", "share_of_peak") == pytest.approx([tflops, tflops / (376 / 24)])
