"""A finding that can be sent: its lines, its missing edges, its cause, and its text."""

import csv
from pathlib import Path

import pytest

import viewer
from tests.builders import key, write, write_graph, write_memory_accesses
from viewer.core.demo.files import write_demo
from viewer.core.pages.markdown import markdown
from viewer.core.pages.page import Page
from viewer.core.workspace.source_files import SourceLine, excerpt_of, find_source


@pytest.mark.parametrize(
    ("times", "overlap_ns"),
    [({0: (0, 10, 100), 1: (1, 70, 200)}, 30), ({0: (0, 1, 5), 1: (1, 9, 20)}, 0), (None, None)],
)
def test_missing_edges_and_the_overlap(tmp_path, cli, times, overlap_ns):
    run = write_graph(tmp_path / "run", 2, [], times=times)
    write_memory_accesses(run, [(task, "W", 8, 16, [0], [1], []) for task in (0, 1)])
    (finding,) = viewer.check(viewer.load(run, ticks_per_us=1000))["findings"]
    assert (finding["sources"], finding["missing_edges"], finding["overlap_ns"]) == ([], [[key(0), key(1)]], overlap_ns)
    cli("check", run, "--ticks-per-us", 1000, "--csv", tmp_path / "out.csv")
    header, row = csv.reader((tmp_path / "out.csv").read_text("utf-8-sig").splitlines())
    assert header[8:12] == ["tasks", "sources", "missing_edges", "overlap_ns"]
    assert row[10:12] == [f"{key(0)}->{key(1)}", "" if overlap_ns is None else str(overlap_ns)]


def test_overlapping_writes_point_at_the_kernel_and_lost_edges_at_the_framework(tmp_path):
    report = viewer.check(viewer.load(write_demo(tmp_path / "run")))
    assert [group["points_at"] for group in report["groups"]] == ["kernel", *["framework"] * 4]
    assert all(source.startswith("synthetic_layer.py:") for source in report["findings"][0]["sources"] or [""])


def test_three_races_on_one_line_are_one_bug(samples):
    report = viewer.check(viewer.load(samples / "pypto/sim-overlap"))
    assert report["groups"] == [{"findings": [0, 1, 2], "sources": ["kernels.py:92"], "points_at": "kernel"}]


def test_where_a_source_file_is_looked_for(tmp_path):
    run, line = tmp_path / "work/output/run", SourceLine("/build/proj/ops/k.py", 2)
    assert find_source(line, run, None) is None
    beside = write(tmp_path / "work/k.py", "a", "b")
    assert find_source(line, run, None) == beside
    deep = write(tmp_path / "src/x/y/k.py", "a")
    assert find_source(line, run, tmp_path / "src") == deep
    write(tmp_path / "src/z/k.py", "a")
    assert find_source(line, run, tmp_path / "src") == beside  # two of that name settle nothing
    assert (excerpt_of(line, beside).lines[2], excerpt_of(SourceLine("k.py", 9), deep).lines) == ("b", {})
    assert excerpt_of(line, Path(tmp_path / "absent.py")) is None


@pytest.mark.parametrize("reference", ["/etc/passwd:1", "id_rsa:1", "k.py", "k.py:0", ""])
def test_a_trace_can_name_only_source_code(reference):
    assert SourceLine.of(reference) is None


def test_names_stay_text_in_markdown():
    page = Page()
    page.paragraph("<img src=x> [a](b) *c* _d_ up_proj y[0:4]")
    assert markdown(page) == "\\<img src=x\\> [a\\](b) \\*c\\* \\_d\\_ up_proj y[0:4]\n"
