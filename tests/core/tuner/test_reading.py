import gzip
import json
import re

import numpy as np
import pytest

from tests.builders import is_sweep, load_sweep
from tests.core.tuner.synthetic import HEADER, case, description, kernel, read_rows, write_kernels, write_sweep
from viewer.core.errors import InputError
from viewer.core.model.tiling import kind_of, tiling_of
from viewer.core.readers.sweeps.reading import read_sweep
from viewer.core.tuner.printing import case_block

RULE = "=" * 32
CUTLASS_HEADER = "Problem,Provider,OperationKind,Operation,Disposition,m,n,k,A,B,C,cta_m,cta_n,cta_k,Runtime"


def block(number, time):
    cells = zip(HEADER.split(","), f"{number},{case(time)}".split(","), strict=True)
    return f"{RULE}\n\n" + "".join(f"{name:>20} : {value}\n" for name, value in cells) + "\n"


def top(*rows):
    return "\n".join([RULE, "Top 10:", HEADER, *rows, ""])


def loaded(path, text):
    path.write_text(text)
    return load_sweep([path])


def test_descriptions_are_cut_as_the_tuner_cuts_them(samples):
    for expected in json.loads((samples / "tuner/description_cases.json").read_text()):
        text = expected.pop("description")
        assert tiling_of(text)._asdict() == expected, text


@pytest.mark.parametrize(
    ("text", "l1", "l0", "swizzle"),
    [("_a", "", "", ""), ("a__b", "", "", "b"), ("a_b_c", "", "b", "c"), ("_a_b_c", "a", "b", "c")],
)
def test_cutting_stops_at_the_first_step_that_fails(text, l1, l0, swizzle):
    assert tiling_of(text) == (l0, l1, swizzle)


@pytest.mark.parametrize("kind", ["00_basic_matmul", "basic_matmul", "06_optimized_matmul_padding_a_only"])
def test_kind_is_parsed_from_the_right(kind):
    assert kind_of(description(kind=kind)) == kind
    assert kind_of(description(kind=kind).removesuffix("swizzle3x0")) == kind
    assert kind_of(f"catlass_gemm_{kind}") == ""


def test_log_gives_the_printed_cases_of_its_csv(samples):
    log_path = samples / "tuner/synthetic_mixed_kinds.log"
    log, printed = load_sweep([log_path]), read_rows(log_path.with_suffix(".csv"))[:51]
    assert [{field: log.cells[field][row] for field in printed[0]} for row in range(len(log))] == printed
    assert not log.notes
    table = load_sweep([log_path.with_suffix(".csv")])
    assert [case_block(table, row) for row in range(51)] == re.findall(
        r"(?:^ +\S+ : .*\n)+", log_path.read_text(), re.M
    )


def test_shortened_log_is_completed_from_its_top_ten(samples):
    sweep = load_sweep([samples / "tuner/published_excerpt.log"])
    assert sweep.duration_us.tolist() == [19.38, 12.74]
    assert sweep.cells["l1_tile_shape"].tolist() == ["32x128x128", "64x128x128"]
    assert [note.kind for note in sweep.notes] == ["missing"]


def test_undefined_rows_of_a_top_ten_are_ignored(tmp_path):
    text = block(1, "5.000") + "[ERROR] launch : failed\n" + block(2, "0.000")
    sweep = loaded(tmp_path / "log", text + top(f"1,{case('5.000')}", f"77,{case('9.000')}", "\x01junk"))
    assert sweep.cells["case_id"].tolist() == ["1", "2"]
    assert not sweep.notes


def test_appended_runs_and_a_cut_block(tmp_path):
    whole = block(1, "5.000") + top(f"1,{case('5.000')}")
    sweep = loaded(tmp_path / "log", whole + block(1, "6.000") + block(2, "7.000")[:150])
    assert sweep.duration_us.tolist() == [5, 6]
    assert {note.kind for note in sweep.notes} >= {"damaged", "cut_short"}


def test_a_run_opened_as_log_and_csv_counts_once(tmp_path):
    write_sweep(tmp_path / "run.csv", case("5.000"), case("0"))
    (tmp_path / "run.log").write_text(block(1, "5.000") + top(f"1,{case('5.000')}"))
    sweep = load_sweep([tmp_path, tmp_path / "run.csv"])
    assert (len(sweep), len(sweep.files), len(sweep.notes)) == (2, 2, 1)


