import csv
import errno

import pytest

from viewer.core.errors import NpuscopeError
from viewer.core.export.dot import dot_text
from viewer.core.export.writer import write_bytes, write_csv
from viewer.core.graph.diagram import Diagram, Node, NodeKind


def test_cells_are_quoted_where_needed_and_formulas_stay_text(tmp_path):
    row = ["plain", 'a,"b"', "two\nlines", "=cmd()", "+x", "-x", "@x", "-1.5", "+2e3", -7, None, "<b>x</b>"]
    write_csv(tmp_path / "out.csv", [row], ())
    assert (tmp_path / "out.csv").read_text().startswith('plain,"a,""b""",')
    with (tmp_path / "out.csv").open(newline="") as file:
        assert list(csv.reader(file)) == [
            [*row[:3], "'=cmd()", "'+x", "'-x", "'@x", "-1.5", "+2e3", "-7", "", "<b>x</b>"]
        ]


def test_a_full_disk_leaves_the_old_file_whole(tmp_path):
    def rows():
        yield ["new"]
        raise OSError(errno.ENOSPC, "No space left on device")

    (tmp_path / "out.csv").write_text("old")
    with pytest.raises(NpuscopeError, match=r"out\.csv: it cannot be written \(No space left"):
        write_csv(tmp_path / "out.csv", rows(), ())
    assert [(path.name, path.read_text()) for path in tmp_path.iterdir()] == [("out.csv", "old")]


def test_an_input_is_never_overwritten_under_any_name(tmp_path):
    source = tmp_path / "input.csv"
    source.write_text("precious")
    (tmp_path / "link.csv").symlink_to(source)
    for path in (source, tmp_path / "link.csv"):
        with pytest.raises(NpuscopeError, match="one of the input files"):
            write_bytes(path, b"", [source])
    assert source.read_text() == "precious"


def test_a_missing_folder_or_a_folder_in_the_way_is_a_clear_error(tmp_path):
    for path in (tmp_path / "absent" / "out.csv", tmp_path):
        with pytest.raises(NpuscopeError, match="cannot be written"):
            write_bytes(path, b"", ())


def test_names_stay_text_in_dot():
    diagram = Diagram()
    diagram.add(Node(1, NodeKind.TASK, ('<b>"x"</b>\\N&lt;', "0:1")))
    assert '[label="<b>\\"x\\"</b>\\\\N&amp;lt;\\n0:1"]' in dot_text(diagram)
