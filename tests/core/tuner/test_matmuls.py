import json

import pytest

from tests.core.tuner.synthetic import kernel, write_kernels
from viewer import load
from viewer.core.analysis.kernels.matmuls import matmul_of


@pytest.mark.parametrize(
    ("inputs", "output", "expected"),
    [
        ("2,3;3,4;4", "2,4", (2, 4, 3, None, ("row", "row"))),
        ("3,2;3,3", "2,3", (2, 3, 3, None, ("column", ""))),
        ("7,2,3;4,3", "7,2,4", (2, 4, 3, 7, ("row", "column"))),
        ("2,3;5,4", "2,4", (0, 0, 0, None, ("", ""))),
        ("-1,3;3,4", "-1,4", (0, 0, 0, None, ("", ""))),
        ("2,3", "2,4", (0, 0, 0, None, ("", ""))),
        (f"2,3;3,{'9' * 5000}", f"2,{'9' * 5000}", (0, 0, 0, None, ("", ""))),
    ],
    ids=["bias", "square", "batched", "unequal k", "dynamic", "one input", "absurd size"],
)
def test_sizes_and_layouts(tmp_path, inputs, output, expected):
    found = matmul_of(load(write_kernels(tmp_path / "kernel_details.csv", kernel(inputs, output))).part(), 0)
    assert (found.m, found.n, found.k, found.batch_count, found.layouts) == expected


def test_addmm_has_its_bias_first(tmp_path):
    def tensors(*sizes):
        return ", ".join(f"tensor(..., device='meta', size=({size}), dtype=torch.bfloat16)" for size in sizes)

    args = {"Inputs": tensors("4,", "2, 3", "3, 4"), "Output": tensors("2, 4"), "simulation_shapes": "[]"}
    event = {"ph": "X", "name": "aten.addmm.default", "pid": 0, "tid": 0, "ts": 0, "dur": 1, "args": args}
    (tmp_path / "trace.json").write_text(json.dumps({"traceEvents": [event]}))
    found = matmul_of(load(tmp_path / "trace.json").part(), 0)
    assert (found.m, found.n, found.k, found.dtypes) == (2, 4, 3, ("bf16",) * 3)
    assert (found.operations, found.size_bytes) == (48, 2 * (6 + 12 + 8))
