"""Bytes become the right text, or the message says why they cannot."""

import gzip

import pytest

import viewer
from tests.builders import messages
from viewer.core.model.notes import NoteLog
from viewer.core.readers.files import TextFile, head

HEADER = "Name,Start Time(us),Duration(us)\n"


def table(name, header=HEADER):
    return f"{header}{name},1,1\n" + "".join(f"aclnnAdd_Add,{3 * row},1\n" for row in range(2, 200))


def load(tmp_path, content):
    (tmp_path / "t.csv").write_bytes(content)
    return viewer.load(tmp_path / "t.csv")


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "gbk"])
@pytest.mark.parametrize("name", ["矩阵_1", "éé", "×→°±", "矩阵乘法算子" * 9])
def test_one_short_name_among_many_rows(tmp_path, name, encoding):
    trace = load(tmp_path, table(name).encode(encoding))
    assert trace.part().tasks.name[0] == name
    assert ("gb18030" in messages(trace)) == (encoding == "gbk")


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16", "gbk"])
@pytest.mark.parametrize("before", range(250, 260))
def test_a_name_that_comes_late_and_lies_across_blocks(tmp_path, encoding, before):
    text = "a" * before + "矩阵_1,2\n" + "b,乘法\n" * 40
    (tmp_path / "t").write_bytes(text.encode(encoding))
    assert b"".join(TextFile(tmp_path / "t", NoteLog()).blocks(64)).decode() == text


def test_one_bad_byte_costs_one_character(tmp_path):
    trace = load(tmp_path, table("矩阵X").encode().replace(b"X", b"\xff"))
    assert (len(trace.part().tasks), trace.part().tasks.name[0]) == (199, "矩阵\ufffd")
    assert "were replaced" in messages(trace)


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (table("a", HEADER.replace("(us)", "(µs)")).encode("cp1252"), "it is not UTF-8.*save it as UTF-8"),
        (table("a", HEADER.replace("n(us)", "n(µs)")).encode("cp1252"), "it is not UTF-8.*save it as UTF-8"),
        (table("a").encode("utf-16-le"), "UTF-16 with no byte order mark"),
        (b"\x7fELF\x02\x01\x01" + bytes(99), "binary file"),
        (gzip.compress(bytes(range(256))), "binary file"),
    ],
    ids=["cp1252", "cp1252 once", "utf-16-le", "program", "gzip"],
)
def test_what_cannot_be_read_is_named(tmp_path, content, cause):
    with pytest.raises(viewer.NpuscopeError, match=cause):
        load(tmp_path, content)


def test_a_file_with_no_text_has_an_empty_head(tmp_path):
    (tmp_path / "binary").write_bytes(bytes(range(256)))
    assert (head(tmp_path / "binary"), head(tmp_path / "absent")) == ("", "")
