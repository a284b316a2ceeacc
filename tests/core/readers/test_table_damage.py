"""Damage in a table costs its own row, is counted, and is never read as a value."""

from itertools import combinations

import pytest

import viewer
from tests.builders import messages, write
from viewer.core.model.notes import NoteKind, NoteLog
from viewer.core.readers.tables import read_table, reading
from viewer.core.readers.tables.schema import Schema

HEADER = "Task ID,Name,Type,Start Time(us),Duration(us)"
ROWS = [f"{n},k{n},Add,{3 * n},1" for n in range(20)]
PLAIN = Schema.plain("a table", "id kind items last")
TAILED = Schema.plain("a table", "id kind items rest", tail="rest")


def kernels(tmp_path, *lines):
    trace = viewer.load(write(tmp_path / "t.csv", *lines))
    return trace.part().tasks, trace


def lost(notes):
    return sum(note.count for note in notes if note.kind is NoteKind.DAMAGED)


@pytest.mark.parametrize("piece_bytes", [100, 1 << 20])
@pytest.mark.parametrize("row", [0, 2, 11, 19])
@pytest.mark.parametrize("cell", range(5))
def test_a_stray_quote_costs_its_own_row(tmp_path, monkeypatch, piece_bytes, row, cell):
    monkeypatch.setattr(reading, "_PIECE_BYTES", piece_bytes)
    damaged = ",".join('"' * (place == cell) + text for place, text in enumerate(ROWS[row].split(",")))
    tasks, trace = kernels(tmp_path, HEADER, *ROWS[:row], damaged, *ROWS[row + 1 :])
    assert tasks.name.tolist() == [f"k{n}" for n in range(20) if n != row]
    assert [(note.kind, note.count, note.where) for note in trace.notes] == [("damaged", 1, f"line {row + 2}")]


@pytest.mark.parametrize("second", [3, 9])
def test_two_stray_quotes_do_not_make_one_cell_of_the_rows_between(tmp_path, second):
    rows = [*ROWS[:2], '2,"k2,Add,6,1', *ROWS[3:second], f'{second},k{second}",Add,{3 * second},1', *ROWS[second + 1 :]]
    tasks, trace = kernels(tmp_path, HEADER, *rows)
    assert tasks.start_ns.tolist() == [3000 * n for n in range(20) if n != 2]
    assert lost(trace.notes) == 1


def test_a_stray_quote_in_the_header_costs_nothing(tmp_path):
    assert len(kernels(tmp_path, f'"{HEADER}', *ROWS)[0]) == 20


def test_nul_bytes_that_join_two_rows_make_no_row(tmp_path):
    tasks, trace = kernels(tmp_path, HEADER, ROWS[0], "1,k" + "\0" * 14 + "2,Add,6,1", ROWS[3])
    assert (tasks.name.tolist(), lost(trace.notes)) == (["k0", "k3"], 1)


def evidence(tmp_path, schema, body):
    notes = NoteLog()
    (tmp_path / "t.csv").write_text(f"{','.join(schema.columns)}\n{body}")
    table = read_table(tmp_path / "t.csv", schema, notes)
    items, last = table.bracketed_lists("items"), table.tail().values if schema.tail else table.integers("last")
    columns = table.integers("id"), table.text("kind"), items.values, items.offsets, last
    return [column.tolist() for column in columns], lost(notes.notes)


@pytest.mark.parametrize(
    ("schema", "body"),
    [(PLAIN, "10,W,[1;2],0\n11,R,[],1\n"), (TAILED, '1,"W",[1],1,0,200\n2,R,[]\n')],
    ids=["regular", "ragged"],
)
def test_evidence_with_one_or_two_quotes_anywhere_is_read_rightly_or_damaged(tmp_path, schema, body):
    right, _ = evidence(tmp_path, schema, body)
    for places in [*combinations(range(len(body)), 1), *combinations(range(len(body)), 2)]:
        text = "".join('"' * (place in places) + character for place, character in enumerate(body))
        columns, damaged = evidence(tmp_path, schema, text)
        assert damaged or columns == right, text


@pytest.mark.parametrize("garbage", ["0x10", "0X10", "1_0", "1e2x", "1e2", "1.5", "1 0", "٣", "1\x01", "nan", "--1"])
def test_garbage_is_no_number(tmp_path, garbage):
    assert evidence(tmp_path, PLAIN, f"{garbage},W,[1],0\n") == ([[-1], ["W"], [1], [0, 1], [0]], 1)
    assert evidence(tmp_path, PLAIN, f"1,W,[{garbage}],0\n") == ([[1], ["W"], [], [0, 0], [0]], 1)
    assert evidence(tmp_path, TAILED, f"1,W,[],{garbage}\n") == ([[1], ["W"], [], [0, 0], []], 1)


@pytest.mark.parametrize("garbage", ["[1;2", "1;2]", "1", "", "N/A", "[1;;2]", "[1;]", "[1]x", "["])
def test_garbage_is_no_list(tmp_path, garbage):
    assert evidence(tmp_path, PLAIN, f"1,W,{garbage},0\n") == ([[1], ["W"], [], [0, 0], [0]], 1)


@pytest.mark.parametrize("garbage", ["1_0", "0x10", "1e2x"])
def test_garbage_is_no_time(tmp_path, garbage):
    tasks, trace = kernels(tmp_path, HEADER, ROWS[0], f"1,k1,Add,3,{garbage}")
    assert (len(tasks), trace.notes[0].count) == (1, 1)


@pytest.mark.parametrize("rows_between", [0, 1500])
def test_the_decimal_mark_is_one_for_the_file(tmp_path, rows_between):
    lines = ["a;1.250;12", *["w;2000;1"] * rows_between, "b;2.500;3,5"]
    tasks, trace = kernels(tmp_path, "Name;Start Time(us);Duration(us)", *lines)
    assert (tasks.start_ns[[0, -1]].tolist(), tasks.busy_ns[-1]) == ([1_250_000, 2_500_000], 3500)
    assert "line 2: the decimal mark is ','" in messages(trace)


def test_one_comma_among_points_changes_no_other_cell(tmp_path):
    tasks, _ = kernels(tmp_path, HEADER, '0,a,A,1000.5,"12,5"', "1,b,A,2000.5,1.250")
    assert tasks.busy_ns.tolist() == [12_500, 1_250]


def test_a_file_with_both_marks_leaves_thousands_in_doubt(tmp_path):
    with pytest.raises(viewer.NpuscopeError, match=r"line 3: the comma in '1,250'"):
        kernels(tmp_path, HEADER, '0,a,A,1000.5,"12,5"', '1,b,A,2000.5,"1,250"')


def test_a_shape_is_no_decimal(tmp_path):
    tasks, _ = kernels(tmp_path, f"{HEADER},Input Shapes", '0,a,A,10.000,1.250,"32,3"')
    assert tasks.busy_ns.tolist() == [1_250]


def test_full_width_digits(tmp_path):
    start = "".join(chr(ord(character) + 0xFEE0) for character in "12.5")
    tasks, trace = kernels(tmp_path, HEADER, f"0,a,A,{start},1")
    assert (tasks.start_ns.tolist(), trace.notes) == ([12_500], ())
