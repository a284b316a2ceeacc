"""A table as people save it gives what the clean file does."""

import csv
import io

import pytest

import viewer
from tests.builders import TOPOLOGY_HEADER, messages, write
from viewer.core.readers.tables import reading

KERNELS = [
    ["Name", "Type", "Start Time(us)", "Duration(us)", "Stream ID", "Input Shapes", "aic_mac_ratio"],
    ["矩阵乘法算子", "MatMul", "1736412474730135.222\t", "55.161", "2", '"32,3;;64"', "0.5"],
    ["b", "Add", "1736412474730296.625\t", "1250.5", "N/A", "N/A", "N/A"],
]
TOPOLOGY = [
    line.split(",")
    for line in (
        TOPOLOGY_HEADER,
        "0,0,0,17000000000000000000,1,0,9,1,0,-1,2,1,2",
        "0,1,0,7,2,0,9,0,0,-1,0",
        "0,2,0,7,3,0,9,0,0,-1,0",
    )
]


def saved(rows, encoding="utf-8", **dialect):
    text = io.StringIO()
    csv.writer(text, **({"lineterminator": "\n"} | dialect)).writerows(rows)
    return text.getvalue().encode(encoding)


def with_decimal_commas(rows):
    return [rows[0], *([cell.replace(".", ",") for cell in row] for row in rows[1:])]


def padded(rows):
    return [row + [""] * (max(map(len, rows)) - len(row)) for row in rows]


FORMS = {
    "bom": lambda rows: saved(rows, "utf-8-sig"),
    "utf-16": lambda rows: saved(rows, "utf-16", delimiter="\t"),
    "gbk": lambda rows: saved(rows, "gbk"),
    "crlf": lambda rows: saved(rows, lineterminator="\r\n"),
    "cr": lambda rows: saved(rows, lineterminator="\r"),
    "semicolons": lambda rows: saved(rows, delimiter=";"),
    "all quoted": lambda rows: saved(rows, quoting=csv.QUOTE_ALL),
    "decimal commas": lambda rows: saved(with_decimal_commas(rows), delimiter=";"),
    "decimal commas and tabs": lambda rows: saved(with_decimal_commas(rows), delimiter="\t"),
    "quoted decimal commas": lambda rows: saved(with_decimal_commas(rows)),
    "retyped header": lambda rows: saved([[f" {name.upper().replace(' ', '_')} " for name in rows[0]], *rows[1:]]),
    "empty rows": lambda rows: saved([[], rows[0], [], rows[1], [""] * len(rows[0]), *rows[2:], []]),
    "title": lambda rows: saved([["My profile, Tuesday"], [], *rows]),
    "padded": lambda rows: saved(padded(rows)),
    "reordered": lambda rows: saved([[*row[1:4], row[0], *row[4:]] for row in rows]),
    "extra first column": lambda rows: saved([["Comment", *rows[0]], *(["x", *row] for row in rows[1:])]),
    "extra last column": lambda rows: saved([[*rows[0], "Comment"], *([*row, "x"] for row in rows[1:])]),
}


@pytest.mark.parametrize("form", FORMS)
def test_kernel_table(tmp_path, form):
    (tmp_path / "copy of x").write_bytes(FORMS[form](KERNELS))
    trace = viewer.load(tmp_path / "copy of x")
    tasks, kernels = trace.part().tasks, trace.part().kernels
    assert tasks.name.tolist() == ["矩阵乘法算子", "b"]
    assert tasks.start_ns.tolist() == [1736412474730135222, 1736412474730296625]
    assert tasks.busy_ns.tolist() == [55_161, 1_250_500]
    assert (kernels.stream.tolist(), kernels.input_shapes.tolist()) == ([2, -1], ["32,3;;64", ""])
    assert viewer.bounds(trace)["mma_ops_time_s"] == [pytest.approx(55.161e-6 / 2), None]


@pytest.mark.parametrize("form", FORMS)
def test_topology(tmp_path, form):
    (tmp_path / "copy of x").write_bytes(FORMS[form](TOPOLOGY))
    trace = viewer.load(tmp_path / "copy of x")
    assert trace.part().edges.successors.values.tolist() == [1, 2]
    assert trace.part().tasks.kind.tolist() == ["AIC", "AIV", "AIV"]
    assert viewer.check(trace, require_races=False)["status"] == "pass"


HEADER = "Name,Start Time(us),Duration(us)"


def test_thousands_separators(tmp_path):
    trace = viewer.load(write(tmp_path / "t.csv", HEADER, 'a,"1,000,000.5","1,250"'))
    assert (trace.part().tasks.start_ns.tolist(), trace.part().tasks.busy_ns.tolist()) == ([1_000_000_500], [1_250_000])


def test_a_comma_that_could_mean_either_is_not_guessed(tmp_path):
    with pytest.raises(viewer.NpuscopeError, match=r"line 2.*'1,250' may mark decimals or thousands"):
        viewer.load(write(tmp_path / "t.csv", HEADER, 'a,5,"1,250"'))


def test_timestamps_that_a_spreadsheet_rounded_get_a_warning(tmp_path):
    trace = viewer.load(write(tmp_path / "t.csv", HEADER, "a,1.73641E+15,5", "b,1.73641E+15,5"))
    assert "Start Time(us) was rounded to 1.73641E+15, probably by a spreadsheet" in messages(trace)


def test_a_missing_column_is_named(tmp_path):
    with pytest.raises(viewer.NpuscopeError, match=r"t\.csv: it is not a kernel table: no header names Task Duration"):
        viewer.load(write(tmp_path / "t.csv", "Name,Start Time(us)", "a,1"))


def test_a_row_that_breaks_off_is_not_read_as_a_shorter_one(tmp_path):
    (tmp_path / "t.csv").write_text(f"{HEADER},Type\na,1,25,Add\nb,30,2")
    trace = viewer.load(tmp_path / "t.csv")
    assert trace.part().tasks.name.tolist() == ["a"]
    assert "breaks off inside a row" in messages(trace)


@pytest.mark.parametrize("piece_bytes", [61, 100, 777])
def test_where_a_file_is_cut_into_pieces_changes_nothing(tmp_path, monkeypatch, piece_bytes):
    monkeypatch.setattr(reading, "_PIECE_BYTES", piece_bytes)
    names = [f'a,\n"b"{n}' if n % 7 == 0 else f"k{n}" for n in range(200)]
    (tmp_path / "t.csv").write_bytes(saved([HEADER.split(","), *([name, n, 1] for n, name in enumerate(names))]))
    trace = viewer.load(tmp_path / "t.csv")
    assert (trace.part().tasks.name.tolist(), trace.notes) == (names, ())
