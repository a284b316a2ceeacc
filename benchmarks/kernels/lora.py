"""A low-rank update: a product down to a narrow rank, one back up, and a scaled sum."""

import pypto
import torch

TOKENS, HIDDEN, RANK = 512, 1024, 32


@pypto.frontend.jit(runtime_options={"run_mode": pypto.RunMode.SIM})
def lora(
    x: pypto.Tensor([TOKENS, HIDDEN], pypto.DT_FP16),
    down: pypto.Tensor([HIDDEN, RANK], pypto.DT_FP16),
    up: pypto.Tensor([RANK, HIDDEN], pypto.DT_FP16),
    base: pypto.Tensor([TOKENS, HIDDEN], pypto.DT_FP32),
    y: pypto.Tensor([TOKENS, HIDDEN], pypto.DT_FP16),
):
    for _ in pypto.loop(1):
        pypto.set_semantic_label("down")
        pypto.set_cube_tile_shapes([128, 128], [64, 64], [32, 32])
        narrow = pypto.matmul(x, down, pypto.DT_FP16)
        pypto.set_semantic_label("up")
        pypto.set_cube_tile_shapes([64, 64], [32, 32], [64, 64])
        update = pypto.matmul(narrow, up, pypto.DT_FP32)
        pypto.set_semantic_label("add")
        pypto.set_vec_tile_shapes(16, 256)
        y[:] = pypto.cast(base + update * 0.5, pypto.DT_FP16)


lora(
    torch.zeros(TOKENS, HIDDEN).half(),
    torch.zeros(HIDDEN, RANK).half(),
    torch.zeros(RANK, HIDDEN).half(),
    torch.zeros(TOKENS, HIDDEN),
    torch.zeros(TOKENS, HIDDEN).half(),
)
