"""Scales a tensor of tokens by heads, and turns it into heads by tokens."""

import pypto
import torch

TOKENS, HEADS, DIM = 256, 16, 128


@pypto.frontend.jit(runtime_options={"run_mode": pypto.RunMode.SIM})
def split_heads(
    x: pypto.Tensor([TOKENS, HEADS, DIM], pypto.DT_FP32),
    y: pypto.Tensor([HEADS, TOKENS, DIM], pypto.DT_FP32),
):
    pypto.set_vec_tile_shapes(4, 4, 128)
    for _ in pypto.loop(1):
        pypto.set_semantic_label("split")
        y[:] = pypto.transpose(x * 0.125, 0, 1)


split_heads(
    torch.zeros(TOKENS, HEADS, DIM, dtype=torch.float32),
    torch.zeros(HEADS, TOKENS, DIM, dtype=torch.float32),
)
