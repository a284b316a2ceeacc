"""A gated activation, element by element."""

import pypto
import torch

ROWS, COLUMNS = 256, 1536


@pypto.frontend.jit(runtime_options={"run_mode": pypto.RunMode.SIM})
def swiglu(
    gate: pypto.Tensor([ROWS, COLUMNS], pypto.DT_FP32),
    up: pypto.Tensor([ROWS, COLUMNS], pypto.DT_FP32),
    y: pypto.Tensor([ROWS, COLUMNS], pypto.DT_FP32),
):
    pypto.set_vec_tile_shapes(16, 128)
    for _ in pypto.loop(1):
        pypto.set_semantic_label("swiglu")
        y[:] = gate / (pypto.exp(gate * -1.0) + 1.0) * up


swiglu(
    torch.zeros(ROWS, COLUMNS, dtype=torch.float32),
    torch.zeros(ROWS, COLUMNS, dtype=torch.float32),
    torch.zeros(ROWS, COLUMNS, dtype=torch.float32),
)