def test_extras_of_several_files_are_joined_and_sorted(tmp_path):
    first = write_sweep(tmp_path / "a.csv", case("1.000", extras=",128"), extras=",group_count")
    second = write_sweep(tmp_path / "b.csv", case("2.000", extras=",4,x"), extras=",Element Size,Z")
    sweep = load_sweep([first, second])
    assert sweep.extras == ("Z", "element_size", "group_count")
    assert sweep.cells["group_count"].tolist() == ["128", ""]
    assert sweep.source.tolist() == ["a.csv", "b.csv"]


def test_only_a_positive_number_is_a_measurement(tmp_path):
    times = ["0.000", "0", "3.000", "-1", "fast", "", "nan", "1e999999", "2.5"]
    sweep = load_sweep([write_sweep(tmp_path / "a.csv", *map(case, times))])
    assert sweep.fastest().tolist() == [8, 2]
    assert [(note.count, note.where) for note in sweep.notes] == [(5, "line 5")]


@pytest.mark.parametrize(
    "resave",
    [
        lambda text: text.replace(",", ";").replace("12.740", "12,74").encode("utf-8-sig"),
        lambda text: ("My sweep\n\n" + text).replace("\n", "\r\n").encode("utf-16"),
        lambda text: text.replace(",1024,", ',"1,024",').encode(),
        lambda text: (text + "Total,12.740,,,,256,512,1024,,,\n").encode(),
        lambda text: gzip.compress(text.encode()),
    ],
)
def test_files_saved_again_read_the_same(tmp_path, resave):
    path = write_sweep(tmp_path / "a", case("12.740"))
    path.write_bytes(resave(path.read_text()))
    assert is_sweep(path)
    cells = load_sweep([path]).cells
    assert (cells["task_duration(us)"].tolist(), cells["k"].tolist()) == (["12.740"], ["1024"])


def test_cutlass_sample(samples):
    path = samples / "tuner/cutlass_www.gemm.csv"
    sweep, rows = load_sweep([path]), read_rows(path)
    assert (sweep.format, len(sweep), (~sweep.is_measured).sum()) == ("cutlass", 1210, 10)
    assert sweep.cells["l1_tile_shape"].tolist() == ["{cta_m}x{cta_n}x{cta_k}".format(**row) for row in rows]
    # The profiler also counts 2·m·n operations for the epilogue, at most 0.1% here.
    np.testing.assert_allclose(sweep.tflops, [float(row["GFLOPs"] or "nan") / 1000 for row in rows], rtol=0.0011)


def test_an_incorrect_cutlass_kernel_is_never_the_fastest(tmp_path):
    row = "1,CUTLASS,gemm,k_a_b_c,{},8,8,8,f16:row,s8:column,f32:row,128,64,32,{}\n"
    sweep = loaded(tmp_path / "a", f"{CUTLASS_HEADER}\n" + row.format("incorrect", 0.001) + row.format("passed", 0.25))
    assert sweep.cells["task_duration(us)"].tolist() == ["0.000", "250.000"]
    assert [sweep.cells[field][1] for field in ("A", "B", "swizzle")] == ["fp16:row", "int8:column", ""]
    assert "did not pass" in sweep.notes[0].what


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "it is empty"),
        ("a,b\n1,2\n", "it is not an mstuner CSV"),
        (HEADER.replace("task_duration(us),", "") + "\n", "no header names task_duration"),
        (CUTLASS_HEADER.replace(",m,", ",h,") + "\n", "for GEMM: no header names m"),
    ],
)
def test_bad_input_names_the_file_and_the_cause(tmp_path, text, cause):
    (tmp_path / "bad.csv").write_text(text)
    with pytest.raises(InputError, match=rf"bad\.csv: .*{cause}"):
        read_sweep([tmp_path / "bad.csv"])


def test_a_trace_outranks_a_sweep_in_its_folder(tmp_path):
    assert not is_sweep(tmp_path)
    assert not is_sweep(tmp_path / "absent")
    assert not is_sweep(tmp_path / ("long" * 200))
    write_sweep(tmp_path / "results", case("1.000"))
    assert is_sweep(tmp_path)
    assert not is_sweep(write_kernels(tmp_path / "kernel_details.csv", kernel("2,3;3,4", "2,4", name="case_id")))
    assert not is_sweep(tmp_path)


def test_only_the_tuner_samples_are_sweeps(samples):
    paths = (
        path for kind in ("chrome", "msprof", "pypto", "tensorcast", "tuner") for path in samples.glob(f"{kind}/**/*")
    )
    found = {path.relative_to(samples).as_posix() for path in paths if is_sweep(path)}
    assert found == {f"tuner/{path.name}" for path in (samples / "tuner").iterdir() if path.suffix in (".csv", ".log")}
