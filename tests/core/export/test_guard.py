"""No export replaces a capture or a view."""

import gzip
import json
import shutil

import pytest

import viewer
from tests.builders import KERNEL_HEADER, span, write, write_graph, write_json, write_kernels, write_one_case

TRACE = json.dumps([span("a", 0, 1)])
PROTECTED = {
    "other/kernel_details.csv": f"{KERNEL_HEADER}\n1,1,2,k,k,AI_CORE,0,5,N/A\n",
    "other/renamed.txt": f"{KERNEL_HEADER}\n1,1,2,k,k,AI_CORE,0,5,N/A\n",
    "run/op_statistic.csv": "OP Type,Count\nAdd,1\n",
    "run/trace_view.json": "cut sho",
    "other/operator_memory (1).csv": "Name,Size(KB)\n",
    "other/ASCEND_PROFILER_OUTPUT/new_in_the_next_version.csv": "a,b\n",
    "PROF_1/device_0/data/stars_soc.data.0.slice_0": "raw",
    "other/dyn_topo.txt": "seqNo,taskId\n",
    "other/chrome.json": TRACE,
    "other/health.json": '{"execution_graph_analysis": {}}',
    "view.npuscope": "damaged",
    "view.json": '{"npuscope_view": 1, "inputs": []}',
}


@pytest.fixture
def table(tmp_path):
    return write_kernels(tmp_path / "run/kernel_details.csv", ("MatMul", 0, 10), ("MatMul", 20, 10))


@pytest.mark.parametrize("name", PROTECTED)
@pytest.mark.parametrize(
    "command", ["export tasks RUN -o", "export trace RUN -o", "check RUN --csv", "compare RUN RUN --csv"]
)
def test_a_capture_or_a_view_is_never_replaced(table, tmp_path, cli, name, command):
    (target := tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
    target.write_text(PROTECTED[name])
    status, _out, error = cli(*(table if word == "RUN" else word for word in command.split()), target)
    assert (status, "will not be overwritten" in error, target.read_text()) == (2, True, PROTECTED[name])


def test_nor_one_that_is_gzipped_packed_or_behind_a_link(table, tmp_path):
    (tmp_path / "t.gz").write_bytes(gzip.compress(TRACE.encode()))
    (tmp_path / "link.csv").symlink_to(write(tmp_path / "other/op_statistic.csv", "OP Type"))
    for target in (
        tmp_path / "t.gz",
        tmp_path / "link.csv",
        shutil.make_archive(tmp_path / "run", "zip", table.parent),
    ):
        with pytest.raises(viewer.NpuscopeError, match="will not be overwritten"):
            viewer.export(viewer.load(table), "tasks", target)


@pytest.mark.parametrize(
    ("what", "name"),
    [
        ("tasks", "tasks.csv"),
        ("tasks", "tasks.parquet"),
        ("slices", "slices.csv"),
        ("operators", "op_statistic.csv"),
        ("trace", "excerpt.json"),
        ("trace", "trace_view.json.gz"),
        ("tuner --all", "cases.csv"),
    ],
)
def test_an_export_may_be_written_again(table, tmp_path, cli, what, name):
    assert [cli("export", *what.split(), table, "-o", tmp_path / name)[0] for _ in range(3)] == [0, 0, 0]


def test_graph_statistics_too_although_they_look_like_a_health_report(tmp_path, cli):
    graph = write_graph(tmp_path / "graph", 2, [(0, 1)])
    assert [cli("export", "graph-stats", graph, "-o", tmp_path / "stats.json")[0] for _ in range(2)] == [0, 0]


def test_an_excerpt_gives_way_only_to_an_excerpt_of_another_trace(table, tmp_path, cli):
    excerpt = tmp_path / "excerpt.json"
    cli("export", "trace", table, "-o", excerpt)
    assert "it is an excerpt" in cli("export", "tasks", table, "-o", excerpt)[2]
    assert "one of the input files" in cli("export", "trace", excerpt, "-o", excerpt)[2]
    assert cli("export", "trace", write_json(tmp_path / "t.json", [span("a", 0, 1)]), "-o", excerpt)[0] == 0


def test_exported_cases_replace_no_measured_sweep(table, tmp_path, cli):
    cases = tmp_path / "cases.csv"
    cli("export", "tuner", "--all", table, "-o", cases)
    assert "it is a tuner sweep" in cli("export", "tasks", table, "-o", cases)[2]
    measured = write_one_case(cases).read_text()
    assert "it is a tuner sweep" in cli("export", "tuner", "--all", table, "-o", cases)[2]
    assert cases.read_text() == measured
