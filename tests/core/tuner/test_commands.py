import json

import pytest

import viewer
from tests.core.tuner.synthetic import HEADER, case, kernel, read_rows, write_kernels, write_sweep


@pytest.fixture
def export(cli, tmp_path):
    def run(path, *flags):
        status, out, run.errors = cli("export", "tuner", path, "-o", tmp_path / "out.csv", *flags)
        assert (status, out) == (0, ""), run.errors
        return tmp_path / "out.csv"

    return run


@pytest.mark.parametrize("name", ["synthetic_basic_matmul.csv", "synthetic_mixed_kinds.csv"])
def test_samples_round_trip(samples, export, name):
    assert export(samples / "tuner" / name).read_bytes() == (samples / "tuner" / name).read_bytes()


@pytest.mark.parametrize("cases", [[], [case("0.000"), case("12.740", operands="fp16:,:,:"), case("0")]])
def test_round_trip(tmp_path, export, cases):
    path = write_sweep(tmp_path / "in.csv", *cases)
    assert export(path).read_bytes() == path.read_bytes()


def test_top_ten_is_the_one_that_the_tuner_printed(samples, export):
    printed = (samples / "tuner/synthetic_mixed_kinds.log").read_text().split("Top 10:\n")[1].split("[INFO")[0]
    assert export(samples / "tuner/synthetic_mixed_kinds.csv", "--top", 10).read_text() == printed


def test_top_keeps_only_measured_cases(tmp_path, export):
    path = write_sweep(tmp_path / "in.csv", *map(case, ["10.000", "0.000", "9.000", "10.000"]))
    assert [row["case_id"] for row in read_rows(export(path, "--top", 9))] == ["3", "1", "4"]


def test_tiles_come_last_and_read_back(tmp_path, export):
    path = write_sweep(tmp_path / "in.csv", case("1.000", extras=",7"), extras=",zone")
    tiled = export(path, "--tiles").rename(tmp_path / "tiled.csv")
    header, row = tiled.read_text().splitlines()
    assert header == f"{HEADER},zone,l0_tile_shape,l1_tile_shape,swizzle"
    assert row.endswith(",7,64x128x32,64x128x128,swizzle3x0")
    assert export(tiled, "--tiles").read_bytes() == tiled.read_bytes()
    assert export(tiled).read_bytes() == path.read_bytes()


def test_names_stay_text(tmp_path, export):
    path = write_kernels(tmp_path / "kernel_details.csv", kernel("2,3;3,4", "2,4", name='=SUM(1,"2")'))
    assert read_rows(export(path))[0]["description"] == '\'=SUM(1,"2")'


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        ("export tuner in.csv -o in.csv", "one of the input files"),
        ("export tuner in.csv -o out.parquet", "only as CSV"),
        ("export tasks in.csv -o out.csv", "not a trace"),
        ("summary in.csv --part rank0", "has no parts"),
    ],
)
def test_refusals_are_one_line(tmp_path, monkeypatch, cli, words, cause):
    monkeypatch.chdir(tmp_path)
    before = write_sweep(tmp_path / "in.csv", case("1.5")).read_bytes()
    status, _, errors = cli(*words.split())
    assert (status, errors.count("\n")) == (2, 1)
    assert cause in errors
    assert [path.read_bytes() for path in tmp_path.iterdir()] == [before]


def test_summary(tmp_path, cli):
    path = write_sweep(tmp_path / "in.csv", *(case(f"{time}.500") for time in range(12, 0, -1)), case("0"))
    summary = json.loads(cli("summary", path, "--json")[1])
    for_traces = "parts part slices tasks edges start_ns span_ns task_time_ns bounds overlap floors"
    assert {summary[key] for key in for_traces.split()} == {None}
    assert [summary[key] for key in ("format", "notes", "cases", "measured")] == ["mstuner", [], 13, 12]
    assert [found["case_id"] for found in summary["top"]] == list(range(12, 2, -1))
    text = cli("summary", path)[1]
    assert "10.500" in text
    assert "11.500" not in text


