"""Quantises each row to int8, with a scale of its own."""

import pypto
import torch

ROWS, COLUMNS = 384, 2048


@pypto.frontend.jit(runtime_options={"run_mode": pypto.RunMode.SIM})
def quantise(
    x: pypto.Tensor([ROWS, COLUMNS], pypto.DT_FP16),
    y: pypto.Tensor([ROWS, COLUMNS], pypto.DT_INT8),
    scales: pypto.Tensor([ROWS, 1], pypto.DT_FP32),
):
    pypto.set_vec_tile_shapes(4, 512)
    for _ in pypto.loop(1):
        pypto.set_semantic_label("quantise")
        rows = pypto.cast(x, pypto.DT_FP32)
        scale = pypto.amax(pypto.abs(rows), dim=-1, keepdim=True) * (1 / 127)
        y[:] = pypto.cast(pypto.cast(rows / scale, pypto.DT_FP16), pypto.DT_INT8)
        scales[:] = scale


quantise(torch.zeros(ROWS, COLUMNS).half(), torch.zeros(ROWS, COLUMNS, dtype=torch.int8), torch.zeros(ROWS, 1))
