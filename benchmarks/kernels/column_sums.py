"""The gradient of a bias: a sum down each column."""

import pypto
import torch

ROWS, COLUMNS = 512, 2048


@pypto.frontend.jit(runtime_options={"run_mode": pypto.RunMode.SIM})
def column_sums(
    gradient: pypto.Tensor([ROWS, COLUMNS], pypto.DT_FP32),
    y: pypto.Tensor([1, COLUMNS], pypto.DT_FP32),
):
    pypto.set_vec_tile_shapes(16, 512)
    for _ in pypto.loop(1):
        pypto.set_semantic_label("sum")
        y[:] = pypto.sum(gradient, dim=0, keepdim=True)


column_sums(
    torch.zeros(ROWS, COLUMNS, dtype=torch.float32),
    torch.zeros(1, COLUMNS, dtype=torch.float32),
)
