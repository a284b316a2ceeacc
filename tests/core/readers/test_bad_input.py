import gzip
import json
import re
import shutil
import sqlite3
from contextlib import closing
from random import Random

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import viewer
from tests.builders import KERNEL_HEADER, TOPOLOGY_HEADER, span, write, write_graph, write_json, write_memory_accesses
from viewer.core.demo.files import write_demo
from viewer.core.readers.tables import reading, table
from viewer.core.workspace.analysed import AnalysedPart


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"", "it is empty"),
        (b" \n", "it is empty"),
        (bytes(range(256)) * 9, "binary file"),
        (b"Dear diary,\nno trace today.\n", "it is not a PyPTO run"),
        (b'{"a": 1}', "no traceEvents array"),
        (b"[]", "holds no slices"),
        (b"[1, 2]", "holds no slices"),
        (b"\x1f\x8b not gzip", "damaged gzip"),
        (b"SQLite format 3\0" + b"x" * 200, "database cannot be read"),
        (b'[{"ph":"X","ts":0,"dur":1,"args":' + b"[" * 100_000 + b"]" * 100_000 + b"}]", "the limit is 200"),
        (gzip.compress(b'[{"ph":"X","name":"' + b"a" * (30 << 20)), "holds no slices"),
        (gzip.compress(b"[" + b" " * (200 << 20)), "expands over 500 times"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_one_line_names_the_file_and_the_cause(cli, tmp_path, content, cause):
    (tmp_path / "input").write_bytes(content)
    status, out, err = cli("summary", tmp_path / "input")
    assert (status, out) == (2, "")
    assert re.fullmatch(rf"npuscope: {tmp_path / 'input'}: .*{cause}.*\n", err)


def test_a_missing_path_and_an_empty_folder(tmp_path):
    with pytest.raises(viewer.NpuscopeError, match="no such file"):
        viewer.load(tmp_path / "absent")
    with pytest.raises(viewer.NpuscopeError, match="nothing in this folder"):
        viewer.load(tmp_path)


def test_an_unreadable_file(tmp_path, monkeypatch):
    def refuse(path, *_):
        raise PermissionError(13, "Permission denied", str(path))

    path = write(tmp_path / "t.csv", KERNEL_HEADER)
    monkeypatch.setattr(type(path), "open", refuse)
    with pytest.raises(viewer.NpuscopeError, match=r"t\.csv: it cannot be read \(Permission denied\)"):
        viewer.load(path)


def test_limits_on_a_line_and_on_a_list(tmp_path, monkeypatch):
    monkeypatch.setattr(reading, "MAX_LINE_BYTES", 1 << 20)
    monkeypatch.setattr(reading, "_PIECE_BYTES", 1 << 18)
    with pytest.raises(viewer.NpuscopeError, match="is over 1 MiB, the limit"):
        viewer.load(write(tmp_path / "a" / "dyn_topo.txt", TOPOLOGY_HEADER, "0," * (3 << 20)))
    monkeypatch.setattr(table, "MAX_LIST_ITEMS", 10)
    write_memory_accesses(write_graph(tmp_path / "b", 1, []), [(0, "W", 0, 8, [0] * 11, [1], [1])])
    report = viewer.check(viewer.load(tmp_path / "b"))
    assert (report["status"], "mem_rawtensor_access.csv" in report["caveat"]) == ("unchecked", True)


def process(pid, name):
    return {"ph": "M", "name": "process_name", "pid": pid, "args": {"name": name}}


def thread(pid, tid, name):
    return {"ph": "M", "name": "thread_name", "pid": pid, "tid": tid, "args": {"name": name}}


def flow(name, start, end):
    common = {"name": name, "cat": "c", "id": 1, "bp": "e"}
    return [common | dict(zip(("ph", "pid", "tid", "ts"), ends, strict=True)) for ends in (("s", *start), ("f", *end))]


@pytest.fixture(scope="module")
def originals(tmp_path_factory):
    """A small valid input of every format, each in a folder of its own."""
    root = tmp_path_factory.mktemp("originals")
    write_memory_accesses(write_demo(root / "dynamic"), [(task, "W", 8, 72, [0, 0], [2, 2], [4, 4]) for task in (0, 1)])
    write(root / "dynamic/tilefwk_prof_pmu.csv", "seqNo,sub task id,total cycle,vec_busy_cycles", "0,0,10,5")
    write_json(root / "static/topo.json", [{"taskId": 0, "successors": [1], "funcName": "f"}, {"taskId": 1}])
    pairs = [
        {"ph": ph, "name": "n", "id": 1, "pid": 1, "tid": 1, "ts": ts, "args": {"v": 1}}
        for ts, ph in enumerate("BEbeiC")
    ]
    write_json(root / "chrome/t.json", [span("a", 0, 5), span("b", 8, 1), *flow("f", (1, 1, 0), (1, 1, 8)), *pairs])
    hint = {"event-hint": "rootHash:1, callOpMagic:2, leafHash:3", "taskId": 0}
    merged = [
        process(1, "Machine View"),
        thread(1, 1, "AIC_1"),
        span("0-0-0-1-0(a)", 0, 5, args=hint),
        span("0-0-1-1-0(b)", 8, 1, args=hint),
    ]
    write_json(root / "merged/merged_swimlane.json", {"traceEvents": merged + flow("f", (1, 1, 4.9), (1, 1, 8))})
    ids = {"Task Type": "AI_CORE", "Task Id": 7, "Batch Id": 0}
    ascend = [
        process(1, "Ascend Hardware"),
        process(2, "CANN"),
        span("k", "10.5", 1, tid=2, args=ids),
        span("ProfilerStep#1", 1, 20, pid=2),
    ]
    write_json(root / "msprof/trace_view.json", ascend + flow("f", (2, 1, 1), (1, 2, 10.5)))
    write(
        root / "msprof/kernel_details.csv",
        f"{KERNEL_HEADER},aic_mac_ratio",
        "1,7,2,k,MatMul,AI_CORE,10.5,1,0,0.5",
        "1,N/A,N/A,h,h,HCCL,12,3,N/A,N/A",
    )
    write(
        root / "task_time/task_time.csv",
        "kernel_name,kernel_type,stream_id,task_id,task_time(us),task_start(us)",
        "k,KERNEL_AIVEC,1,2,3,4",
    )
    statistics = {
        "simulation_shapes": "[[2]]",
        "Inputs": "tensor(size=(2, 3))",
        "comm_time_s": "1e-6",
        "c": "{'gp_ops_time_s': 1}",
    }
    write_json(root / "tensorcast/t.json", {"traceEvents": [span("aten.mm.default", 0, 5, args=statistics)]})
    write_json(
        root / "kineto/t.json",
        [span("k", 5, 1, cat="kernel", args={"correlation": 1}), span("l", 1, 1, pid=2, cat="cuda_runtime")],
    )
    write_json(
        root / "pypto3/deps.json",
        {"tasks": [{"task_id": "1", "kernel_ids": [0]}, {"task_id": "2"}], "edges": [{"pred": "1", "succ": "2"}]},
    )
    records = {
        "metadata": {"clock_freq_hz": 50000000, "core_types": ["aic"]},
        "aicore_tasks": [[0, 1, 1, 50, 90, 5]],
        "aicpu_tasks": [[0, 1, 40, 95]],
    }
    write_json(root / "pypto3/l2_swimlane_records.json", records)
    (root / "database").mkdir()
    with closing(sqlite3.connect(root / "database/msprof_1.db")) as database:
        database.executescript(
            "PRAGMA page_size = 512; CREATE TABLE STRING_IDS(id, value);"
            "INSERT INTO STRING_IDS VALUES (0, 'KERNEL_AIVEC');"
            "CREATE TABLE TASK(startNs, endNs, taskType); INSERT INTO TASK VALUES (10, 30, 0), (40, 45, 0);"
        )
    return root


def test_a_database_whose_schema_is_no_text(originals, tmp_path):
    path = tmp_path / "msprof_1.db"
    path.write_bytes((originals / "database" / path.name).read_bytes().replace(b"CREATE TABLE", b"CREATE \xffABLE"))
    with pytest.raises(viewer.NpuscopeError, match=r"msprof_1\.db.*cannot be read"):
        viewer.load(path)


TOKEN = re.compile(rb'"[^"\n]*"|-?[\d.]+|\w+')
JUNK = [b"", b"\xff", b"\0", b"\n", b"9" * 30, b"4294967296", b"9223372036854775807"]
JUNK += b'-1 0 1.5 1e999 nan null true [] {} "" "x" " ,'.split()


@pytest.mark.parametrize(
    "name",
    ["dynamic", "static", "chrome", "merged", "msprof", "task_time", "tensorcast", "kineto", "pypto3", "database"],
)
@settings(max_examples=120)
@given(seed=st.integers(0, 119))
def test_a_mutated_file_gives_a_trace_or_our_own_error(originals, tmp_path, name, seed):
    folder, random = tmp_path / name, Random(seed)
    shutil.copytree(originals / name, folder, dirs_exist_ok=True)
    path = random.choice(sorted(file for file in folder.rglob("*") if file.is_file()))
    data = path.read_bytes()
    for _ in range(random.randint(1, 3)):
        start, end = random.choice([match.span() for match in TOKEN.finditer(data)] or [(0, 0)])
        end = random.choice([end] * 8 + [end + random.randint(1, 60), len(data)])
        data = data[:start] + random.choice(JUNK) + data[end:]
    path.write_bytes(data)
    try:
        trace = viewer.load(random.choice([folder, path]))
    except viewer.NpuscopeError as error:
        assert str(tmp_path) in str(error)  # noqa: PT017 (either outcome is right)
        return
    assert json.dumps(viewer.summary(trace))
    analysed = [AnalysedPart(trace.run, part).prepared() for part in trace.parts]
    assert not any("crashed" in part.report.caveat for part in analysed)
    viewer.export(trace, "operators", tmp_path / "out.csv")
