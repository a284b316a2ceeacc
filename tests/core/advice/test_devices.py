"""Advice and efficiency rest on the device that the profile shows, and never on a guess. Times are in µs."""

import pytest

import viewer
from tests.builders import write, write_json
from tests.core.advice.reading import advice_of, savings_us
from tests.core.readers.test_msprof_op import write_launch
from tests.core.tuner.synthetic import read_rows
from viewer.core.analysis.kernels.bounds import how_to_learn_bounds

HEADER = (
    "Name,Type,Accelerator Core,Start Time(us),Duration(us),Block Num,aicore_time(us),aic_total_cycles,"
    "cube_utilization(%),Input Shapes,Input Data Types,Output Shapes,Output Data Types"
)
USUAL = "4096,2048;2048,1024", "4096,1024"


def matmul(folder, *, cores, mhz, blocks=None, us=100, shapes=USUAL, dtype="FLOAT16", name="MatMulV2"):
    """With the counters that msprof would write for it."""
    blocks = blocks or cores
    counters = f"{us},{us * mhz * blocks},{100 * blocks / cores}"
    row = f'm,{name},AI_CORE,1000,{us},{blocks},{counters},"{shapes[0]}",{dtype};{dtype},"{shapes[1]}",FLOAT16'
    return viewer.load(write(folder / "kernel_details.csv", HEADER, row))


def efficiency(trace, folder):
    notes = viewer.export(trace, "efficiency", folder / "out.csv")
    return read_rows(folder / "out.csv")[0], notes[0]


def reasons(trace, **options):
    return {rule["rule"]: rule["reason"] for rule in viewer.advise(trace, **options)["coverage"]}


@pytest.mark.parametrize(("cores", "mhz"), [(8, 1080), (32, 1000), (30, 1100), (1, 1220)])
def test_a_kernel_that_fills_an_unknown_chip_gets_no_advice_and_no_share_of_a_peak(tmp_path, cores, mhz):
    trace = matmul(tmp_path, cores=cores, mhz=mhz, us=300)
    row, note = efficiency(trace, tmp_path)
    assert (viewer.advise(trace)["advice"], row["share_of_peak"], row["lost_ns"]) == ([], "", "")
    assert float(row["tflops"]) == pytest.approx(2 * 4096 * 2048 * 1024 / 300e6)
    assert f"No known device has {cores} cube core" in note


def test_few_blocks_go_by_the_cores_that_the_counters_give_away(tmp_path):
    (advice,) = advice_of(matmul(tmp_path, cores=8, mhz=1080, blocks=2, us=400), "few_blocks")
    assert ("2 of the 8 cores" in advice["title"], advice["saving_ns"]) == (True, 300_000)


@pytest.mark.parametrize(
    ("cores", "mhz", "blocks", "name", "peak"),
    [(32, 1650, 32, "486T", 432), (20, 1800, 16, "313T", 313), (24, 1800, 20, "376T", 376)],
)
def test_the_device_follows_from_the_counters_whatever_the_blocks(tmp_path, cores, mhz, blocks, name, peak):
    row, note = efficiency(matmul(tmp_path, cores=cores, mhz=mhz, blocks=blocks), tmp_path)
    assert name in note.partition("inferred")[0]
    assert float(row["share_of_peak"]) == pytest.approx(2 * 4096 * 2048 * 1024 / 100e6 / peak)


def test_an_a3_cannot_be_told_from_an_a2(tmp_path):
    assert "Atlas 800 A3, 752T" in efficiency(matmul(tmp_path, cores=24, mhz=1800), tmp_path)[1]


def test_the_real_sample_with_small_matmuls_has_20_cores(samples):
    assert "313T" in viewer.load(samples / "msprof/pt-cann91").analysed().analyses.device_guess.device.name


@pytest.mark.parametrize(("wide_us", "cores"), [(10, 0), (1000, 24)])
def test_one_small_kernel_does_not_tell_the_cores(tmp_path, wide_us, cores):
    header = "Name,Type,Accelerator Core,Start Time(us),Duration(us),Block Num"
    table = write(
        tmp_path / "kernel_details.csv", header, "a,Conv2D,AI_CORE,1,1000,8", f"b,Conv2D,AI_CORE,2000,{wide_us},24"
    )
    assert viewer.load(table).analysed().analyses.device_guess.cube_cores == cores


