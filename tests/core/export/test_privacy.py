"""What is made to be sent holds no path and no call stack."""

import json
import re

import pytest

import viewer
from tests.builders import span, write_json
from viewer.core.workspace.privacy import without_folders


@pytest.mark.parametrize(
    ("text", "bare"),
    [
        ("/home/alice/x/train.py(12): step", "train.py(12): step"),
        ("torch/nn/module.py(9): f", "module.py(9): f"),
        ("at ../../alice/k.cpp:3 and ~/src/j.cpp:4", "at k.cpp:3 and j.cpp:4"),
        (r"C:\Users\Alice Smith\Program Files (x86)\sal.h:19", "sal.h:19"),
        (r"C:\Program Files\include\vector", "vector"),
        ("/Users/Alice Smith/run", "run"),
        (r"\\server\share\run", "run"),
        ("/Users/Alice Smith/my work/model.onnx was read", "model.onnx was read"),
        ("msprof --output=/sgl-workspace/exp/prof now", "msprof --output=prof now"),
        ("/mnt/nas/PROF_0001", "PROF_0001"),
        ("/scratch/alice/ImageNet", "ImageNet"),
        ("/lustre/alice/models/Qwen3-8B", "Qwen3-8B"),
        ("/home/alice/Conv", "Conv"),
        ("cwd is /home/alice", "cwd is ~"),
        ("file:///home/alice/a.js", "a.js"),
        ("/数据/张三/模型.py:7", "模型.py:7"),
    ],
)
def test_a_path_is_cut_down_to_its_last_name(text, bare):
    assert without_folders(text) == bare


@pytest.mark.parametrize(
    "text",
    [
        "/layer1/layer1.0/conv1/Conv",
        "Default/network/Conv2D-op1",
        "/job:localhost/replica:0/task:0/device:GPU:0",
        "12 GB/s in / out, N/A",
        "void gemm<a/b>(float*)/2/3",
        "run/ASCEND_PROFILER_OUTPUT/kernel_details.csv",
    ],
)
def test_what_only_looks_like_one_stays(text):
    assert without_folders(text) == text


def test_an_excerpt_keeps_stacks_and_paths_only_when_asked(tmp_path, cli):
    private = {"Call stack": "main;step", "data": {"url": ["/home/alice/a"]}, "at": "kernel.cpp:12", "user": "alice"}
    events = [
        {"ph": "M", "name": "process_name", "pid": 1, "args": {"name": "python /home/alice/run.py"}},
        {"ph": "C", "name": "size of /home/alice/cache", "pid": 1, "ts": 0, "args": {"value": 1}},
        span("/home/alice/train.py(3): main", 0, 50, cat="python_function"),
        span("<built-in function len>", 1, 2, cat="python_function"),
        span("aten::mm", 5, 10, args={"Input Dims": [[2, 3]], "id": 2**63 + 1, **private}),
        span("load /home/alice/weights.pt", 20, 10),
    ]
    trace, excerpt = write_json(tmp_path / "t.json", events), tmp_path / "excerpt.json"
    assert "paths and call stacks were left out" in cli("export", "trace", trace, "-o", excerpt)[2]
    slices = {
        event["name"]: event.get("args")
        for event in json.loads(excerpt.read_text())["traceEvents"]
        if event["ph"] == "X"
    }
    assert slices == {"aten::mm": {"Input Dims": [[2, 3]], "id": 2**63 + 1}, "load weights.pt": None}
    assert "alice" not in excerpt.read_text()
    assert len(viewer.load(excerpt).part().counters) == 1
    assert "left out" not in cli("export", "trace", trace, "-o", excerpt, "--include-private")[2]
    assert all(text in excerpt.read_text() for text in ("/home/alice/train.py(3): main", "main;step"))


@pytest.mark.parametrize("sample", ["msprof/pt-cann91", "models/sglang-qwen3-8b/decode.json.gz"])
def test_excerpts_of_real_traces_with_stacks(samples, tmp_path, cli, sample):
    excerpt = tmp_path / "excerpt.json"
    cli("export", "trace", samples / sample, "-o", excerpt)
    assert not re.search(r"/home/|/opt/|/sgl-workspace|\.py\b|Call stack|<built-in", excerpt.read_text())
    assert (
        viewer.summary(viewer.load(excerpt))["task_time_ns"]
        == viewer.summary(viewer.load(samples / sample))["task_time_ns"]
    )