def test_summary_of_a_run_with_no_cases(tmp_path, cli):
    assert json.loads(cli("summary", write_sweep(tmp_path / "in.csv"), "--json")[1])["top"] == []


def test_matmuls_of_a_kernel_table(tmp_path, export):
    path = write_kernels(
        tmp_path / "kernel_details.csv",
        kernel("2,3;3,4", "2,4", time=1.05),
        kernel("2,3;2,3", "2,3", op_type="Add", name="after_matmul"),
        kernel("3,2;4,3", "2,4", dtype="DT_BF16"),
        kernel("6,5,2,2;6,5,2,4", "6,5,2,4", op_type="BatchMatMul", dtype="FLOAT"),
        kernel("1,1,16,16;1,1,16,16", "1,1,16,16", layout="FRACTAL_NZ"),
        kernel("N/A", "N/A", op_type="N/A", name="x_MATMUL", dtype="N/A", layout="N/A"),
    )
    assert export(path).read_text().splitlines() == [
        f"{HEADER},batch_count",
        "1,1.050,5,Gemm,a_kernel,2,4,3,fp16:row,fp16:row,fp16:row,",
        "2,10.000,5,Gemm,a_kernel,2,4,3,bf16:column,bf16:column,bf16:row,",
        "3,10.000,5,Gemm,a_kernel,2,4,2,fp32:,fp32:row,fp32:row,30",
        "4,10.000,5,Gemm,a_kernel,16,16,16,fp16:,fp16:,fp16:zN,",
        "5,10.000,5,Gemm,x_MATMUL,0,0,0,:,:,:,",
    ]
    assert export.errors.endswith("m, n and k are 0\n")
    viewer.export(viewer.load(path), "tuner", tmp_path / "api.csv")
    assert (tmp_path / "api.csv").read_bytes() == (tmp_path / "out.csv").read_bytes()
    assert [row["operation"] for row in read_rows(export(path, "--all"))][:3] == ["MatMulV2", "Add", "MatMulV2"]


def test_matmuls_of_a_training_step(samples, export):
    folder = samples / "msprof/pt-pipeline-4rank"
    kernels = read_rows(folder / "rank_2_ascend_pt/ASCEND_PROFILER_OUTPUT/kernel_details.csv")
    kernels = sorted((k for k in kernels if "matmul" in k["Type"].lower()), key=lambda k: float(k["Start Time(us)"]))
    rows = read_rows(export(folder, "--part", "rank2"))
    assert len(rows) == 342
    assert sum((row["m"], row["n"], row["k"]) == ("151936", "1024", "4096") for row in rows) == 2  # stored as NZ
    for row, source in zip(rows, kernels, strict=True):
        assert (row["description"], float(row["task_duration(us)"])) == (source["Name"], float(source["Duration(us)"]))
        if "FRACTAL" not in source["Input Formats"]:
            a, b = (
                ",".join(sides[::-1] if row[operand] == "bf16:column" else sides)
                for operand, sides in (("A", (row["m"], row["k"])), ("B", (row["k"], row["n"])))
            )
            assert (source["Input Shapes"], source["Output Shapes"]) == (f'"{a};{b}"', f'"{row["m"]},{row["n"]}"')


def test_tensorcast_linear_ops_are_matmuls(samples, export):
    rows = read_rows(export(samples / "tensorcast/moe_prefill_ep16_two_streams.trace.json"))
    assert {row["description"].split(".")[1] for row in rows} == {
        "mm",
        "static_quant_linear",
        "static_quant_linear_all_reduce",
        "grouped_matmul_quant",
    }


def test_every_timed_task_of_a_pypto_run_is_written(cli, tmp_path):
    cli("export", "tuner", "--demo", "-o", tmp_path / "cases.csv")
    cli("export", "tasks", "--demo", "-o", tmp_path / "tasks.csv")
    timed = [task["name"] for task in read_rows(tmp_path / "tasks.csv") if task["duration_ns"] not in ("", "0")]
    assert timed
    assert sorted(row["description"] for row in read_rows(tmp_path / "cases.csv")) == sorted(timed)