def test_the_verdict_is_printed_though_there_is_no_advice(tmp_path, cli):
    matmul(tmp_path, cores=8, mhz=1080, us=300)
    assert "The device mostly computes" in cli("advise", tmp_path)[1]


@pytest.mark.parametrize(("stated", "expected"), [(1, []), (4, [750]), (None, None)])
def test_the_cores_in_info_json_count_and_none_are_assumed(tmp_path, stated, expected):
    header = "Device_id,Op Name,OP Type,Task Type,Task Start Time(us),Task Duration(us),Block Dim"
    write(tmp_path / "PROF_1/mindstudio_profiler_output/op_summary_1.csv", header, "0,c,Conv2D,AI_CORE,1,1000,1")
    if stated:
        device = {"id": 0, "ai_core_num": stated, "aiv_num": stated, "aic_frequency": "1224"}
        write_json(tmp_path / "PROF_1/device_0/info.json.0", {"DeviceInfo": [device]})
        assert savings_us(viewer.load(tmp_path), "few_blocks") == expected
    else:
        assert "does not show how many cores" in reasons(viewer.load(tmp_path))["few_blocks"]
        assert savings_us(viewer.load(tmp_path), "few_blocks", device="313T") == [950]


def test_msprof_op_does_not_say_how_many_cores_there_are(tmp_path):
    trace = viewer.load(write_launch(tmp_path))
    assert [item["rule"] for item in viewer.advise(trace)["advice"]] == ["block_imbalance"]


@pytest.mark.parametrize(
    ("us", "device", "is_advised"), [(170, None, False), (170, "280T, 64", True), (300, None, True)]
)
def test_a_matmul_is_judged_by_the_slowest_device_that_fits(tmp_path, us, device, is_advised):
    """It moves 117.7 MB, which takes 134 µs at 0.8 TiB/s, and 67 µs at 1.6."""
    trace = matmul(tmp_path, cores=20, mhz=1650, us=us, shapes=("8,4096;14336,4096", "8,14336"))
    assert savings_us(trace, "low_efficiency", device=device) == [us - (67 if device else 134)] * is_advised


def test_a_weight_gradient_shares_k_among_its_experts(tmp_path):
    shapes = "8192,4096;8192,1024", "16,4096,1024"
    trace = matmul(tmp_path, cores=24, mhz=1800, us=2000, shapes=shapes, dtype="DT_BF16", name="GroupedMatmul")
    row, _note = efficiency(trace, tmp_path)
    assert [round(float(row[name]), 3) for name in ("tflops", "share_of_peak")] == [34.36, 0.097]
    assert savings_us(trace, "low_efficiency") == [1806]


def test_a_batch_that_one_input_shares_stays_a_batch(tmp_path):
    trace = matmul(tmp_path, cores=24, mhz=1800, shapes=("16,512,256;256,128", "16,512,128"))
    assert float(efficiency(trace, tmp_path)[0]["tflops"]) == pytest.approx(2 * 16 * 512 * 256 * 128 / 100e6)


@pytest.mark.parametrize(
    ("dtype", "share"),
    [("DT_FLOAT8_E4M3FN", 0.227), ("DT_HIFLOAT8", 0.227), ("DT_FLOAT4_E2M1", 0.114), ("DT_FLOAT4_E1M2", 0.114)],
)
def test_narrow_floats_have_their_peaks(tmp_path, dtype, share):
    row, _note = efficiency(matmul(tmp_path, cores=28, mhz=1650, dtype=dtype), tmp_path)
    assert (round(float(row["share_of_peak"]), 3), bool(row["gb_per_s"])) == (share, True)


def test_a_profile_with_pipe_counters_is_not_asked_for_them(samples):
    assert "PipeUtilization" not in how_to_learn_bounds(viewer.load(samples / "msprof/prof-pypto-add").part())
