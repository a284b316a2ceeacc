"""Where a spreadsheet has rounded the starts, nothing rests on them, and the durations still hold."""

import csv
import json

import pytest

import viewer
from tests.builders import messages, write, write_kernels
from tests.core.readers.profiles import EPOCH_US, Task, write_folder

HEADER = "Name,Type,Accelerator Core,Start Time(us),Duration(us)"
ROUNDED = {
    "six digits": ["1.73641E+15"] * 3,
    "a decimal comma": ['"1,73641E+15"'] * 3,
    "written out": ["1736410000000000"] * 3,
    "a narrow column": ["1.74E+09"] * 3,
    "to a millisecond": ["1.736412345678E+15", "1.736412345679E+15", "1.73641234568E+15"],
    "only one row": ["1736412345678901.5", "1736412345679001.5", "1.73641E+15"],
}


def write_table(path, starts, durations_us=(100, 100, 100)):
    kernels = zip(("Add", "Mul", "Add"), starts, durations_us, strict=True)
    return write(path, HEADER, *(f"k,{kind},AI_CORE,{start},{duration}" for kind, start, duration in kernels))


@pytest.mark.parametrize("starts", ROUNDED.values(), ids=list(ROUNDED))
def test_the_span_is_unknown_and_the_durations_hold(tmp_path, cli, starts):
    path = write_table(tmp_path / "t.csv", starts, (100, 100, 40))
    summary = json.loads(cli("summary", path, "--json")[1])
    assert [summary[key] for key in ("start_ns", "span_ns", "overlap", "verdict")] == [None] * 4
    assert summary["task_time_ns"] == 240_000
    assert "probably by a spreadsheet" in summary["notes"][0]["message"]
    assert cli("summary", path)[1].startswith("240 µs  (the tasks' times added up)")

    def exported(kind, *columns):
        assert cli("export", kind, path, "-o", tmp_path / f"{kind}.csv")[0] == 0
        rows = csv.DictReader((tmp_path / f"{kind}.csv").read_text().splitlines())
        return sorted(tuple(row[column] for column in columns) for row in rows)

    assert exported("operators", "name", "count", "total_ns", "min_ns") == [
        ("Add", "2", "140000", "40000"),
        ("Mul", "1", "100000", "100000"),
    ]
    assert exported("tasks", "start_ns", "duration_ns") == [("", "100000"), ("", "100000"), ("", "40000")]


def test_there_is_no_advice_and_no_prediction(tmp_path, cli):
    path = write_table(tmp_path / "t.csv", ROUNDED["six digits"])
    advice = viewer.advise(viewer.load(path))
    assert (advice["span_ns"], advice["advice"]) == (None, [])
    assert cli("whatif", path, "--scale", "Add=0.5")[:2] == (2, "")


def test_only_operators_are_compared(tmp_path, cli):
    base = write_table(tmp_path / "a.csv", [1000, 1100, 1200])
    new = write_table(tmp_path / "b.csv", ROUNDED["six digits"], (100, 150, 100))
    (comparison,) = viewer.compare(base, new)["comparisons"]
    assert (comparison["new_ns"], comparison["delta_ns"], comparison["breakdown"]) == (None, None, [])
    assert [(row["name"], row["delta_ns"]) for row in comparison["operators"]] == [("Mul", 50_000), ("Add", 0)]
    assert cli("compare", base, new, "--fail-above", "3")[0] == 3


@pytest.mark.parametrize(
    ("starts", "duration_us", "is_noted"),
    [
        (["1.7364123456789E+15", "1.7364123456889E+15", "1.7364123456989E+15"], 10_000, True),
        (["1736410000000000", "1736410000010000", "1736410000020000"], 100, False),
        (["1E+3", "1.1E+4", "2.1E+4"], 100, False),
    ],
)
def test_round_starts_that_do_no_harm_are_kept(tmp_path, starts, duration_us, is_noted):
    trace = viewer.load(write_table(tmp_path / "t.csv", starts, [duration_us] * 3))
    assert viewer.summary(trace)["span_ns"] == (20_000 + duration_us) * 1000
    assert ("spreadsheet" in messages(trace)) == is_noted


def test_fifteen_digits_are_too_few_for_short_kernels_that_run_back_to_back(tmp_path):
    """Kernels of 14 µs, with their starts rounded to 10 µs, seem to overlap and to leave gaps."""
    kernels = (("Add", round(EPOCH_US + 14 * number, -1), 14) for number in range(50))
    summary = viewer.summary(viewer.load(write_kernels(tmp_path / "t.csv", *kernels)))
    assert (summary["overlap"], summary["task_time_ns"]) == (None, 700_000)


def test_a_timeline_beside_the_table_gives_the_times(tmp_path):
    folder = write_folder(tmp_path, [Task("a", EPOCH_US, 10), Task("b", EPOCH_US + 30, 10)])
    (table,) = folder.rglob("*.csv")
    write(table, HEADER, "a,Add,AI_CORE,1.73641E+15,10", "b,Mul,AI_CORE,1.73641E+15,10")
    summary = viewer.summary(viewer.load(folder))
    assert (summary["tasks"], summary["span_ns"]) == (2, 40_000)
